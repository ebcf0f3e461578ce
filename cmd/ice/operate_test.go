package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestServerCommandsRefuseBadSettings(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "typo")
	verify := []string{"verify", "--owner-database-url", "not a URL"}
	for want, args := range map[string][]string{
		"takes no --json":      append(verify, "--json"),
		"the blob directory":   append(verify, "--blob-dir", missing),
		"give either":          append(verify, "--blob-dir", t.TempDir(), "--s3-endpoint", "not a URL"),
		"must not be negative": {"serve", "--database-url", "x", "--public-url", "x", "--encryption-key", "x", "--drain-delay", "-1s"},
	} {
		root := newRoot()
		root.SetArgs(args)
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, and should say %q", args, err, want)
		}
	}
}
