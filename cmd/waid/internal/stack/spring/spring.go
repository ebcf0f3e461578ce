// Package spring is the agent runtime for a Spring Boot service, built by Maven or Gradle.
package spring

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/ice-develop/ice/cmd/waid/internal/stack"
)

var (
	//go:embed runtime
	runtime embed.FS
	//go:embed brief.md
	brief string
)

// templatePackage is the package that the runtime's files are written in.
const templatePackage = "application.waid"

// Stack is a Spring Boot service on the servlet stack.
type Stack struct{}

var _ stack.Stack = Stack{}

// Scaffold adds the runtime's missing classes, and to the build file what they need. If it cannot do both, it does neither.
// The build file is among the paths if it was extended.
func (Stack) Scaffold(dir string) (created []string, err error) {
	build, err := findBuild(dir)
	if err != nil {
		return nil, err
	}
	home, err := runtimePackage(dir)
	if err != nil {
		return nil, err
	}
	if edited, err := extendBuild(dir, build); err != nil {
		return nil, err
	} else if edited {
		created = append(created, build.file())
	}
	classes, err := copyRuntime(dir, home)
	return append(created, classes...), err
}

func copyRuntime(dir string, home javaPackage) (created []string, err error) {
	err = fs.WalkDir(runtime, "runtime", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := runtime.ReadFile(source)
		if err != nil {
			return err
		}
		name := path.Join(home.dir(), entry.Name())
		added, err := stack.Create(dir, name, bytes.Replace(text, []byte(templatePackage), []byte(home), 1))
		if added {
			created = append(created, name)
		}
		return err
	})
	return created, err
}

// Prepare only looks for the build tool, which fetches its own packages.
func (Stack) Prepare(_ context.Context, dir string, _ io.Writer) error {
	build, err := findBuild(dir)
	if err == nil {
		_, err = build.launcher(dir)
	}
	return err
}

// Brief tells a coding agent how to write a tool.
func (Stack) Brief() string { return brief }

// List compiles the service and runs the runtime's ToolList, which does not start the service.
func (Stack) List(ctx context.Context, dir string) ([]byte, error) {
	build, err := findBuild(dir)
	if err != nil {
		return nil, err
	}
	home, err := runtimePackage(dir)
	if err != nil {
		return nil, err
	}
	if !exists(dir, path.Join(home.dir(), listClass+".java")) {
		return nil, fmt.Errorf("%s has no agent runtime: run `waid service generate-mcp`", dir)
	}
	scratch, err := os.MkdirTemp("", "waid-list-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	list := filepath.Join(scratch, "tools.json")
	if err := build.runMain(ctx, dir, scratch, string(home)+"."+listClass, list); err != nil {
		return nil, err
	}
	return os.ReadFile(list)
}

// Verify builds the service and runs its tests.
func (Stack) Verify(ctx context.Context, dir string, log io.Writer) error {
	build, err := findBuild(dir)
	if err != nil {
		return err
	}
	return build.verify(ctx, dir, log)
}
