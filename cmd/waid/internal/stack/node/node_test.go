package node

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func appWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestNewIsComplete(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "shop")
	created, err := New(dir, "shop")
	for _, file := range []string{".gitignore", ".env.development", "package.json", "src/waid/agent/vite.ts", lister} {
		if !slices.Contains(created, file) {
			t.Errorf("no %s among %v, %v", file, created, err)
		}
	}
	if missing, err := Undeclared(dir); len(missing) > 0 || err != nil {
		t.Errorf("package.json lacks %v, %v", missing, err)
	}
	if again, err := (Stack{}).Scaffold(dir); len(again) > 0 || err != nil {
		t.Errorf("a second scaffold added %v, %v", again, err)
	}
	_, err = New(dir, "shop")
	assert.ErrorContains(t, err, "is not empty")
	_, err = New(t.TempDir(), `Sh"op`)
	assert.ErrorContains(t, err, "--app")
}

func TestAnAppWithoutViteGetsNoPlugin(t *testing.T) {
	created, err := Stack{}.Scaffold(appWith(t, map[string]string{"package.json": "\ufeff{}"}))
	if !slices.Contains(created, lister) || slices.Contains(created, "src/waid/agent/vite.ts") {
		t.Errorf("it created %v, %v", created, err)
	}
}

func TestInstallRefuses(t *testing.T) {
	t.Setenv("PATH", "")
	for want, files := range map[string]map[string]string{
		"waid new":                 {},
		"needs zod 4":              {"package.json": `{"dependencies": {"zod": "^3.23.0"}}`},
		"your own package manager": {"package.json": "{}", "pnpm-lock.yaml": ""},
	} {
		assert.ErrorContains(t, Stack{}.Prepare(t.Context(), appWith(t, files), io.Discard), want)
	}
}

func TestVerifySaysWhatItSkips(t *testing.T) {
	var log strings.Builder
	dir := appWith(t, map[string]string{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`})
	if err := (Stack{}).Verify(t.Context(), dir, &log); err != nil || !strings.Contains(log.String(), "no build script") ||
		!strings.Contains(log.String(), "no test script") {
		t.Errorf("it said %q, %v", &log, err)
	}
}
