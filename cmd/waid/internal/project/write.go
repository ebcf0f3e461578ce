package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"github.com/ice-develop/ice/internal/exactjson"
)

// A File is the ledger or the inventory.
type File interface {
	name() string
	text() []byte
}

func (*Ledger) name() string    { return LedgerFile }
func (*Inventory) name() string { return InventoryFile }

func (l *Ledger) text() []byte {
	items := make([]jsontext.Value, len(l.Entries))
	for i, entry := range l.Entries {
		items[i] = entry.Raw
	}
	return listText(l.members, items)
}

func (v *Inventory) text() []byte {
	items := make([]jsontext.Value, len(v.Tools))
	for i, tool := range v.Tools {
		items[i] = tool.Definition
	}
	return listText(v.members, items)
}

// listText lays out the outer two levels, and leaves every item and other member as written.
func listText(members exactjson.Object, items []jsontext.Value) []byte {
	list := []byte("[")
	for _, item := range items {
		list = fmt.Appendf(list, "\n    %s,", []byte(item))
	}
	list = append(bytes.TrimSuffix(list, []byte(",")), "\n  ]"...)
	text := []byte("{")
	for _, member := range slices.Clone(members).Set("tools", list) {
		text = fmt.Appendf(text, "\n  %s: %s,", []byte(exactjson.Quote(member.Name)), []byte(member.Value))
	}
	return append(bytes.TrimSuffix(text, []byte(",")), "\n}\n"...)
}

// Save writes all the files beside their places, and only then renames each in turn.
// So a failure to write changes none, and a crash leaves each whole. A file that is a link stays one.
func Save(dir string, files ...File) error {
	var written []*renameio.PendingFile
	for _, file := range files {
		path := filepath.Join(dir, file.name())
		pending, err := writeBesideTarget(path, file.text())
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		defer func() { _ = pending.Cleanup() }()
		written = append(written, pending)
	}
	for _, pending := range written {
		if err := pending.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}

// Replace leaves the old text or the new one, whatever happens. It replaces a link, and never writes through it.
func Replace(path string, text []byte) error {
	pending, err := writeBeside(path, text)
	if err == nil {
		defer func() { _ = pending.Cleanup() }()
		err = pending.CloseAtomicallyReplace()
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func writeBesideTarget(path string, text []byte) (*renameio.PendingFile, error) {
	if len(text) > maxListFile {
		return nil, fmt.Errorf("its %d bytes would be past the limit of %d MiB", len(text), maxListFile>>20)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return writeBeside(path, text)
}

func writeBeside(path string, text []byte) (*renameio.PendingFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, err
	}
	if _, err = pending.Write(text); err == nil {
		err = pending.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, pending.Cleanup())
	}
	return pending, nil
}
