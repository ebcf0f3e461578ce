package schema

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ice-develop/ice/internal/exactjson"
)

// Standard returns a decoded schema with the spellings of OpenAPI 3.0 and Swagger put as JSON Schema puts them.
// It never changes document, and returns it as it is if there are none.
func Standard(document any) (standard any, changed bool) {
	if !anywhere(document, isOpenAPISpelling) {
		return document, false
	}
	standard = clone(document)
	respell(standard)
	rewriteNullable(standard)
	return standard, true
}

// StandardNode is Standard for a parsed schema.
func StandardNode(document *exactjson.Node) *exactjson.Node {
	if !hasOpenAPISpelling(document) {
		return document
	}
	decoded, _ := exactjson.Decode([]byte(document.JSON()))
	standard, _ := Standard(decoded)
	return exactjson.NodeOf(standard)
}

func hasOpenAPISpelling(value *exactjson.Node) bool {
	for _, children := range [][]exactjson.Node{value.Members(), value.Items()} {
		for i := range children {
			if child := &children[i]; isOpenAPISpelling(child.Name, outline(child)) || hasOpenAPISpelling(child) {
				return true
			}
		}
	}
	return false
}

// outline is as much of a value as isOpenAPISpelling reads.
func outline(value *exactjson.Node) any {
	switch text := value.JSON(); {
	case text == "true" || text == "false":
		return text == "true"
	case text == `"file"`:
		return "file"
	case value.IsObject():
		return map[string]any(nil)
	}
	return nil
}

// isOpenAPISpelling must read no more of a value than outline keeps.
func isOpenAPISpelling(keyword string, value any) bool {
	switch keyword {
	case "nullable", "x-nullable", "exclusiveMinimum", "exclusiveMaximum", "required":
		_, ok := value.(bool)
		return ok
	case "examples":
		_, ok := value.(map[string]any)
		return ok
	}
	return keyword == "type" && value == "file"
}

// respell rewrites, in place, the spellings that JSON Schema forbids.
func respell(document any) {
	all := subschemas(document)
	// A schema's list replaces its own mark, so all marks are read first.
	required := map[string][]any{}
	for pointer, s := range all {
		required[pointer] = requiredProperties(s)
	}
	for pointer, s := range all {
		if len(required[pointer]) > 0 {
			s["required"] = required[pointer]
		} else if _, ok := s["required"].(bool); ok {
			delete(s, "required")
		}
		if s["type"] == "file" {
			s["type"] = "string"
		}
		if named, ok := s["examples"].(map[string]any); ok {
			s["examples"] = exampleValues(named)
		}
		if !strings.Contains(dialectOf(document), "draft-04") {
			foldExclusive(s, "exclusiveMinimum", "minimum")
			foldExclusive(s, "exclusiveMaximum", "maximum")
		}
	}
}

// requiredProperties includes those marked "required": true, which comes from OpenAPI's parameters.
func requiredProperties(s map[string]any) []any {
	properties, _ := s["properties"].(map[string]any)
	required, _ := s["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if property, _ := properties[name].(map[string]any); property["required"] == true && !slices.Contains(required, any(name)) {
			required = append(required, name)
		}
	}
	return required
}

func exampleValues(named map[string]any) []any {
	values := []any{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if example, _ := named[name].(map[string]any); example["value"] != nil {
			values = append(values, example["value"])
		}
	}
	return values
}

func foldExclusive(s map[string]any, exclusive, inclusive string) {
	if isExclusive, ok := s[exclusive].(bool); ok {
		delete(s, exclusive)
		if isExclusive && s[inclusive] != nil {
			s[exclusive] = s[inclusive]
			delete(s, inclusive)
		}
	}
}

// mayRefuseNull are the keywords, other than type and enum, that apply to a null.
var mayRefuseNull = []string{"$ref", "allOf", "anyOf", "oneOf", "not", "const", "if", "then", "else"}

func isNullable(s map[string]any) bool { return s["nullable"] == true || s["x-nullable"] == true }

// rewriteNullable makes each nullable subschema allow null, in place. OpenAPI 3.0.3 says that nullable widens only
// the type beside it, but authors also write it beside an enum or a reference, and mean the same.
func rewriteNullable(document any) {
	all := subschemas(document)
	for _, s := range all {
		if reference, ok := s["$ref"].(string); ok {
			s["$ref"] = afterRewrite(document, reference)
		}
	}
	for _, s := range all {
		if isNullable(s) {
			allowNull(s)
		}
		delete(s, "nullable")
		delete(s, "x-nullable")
	}
}

func allowNull(s map[string]any) {
	if name, ok := s["type"].(string); ok && name != "null" {
		s["type"] = []any{name}
	}
	for keyword, null := range map[string]any{"type": "null", "enum": nil} {
		if list, ok := s[keyword].([]any); ok && !slices.Contains(list, null) {
			s[keyword] = append(list, null)
		}
	}
	branch := map[string]any{}
	for _, keyword := range mayRefuseNull {
		if value, ok := s[keyword]; ok {
			branch[keyword] = value
			delete(s, keyword)
		}
	}
	if len(branch) > 0 {
		s["anyOf"] = []any{branch, map[string]any{"type": "null"}}
	}
}

// afterRewrite returns the reference that leads to the same subschema once allowNull has moved it.
func afterRewrite(document any, reference string) string {
	pointer, local := Pointer(reference)
	var moved jsontext.Pointer
	for token := range pointer.Tokens() {
		if s, _ := document.(map[string]any); isNullable(s) && slices.Contains(mayRefuseNull, token) {
			moved += "/anyOf/0"
		}
		moved = moved.AppendToken(token)
		document = At(document, jsontext.Pointer("").AppendToken(token))
	}
	if !local || moved == pointer {
		return reference
	}
	return "#" + (&url.URL{Fragment: string(moved)}).EscapedFragment()
}
