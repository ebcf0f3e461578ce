package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
)

// A Review holds decisions in memory until it is saved, once.
type Review struct {
	// Items are the ledger's entries in order, and then the tools that it lacks.
	Items  []*Item
	dir    string
	ledger *Ledger
	// stored has each file's bytes from before it was parsed, and none for a missing ledger.
	stored map[string][]byte
}

// OpenReview reads the project in dir, which needs an inventory but no ledger.
func OpenReview(dir string) (*Review, error) {
	stored, err := readBoth(dir)
	if err != nil {
		return nil, err
	}
	inventory, err := ReadInventory(dir)
	if err != nil {
		return nil, err
	}
	ledger, err := readOptionalLedger(dir)
	if err != nil {
		return nil, err
	}
	all := &Ledger{Entries: slices.Clone(ledger.Entries)}
	all.denyUnlisted(slices.DeleteFunc(slices.Clone(inventory.Tools), func(t Tool) bool { return strings.TrimSpace(t.Name) == "" }))
	review, byName := &Review{dir: dir, ledger: ledger, stored: stored}, inventory.byName()
	for _, entry := range all.Entries {
		review.Items = append(review.Items, newItem(entry, byName[entry.Name]))
	}
	return review, nil
}

var bothFiles = []string{LedgerFile, InventoryFile}

func readBoth(dir string) (map[string][]byte, error) {
	stored := map[string][]byte{}
	for _, file := range bothFiles {
		text, err := readBytes(filepath.Join(dir, file), maxListFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		stored[file] = text
	}
	return stored, nil
}

// Where returns the items that pass a test.
func (r *Review) Where(passes func(*Item) bool) []*Item {
	return slices.DeleteFunc(slices.Clone(r.Items), func(item *Item) bool { return !passes(item) })
}

// Save writes the ledger if an item was edited. It refuses if either file has changed since it was read.
func (r *Review) Save() error {
	if !slices.ContainsFunc(r.Items, (*Item).Edited) {
		return nil
	}
	// Two reviews must not both pass the check. A file system that has no locks still gets the check.
	lock := flock.New(filepath.Dir(filepath.Join(r.dir, LedgerFile)), flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock()
	defer func() { _ = lock.Close() }()
	now, err := readBoth(r.dir)
	if err != nil {
		return err
	}
	for _, file := range bothFiles {
		if !bytes.Equal(now[file], r.stored[file]) {
			return fmt.Errorf("%s changed during the review, so nothing was saved: review again", filepath.Join(r.dir, file))
		}
	}
	return Save(r.dir, r)
}

func (*Review) name() string { return LedgerFile }

// text keeps the ledger's layout. An unlisted tool gains an entry only if it was edited.
func (r *Review) text() []byte {
	var entries []jsontext.Value
	for i, item := range r.Items {
		if i < len(r.ledger.Entries) || item.Edited() {
			entries = append(entries, item.text())
		}
	}
	if len(r.ledger.Entries) == 0 {
		return listText(r.ledger.members, entries)
	}
	stored := r.stored[LedgerFile]
	text, _ := decodeText(LedgerFile, stored) // ReadLedger has decoded the same bytes
	list, _ := spanOf(spansOf(text), "tools")
	text = withMember(text, "tools", withItems(text[list.start:list.end], entries))
	if bytes.Contains(stored, []byte("\r\n")) {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}
