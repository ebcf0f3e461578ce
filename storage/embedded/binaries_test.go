package embedded

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindBinaries(t *testing.T) {
	root := t.TempDir()
	for _, major := range []string{"9", "14", "15", "18"} {
		if err := os.Mkdir(filepath.Join(root, major), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, program := range []string{"postgres", "initdb"} {
			script := fmt.Sprintf("#!/bin/sh\necho '%s (PostgreSQL) %s.1 (Packager 1)'\n", program, major)
			if err := os.WriteFile(filepath.Join(root, major, program), []byte(script), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	defer func(original []string) { packagedDirs = original }(packagedDirs)

	for name, c := range map[string]struct {
		packaged, path, override string
		data                     int
		want, wantError          string
	}{
		"the newest for new data":  {packaged: "*", want: "18"},
		"the one that made it":     {packaged: "*", data: 15, want: "15"},
		"on PATH":                  {packaged: "14", path: "15", want: "15"},
		"the override wins":        {packaged: "*", override: "15", want: "15"},
		"a wrong override":         {packaged: "*", override: "none", wantError: binVariable + " is"},
		"the data's is missing":    {packaged: "*", data: 16, wantError: "made by PostgreSQL 16"},
		"only old ones":            {packaged: "14", wantError: " install postgresql"},
		"nothing installed at all": {packaged: "none", wantError: " install postgresql"},
	} {
		t.Run(name, func(t *testing.T) {
			packagedDirs = []string{filepath.Join(root, c.packaged)}
			t.Chdir(root)
			t.Setenv("PATH", filepath.Join(root, c.path))
			t.Setenv(binVariable, c.override)
			dir, err := findBinaries(t.Context(), c.data, "data")
			if c.want != "" && (err != nil || filepath.Base(dir) != c.want) {
				t.Errorf("found %q, %v; want %s", dir, err, c.want)
			}
			if c.want == "" && (err == nil || !strings.Contains(err.Error(), c.wantError)) {
				t.Errorf("error = %v, want one with %q", err, c.wantError)
			}
		})
	}
}
