package node

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/ice-develop/ice/cmd/waid/internal/stack"
	"github.com/ice-develop/ice/internal/names"
)

// New writes a small working app with the runtime into dir, which may hold nothing but .git.
func New(dir, name string) (created []string, err error) {
	if err := names.CheckKey("the app name", name); err != nil {
		return nil, fmt.Errorf("%w: give another with --app", err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(dir); err != nil {
		return nil, err
	} else if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != ".git" }) {
		return nil, fmt.Errorf("%s is not empty: choose another directory, or add the runtime to an app with `waid actions init`", dir)
	}
	if created, err = stack.Copy(dir, templates, "templates/app"); err != nil {
		return created, err
	}
	named, err := createNamed(dir, name)
	if err != nil {
		return created, err
	}
	runtime, err := Stack{}.Scaffold(dir)
	return slices.Concat(created, named, runtime), err
}

// createNamed writes the files that hold the app's name.
func createNamed(dir, name string) (created []string, err error) {
	for _, file := range template.Must(template.ParseFS(templates, "templates/named/*")).Templates() {
		var text bytes.Buffer
		if err := file.Execute(&text, map[string]any{"Name": name, "Packages": runtimePackages}); err != nil {
			return created, err
		}
		path := strings.TrimSuffix(file.Name(), ".tmpl")
		if _, err := stack.Create(dir, path, text.Bytes()); err != nil {
			return created, err
		}
		created = append(created, path)
	}
	slices.Sort(created)
	return created, nil
}
