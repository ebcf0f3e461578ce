package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ice-develop/ice/cmd/waid/internal/stack"
)

// runtimePackages are what the runtime imports, and tsx, which runs it from source.
var runtimePackages = map[string]string{
	"@modelcontextprotocol/node":   "^2.1.2",
	"@modelcontextprotocol/server": "^2.6.0",
	"@types/node":                  "^20.19.0",
	"jose":                         "^6.3.1",
	"tsx":                          "^4.23.18",
	"zod":                          "^4.6.7",
}

// A manifest is package.json.
type manifest struct {
	Scripts, Dependencies, DevDependencies map[string]string
}

func readManifest(dir string) (app manifest, err error) {
	path := filepath.Join(dir, "package.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return app, fmt.Errorf("%s is missing: give the app's root with --in, or start an app with `waid new`", path)
	} else if err != nil {
		return app, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &app); err != nil {
		return app, fmt.Errorf("%s: %w", path, err)
	}
	return app, nil
}

func (m manifest) declared() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(m.Dependencies)), maps.Keys(m.DevDependencies))
}

func (m manifest) declares(name string) bool { return slices.Contains(m.declared(), name) }

// Undeclared are the runtime's packages that the app has yet to add, as NAME@RANGE.
func Undeclared(dir string) (packages []string, err error) {
	app, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	if zod := app.Dependencies["zod"] + app.DevDependencies["zod"]; strings.HasPrefix(strings.TrimLeft(zod, "^~"), "3") {
		return nil, fmt.Errorf("the agent runtime needs zod 4, but package.json has %s: upgrade it", zod)
	}
	for _, name := range slices.Sorted(maps.Keys(runtimePackages)) {
		if !app.declares(name) {
			packages = append(packages, name+"@"+runtimePackages[name])
		}
	}
	return packages, nil
}

// Prepare adds the runtime's packages to the app, and installs all that it lacks.
func (Stack) Prepare(ctx context.Context, dir string, log io.Writer) error {
	packages, err := Undeclared(dir)
	if err != nil {
		return err
	}
	if len(packages) == 0 {
		return installDeclared(ctx, dir, log)
	}
	return install(ctx, dir, log, packages)
}

func installDeclared(ctx context.Context, dir string, log io.Writer) error {
	app, err := readManifest(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(app.declared(), func(name string) bool { return !atOrAbove(dir, "node_modules/"+name) }) {
		return install(ctx, dir, log, nil)
	}
	return nil
}

// install leaves alone an app of another package manager, which npm would give a second lock file.
func install(ctx context.Context, dir string, log io.Writer, packages []string) error {
	for _, lock := range []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"} {
		if atOrAbove(dir, lock) && !atOrAbove(dir, "package-lock.json") {
			needed := strings.Join(append([]string{"those of package.json"}, packages...), ", ")
			return fmt.Errorf("the app has a %s, so install the packages with your own package manager: %s", lock, needed)
		}
	}
	return npm(ctx, dir, log, append([]string{"install", "--include=dev", "--no-audit", "--no-fund"}, packages...)...)
}

// atOrAbove looks upwards too, as a workspace keeps its packages at its root.
func atOrAbove(dir, name string) bool {
	for dir, _ = filepath.Abs(dir); ; dir = filepath.Dir(dir) {
		if stack.Has(dir, name) {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}
