package catalog_test

import (
	"slices"
	"testing"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/diff"
	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func FuzzCatalog(f *testing.F) {
	tools := []string{
		`{"name":"a","inputSchema":{"type":"object"}}`,
		`{"name":"a","title":null,"description":"Caf\u00e9","annotations":{"readOnlyHint":true},"x":[1.50,-0,1e21,9223372036854775807],"inputSchema":{"type":"object"}}`,
		`{"name":"a","inputSchema":{"type":"object","required":["n"],"properties":{"n":{"type":["integer","null"],"minimum":1,"multipleOf":0.5},"s":{"pattern":"^(a|b)+$","enum":["a","b"]}},"additionalProperties":false}}`,
		`{"name":"a","inputSchema":{"type":"object","$defs":{"t":{"$anchor":"t","anyOf":[{"const":1},{"items":{"$ref":"#t"},"uniqueItems":true}]}},"properties":{"n":{"$ref":"#/$defs/t"}}},"outputSchema":{"not":{}}}`,
		`{"name":"a","inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","dependencies":{"n":["s"]},"patternProperties":{"^n":{"oneOf":[true,{"$id":"x","items":[{}]}]}}}}`,
	}
	for i, tool := range tools {
		f.Add(tool, tools[(i+1)%len(tools)], `{"n":[1,[2.5]],"s":"ab"}`)
	}
	f.Fuzz(func(t *testing.T, first, second, arguments string) {
		before, after := accepted(t, first), accepted(t, second)
		if before == nil {
			return
		}
		checkArguments(t, before.Tools[0], arguments)
		if after != nil {
			checkDiff(t, diff.Side{Catalog: before}, diff.Side{Catalog: after})
		}
	})
}

func validate(definition string) (*catalog.Catalog, error) {
	return catalog.Validate([]*icev1.CuratedTool{{Definition: definition, State: icev1.ToolState_TOOL_STATE_EXPOSED}})
}

// accepted returns nil after a proper refusal.
func accepted(t *testing.T, definition string) *catalog.Catalog {
	c, err := validate(definition)
	if err != nil {
		if faults, _ := refusal.DetailOf[*icev1.CatalogFaults](err); !refusal.BadCatalog.Is(err) || len(faults.GetFaults()) == 0 {
			t.Fatalf("the refusal names no fault: %v", err)
		}
		return nil
	}
	if reopened, err := catalog.Open(c.Blob, c.Digest); err != nil || !slices.Equal(reopened.Tools, c.Tools) {
		t.Fatalf("%s does not reopen equal: %v", c.Blob, err)
	}
	if again, err := validate(c.Tools[0].Definition); err != nil || again.Digest != c.Digest {
		t.Fatalf("%s is not its own canonical form: %v", c.Tools[0].Definition, err)
	}
	return c
}

func checkArguments(t *testing.T, tool catalog.Tool, arguments string) {
	value, fault := exactjson.Decode([]byte(arguments))
	if fault != nil {
		return
	}
	definition, _ := exactjson.Decode([]byte(tool.Definition))
	input := definition.(map[string]any)["inputSchema"].(map[string]any)
	faults := schema.NewChecker(input).Check(value)
	if faults != nil && len(faults) == 0 {
		t.Fatal("the arguments were refused without a reason")
	}
	// Before 2019, a dialect ignores all that stands beside a $ref.
	if _, object := value.(map[string]any); !object && faults == nil && input["$ref"] == nil {
		t.Fatalf("%s passed for an object", arguments)
	}
}

func checkDiff(t *testing.T, before, after diff.Side) {
	_, differing := diff.Compare(before.Index(), after.Index())
	if before.Catalog.Digest == after.Catalog.Digest && len(differing) > 0 {
		t.Fatalf("equal catalogs differ in %v", differing)
	}
	for _, tool := range diff.Tools(before, after, differing) {
		if len(tool.Changes) == 0 {
			t.Fatalf("%s needs new consent, but no change is shown", tool.Name)
		}
	}
}
