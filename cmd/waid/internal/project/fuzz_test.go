package project

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// FuzzLedger holds what would be sent against another parser's reading of the ledger.
func FuzzLedger(f *testing.F) {
	f.Add(shop[LedgerFile])
	f.Add("\ufeff" + list(`{"name": " g\u0065t", "state": "Exposed", "role": "ADMIN", "note": {"state": "denied"}}`))
	f.Add(list(`{"name": "get", "state": "denied", "state": "exposed"}`, `{"name": "put", "state": "exposed", "Role": "admin"}`))
	f.Add(`{"version": 1, "tools": [{"name": "put", "state": "exposed"}, {"name": "put", "state": "denied"}, null]}`)
	dir := f.TempDir()
	path := filepath.Join(dir, LedgerFile)
	inventory := &Inventory{}
	for _, name := range []string{"get", "put", "reset"} {
		inventory.Tools = append(inventory.Tools, Tool{Name: name, Definition: []byte(`{"name":"` + name + `"}`)})
	}
	f.Fuzz(func(t *testing.T, ledger string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(ledger), 0o644))
		sent, _, err := curate(dir, inventory)
		if err != nil {
			return
		}
		text, err := readText(path, maxListFile)
		require.NoError(t, err)
		var got []string
		for _, tool := range sent {
			var definition struct{ Name string }
			require.NoError(t, json.Unmarshal([]byte(tool.Definition), &definition))
			got = append(got, definition.Name+" "+icev1.Word(tool.Role))
		}
		same(t, got, exposedBy(t, text))
	})
}

// exposedBy lists "NAME ROLE" for each entry that says it is exposed.
func exposedBy(t *testing.T, ledger []byte) (tools []string) {
	var file map[string]json.RawMessage
	var entries []map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(ledger, &file))
	require.NoError(t, json.Unmarshal(file["tools"], &entries))
	for _, entry := range entries {
		field := func(key string) (text string) {
			if entry[key] != nil {
				require.NoError(t, json.Unmarshal(entry[key], &text))
			}
			return strings.TrimSpace(text)
		}
		if strings.EqualFold(field("state"), "exposed") {
			tools = append(tools, field("name")+" "+strings.ToLower(cmp.Or(field("role"), "editor")))
		}
	}
	return tools
}
