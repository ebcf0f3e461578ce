// Package node is the stack of web apps: TypeScript, npm and the official TypeScript SDK.
package node

import (
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ice-develop/ice/cmd/waid/internal/stack"
)

const (
	lister      = "src/waid/agent/list.ts"
	listTimeout = 2 * time.Minute
	// npm init writes a test script that says this, and fails.
	noTests = "Error: no test specified"
)

var (
	//go:embed all:templates
	templates embed.FS
	//go:embed brief.md
	brief string
)

// Stack is a stack.Stack.
type Stack struct{}

// Brief shows a tool, and the runtime's rules.
func (Stack) Brief() string { return brief }

// Scaffold adds the runtime, with its dev server plugin if the app uses Vite.
func (Stack) Scaffold(dir string) ([]string, error) {
	app, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	created, err := stack.Copy(dir, templates, "templates/runtime")
	if err != nil || !app.declares("vite") {
		return created, err
	}
	plugin, err := stack.Copy(dir, templates, "templates/vite")
	return append(created, plugin...), err
}

// List first installs the packages that the app declares and lacks.
func (Stack) List(ctx context.Context, dir string) ([]byte, error) {
	if _, err := os.Stat(filepath.Join(dir, lister)); err != nil {
		return nil, fmt.Errorf("the agent runtime is missing: add it with `waid actions init`: %w", err)
	}
	if err := installDeclared(ctx, dir, io.Discard); err != nil {
		return nil, err
	}
	return stack.ListThroughFile(func(_, file string) error {
		return stack.Command{Dir: dir, Args: []string{"node", "--import", "tsx", lister, file}, Timeout: listTimeout}.Run(ctx)
	})
}

// Verify runs the scripts build and test, and says so if the app lacks one.
func (Stack) Verify(ctx context.Context, dir string, log io.Writer) error {
	app, err := readManifest(dir)
	if err != nil {
		return err
	}
	for _, name := range []string{"build", "test"} {
		if script := app.Scripts[name]; script == "" || strings.Contains(script, noTests) {
			fmt.Fprintf(log, "package.json has no %s script, so none was run.\n", name)
		} else if err := npm(ctx, dir, log, "run", name); err != nil {
			return err
		}
	}
	return nil
}

// npm sets CI, without which some test runners watch for ever.
func npm(ctx context.Context, dir string, log io.Writer, args ...string) error {
	return stack.Command{Dir: dir, Args: append([]string{"npm"}, args...), Env: []string{"CI=true", "NO_COLOR=1"}, Log: log}.Run(ctx)
}
