package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ice-develop/ice/cmd/waid/internal/project"
)

// File is the stored list's path below the project's root.
const File = "waid/mcp/generated/actions.json"

const maxStoredSize = 256 << 20

type list struct {
	Actions []Action `json:"actions"`
}

// Encode gives the text that Store writes.
func Encode(actions []Action) ([]byte, error) {
	text, err := json.Marshal(list{actions}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}

// Store replaces the project's list. A crash leaves the old list or the new one.
func Store(dir string, actions []Action) error {
	text, err := Encode(actions)
	if err != nil {
		return err
	}
	return project.Replace(filepath.Join(dir, File), text)
}

// Stored reads the project's list.
func Stored(dir string) ([]Action, error) {
	file := filepath.Join(dir, File)
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxStoredSize) {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", file, maxStoredSize>>20)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var stored list
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, fmt.Errorf("%s is not a list of actions: %w", file, err)
	}
	return stored.Actions, nil
}

// Differences says, one a line, how the source departs from the stored list. Line numbers do not count.
func Differences(stored, found []Action) (lines []string) {
	stored, found = without(stored, found), without(found, stored)
	for _, now := range found {
		i := slices.IndexFunc(stored, func(was Action) bool {
			return was.label() == now.label() && was.File == now.File && was.Kind == now.Kind
		})
		if i < 0 {
			lines = append(lines, fmt.Sprintf("added    %s in %s:%d", now.label(), now.File, now.Line))
			continue
		}
		lines = append(lines, fmt.Sprintf("changed  %s in %s:%d: %s", now.label(), now.File, now.Line, changes(stored[i], now)))
		stored = slices.Delete(stored, i, i+1)
	}
	for _, was := range stored {
		lines = append(lines, fmt.Sprintf("removed  %s in %s", was.label(), was.File))
	}
	return lines
}

func (a *Action) label() string {
	if a.Path == "" {
		return a.Name
	}
	return a.Method + " " + a.Path
}

func (a *Action) fingerprint() string {
	return fmt.Sprintf("%q %q %#v", []string{a.Name, a.Kind, a.Method, a.Path, a.File}, a.Security, append([]Parameter{}, a.Parameters...))
}

// without takes each of the others out of actions once.
func without(actions, others []Action) (rest []Action) {
	counts := map[string]int{}
	for _, other := range others {
		counts[other.fingerprint()]++
	}
	for _, action := range actions {
		key := action.fingerprint()
		if counts[key]--; counts[key] < 0 {
			rest = append(rest, action)
		}
	}
	return rest
}

func changes(was, now Action) string {
	var changed []string
	if was.Name != now.Name {
		changed = append(changed, "name")
	}
	if !slices.Equal(was.Parameters, now.Parameters) {
		changed = append(changed, "parameters")
	}
	if !slices.Equal(was.Security, now.Security) {
		changed = append(changed, "security")
	}
	return strings.Join(changed, ", ")
}
