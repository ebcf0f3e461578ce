package spring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/scanner"
)

const (
	sourceRoot        = "src/main/java"
	listClass         = "ToolList"
	applicationMarker = "SpringBootApplication"
)

// A javaPackage is a dotted name.
type javaPackage string

func (p javaPackage) dir() string {
	return path.Join(sourceRoot, strings.ReplaceAll(string(p), ".", "/"))
}

// runtimePackage is below the application's own, where Spring looks for components.
func runtimePackage(dir string) (javaPackage, error) {
	found, err := applicationPackages(dir)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", fmt.Errorf("no class in %s is a @%s: give the module that has it with --in", filepath.Join(dir, sourceRoot), applicationMarker)
	case len(found) > 1:
		return "", fmt.Errorf("%s has a @%s in each of the packages %q: it needs just one", dir, applicationMarker, found)
	case found[0] == "":
		return "", fmt.Errorf("the @%s of %s is in the default package: move it into a named one", applicationMarker, dir)
	}
	return found[0] + ".waid", nil
}

func applicationPackages(dir string) (found []javaPackage, err error) {
	err = filepath.WalkDir(filepath.Join(dir, sourceRoot), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(file) != ".java" {
			return err
		}
		text, err := os.ReadFile(file)
		if name, ok := applicationPackage(text); ok && !slices.Contains(found, name) {
			found = append(found, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, err
}

// applicationPackage reads a file up to its first class. That far, Java's tokens and comments are Go's.
func applicationPackage(text []byte) (name javaPackage, isApplication bool) {
	var tokens scanner.Scanner
	tokens.Init(bytes.NewReader(text))
	tokens.Error = func(*scanner.Scanner, string) {}
	dotted := func() (parts []string) {
		for tokens.Scan() == scanner.Ident {
			parts = append(parts, tokens.TokenText())
			if tokens.Peek() != '.' {
				break
			}
			tokens.Next()
		}
		return parts
	}
	for previous := ""; tokens.Scan() != scanner.EOF; previous = tokens.TokenText() {
		switch token := tokens.TokenText(); {
		case token == "package":
			name = javaPackage(strings.Join(dotted(), "."))
		case token == "@" && slices.Contains(dotted(), applicationMarker):
			return name, true
		case token == "class" && previous != ".":
			return "", false
		}
	}
	return "", false
}
