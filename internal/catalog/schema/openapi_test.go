package schema

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ice-develop/ice/internal/exactjson"
)

func TestSpellingsOfOpenAPI(t *testing.T) {
	for _, test := range []struct{ schema, allowed, refused string }{
		{`{"type":"string","nullable":true}`, `[null,"a"]`, `[1]`},
		{`{"type":"string","x-nullable":true}`, `[null]`, `[1]`},
		{`{"type":"string","nullable":false}`, `["a"]`, `[null]`},
		{`{"type":"string","enum":["a"],"nullable":true}`, `[null,"a"]`, `["b"]`},
		{`{"oneOf":[{"required":["a"]},{"required":["b"]}],"nullable":true}`, `[null,{"a":1}]`, `[{},{"a":1,"b":1}]`},
		{`{"properties":{"a":{"allOf":[{"type":"integer"}],"nullable":true},"b":{"$ref":"#/properties/a/allOf/0"}}}`, `[{"a":null,"b":1}]`, `[{"b":null},{"a":""}]`},
		{`{"$ref":"#/components/n","nullable":true,"components":{"n":{"type":"number","minimum":0,"exclusiveMinimum":true}}}`, `[null,1]`, `[0,""]`},
		{`{"minimum":0,"exclusiveMinimum":false,"maximum":9007199254740993,"exclusiveMaximum":true}`, `[0,9007199254740992]`, `[-1,9007199254740993]`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","minimum":0,"exclusiveMinimum":true}`, `[1]`, `[0]`},
		{`{"properties":{"a":{"required":true,"properties":{"b":{"required":true}}},"c":{"required":false}}}`, `[{"a":{"b":1}}]`, `[{},{"a":{}}]`},
		{`{"type":"file","examples":{"one":{"value":"a"}}}`, `["a"]`, `[1]`},
		{`{"properties":{"nullable":false},"const":{"type":"file"}}`, `[{"type":"file"}]`, `[{"type":"string"},null]`},
		// Only as written is this one within the limits.
		{`{"type":"object","allOf":[` + repeated(maxParts/4, `{"not":false,"nullable":true}`) + `]}`, `[{}]`, `[1]`},
	} {
		document := decoded(t, test.schema)
		assert.Empty(t, new(Validator).Faults(document), "%.100s", test.schema)
		checker := NewChecker(document)
		for _, value := range decoded(t, test.allowed).([]any) {
			assert.Empty(t, checker.Check(value), "%.100s on %v", test.schema, value)
		}
		for _, value := range decoded(t, test.refused).([]any) {
			assert.NotEmpty(t, checker.Check(value), "%.100s on %v", test.schema, value)
		}
		assert.Equal(t, decoded(t, test.schema), document, "the document was changed")
	}
}

// The subschemas are rewritten in no order, so one schema has many chances to lose a mark.
func TestAMarkedPropertyWithMarkedPropertiesIsRequired(t *testing.T) {
	marked, want := `{"required":true}`, `{}`
	for range 20 {
		marked, want = `{"required":true,"properties":{"a":`+marked+`}}`, `{"required":["a"],"properties":{"a":`+want+`}}`
	}
	standard, _ := Standard(decoded(t, marked))
	assert.Equal(t, decoded(t, want), standard)
}

func TestStandardNodeRewritesEachSpelling(t *testing.T) {
	for _, keyword := range []string{
		`"nullable":true`, `"x-nullable":false`, `"exclusiveMinimum":true`, `"exclusiveMaximum":false`, `"required":true`, `"examples":{}`, `"type":"file"`,
	} {
		document := decoded(t, `{"anyOf":[{"properties":{"a":{"title":"<\u2028>",`+keyword+`}}}]}`)
		want, changed := Standard(document)
		assert.True(t, changed, keyword)
		assert.Equal(t, want, decoded(t, StandardNode(exactjson.NodeOf(document)).JSON()), keyword)
	}
}
