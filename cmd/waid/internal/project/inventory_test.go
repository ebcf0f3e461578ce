package project

import (
	"strings"
	"testing"

	"github.com/ice-develop/ice/internal/catalog"
)

func TestBrokenDeniedToolsStopNothing(t *testing.T) {
	broken := []string{
		`{"name": "reset", "a": 1, "a": 2, "b": {"c": 1, "c": 2}}`, `{"name": "reset"}`,
		`{"name": "bad name", "n": 1e400}`, "{\"name\": \"latin\", \"d\": \"\xe9 \\ud800\"}",
		`{"name": 3}`, `{}`, `null`, `"text"`, `[1]`,
		`{"name": "deep", "d": ` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`,
		`{"name": "large", "d": "` + strings.Repeat("x", catalog.MaxToolSize) + `"}`,
	}
	got := load(t, write(t, app, files{InventoryFile: list(append(broken, putTool, getTool)...)}))
	same(t, got.Request, load(t, write(t, app, nil)).Request)
	same(t, got.Withheld, len(broken))
}

func TestBadUTF8IsLeftForTheCatalogToRefuse(t *testing.T) {
	latin := "{\"name\":\"get\",\"description\":\"Caf\xe9\"}"
	for _, mark := range []string{"", "\ufeff"} {
		got := load(t, write(t, app, files{InventoryFile: mark + list(latin, putTool)}))
		same(t, got.Request.GetTools()[0].GetDefinition(), latin)
	}
}

func TestPath(t *testing.T) {
	with := func(member string) Options {
		return write(t, app, files{InventoryFile: "{" + member + "," + shop[InventoryFile][1:]})
	}
	same(t, load(t, with(`"path": "/api/mcp"`)).Request.GetUrl(), "https://shop.example.com/api/mcp")
	for _, bad := range []string{`"path": "mcp"`, `"path": 3`, `"path": ""`, `"Path": "/api"`, `"path": "/a", "path": "/b"`} {
		refused(t, with(bad), "tools.json", `"path"`)
	}
}

func TestBrokenJSONIsLocated(t *testing.T) {
	for text, want := range map[string]string{
		"{\"tools\": [\r\n {\"é\": x}]}":  ":2:8: invalid JSON",
		"\ufeff{\"tools\": [{},]}":        ":1:14: invalid JSON",
		"{\"tools\": [{}\n{}]}":           ":2:1: invalid JSON",
		"{\"tools\": [\n{\"name\": ":      ":2:",
		"{\"tools\": [":                   ":1:12: invalid JSON",
		"{\"tools\": []":                  ":1:13: invalid JSON",
		"// note\n{}":                     ":1:1: invalid JSON",
		"{\"tools\": []}\n{}":             ":2:1: invalid JSON",
		"":                                ":1:1: the file is empty",
		"\n[]":                            ":2:1: expected an object",
		`{"tools": {}}`:                   `:1:9: "tools" must be a list`,
		"{\"tools\": [],\n\"tools\": []}": `:2:8: the key "tools" appears twice`,
		`{"Tools": []}`:                   ` has no "tools"`,
	} {
		t.Run(text, func(t *testing.T) {
			refused(t, write(t, app, files{InventoryFile: text}), "tools.json"+want)
			refused(t, write(t, app, files{LedgerFile: text}), "curation.json"+want)
		})
	}
}
