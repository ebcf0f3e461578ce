package diff

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

type (
	obj = map[string]any
	// A generator draws from few names and values, so that random arguments often fit random schemas.
	generator struct{ *rand.Rand }
)

var memberNames = []string{"a", "b", "c"}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) value(depth int) any {
	switch g.IntN(3 + 3*min(depth, 1)) {
	case 3:
		list := []any{}
		for range g.IntN(4) {
			list = append(list, g.value(depth-1))
		}
		return list
	case 4, 5:
		return g.members(func() any { return g.value(depth - 1) })
	}
	return pick[any](g, nil, true, 0, 1, 2, 1.5, "", "a", "ab", "bbb")
}

func (g generator) members(each func() any) obj {
	members := obj{}
	for _, name := range memberNames {
		if g.IntN(2) == 0 {
			members[name] = each()
		}
	}
	return members
}

func (g generator) schema(depth int) any {
	if g.IntN(12) == 0 {
		return g.IntN(3) > 0
	}
	s := obj{}
	for range g.IntN(3) {
		g.setKeyword(s, depth)
	}
	return s
}

func (g generator) setKeyword(s obj, depth int) {
	sub := func() any { return g.schema(depth - 1) }
	switch g.IntN(8 + 9*min(max(depth, 0), 1)) {
	case 0, 1:
		s["type"] = pick[any](g, "string", "number", "integer", "object", "array", []any{"string", "null"}, []any{"number", "object"})
	case 2:
		s[pick(g, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems",
			"minProperties", "maxProperties", "minContains")] = g.IntN(3)
	case 3:
		s["enum"] = pick(g, []any{"a", 1}, []any{"a", 1, nil}, []any{2})
	case 4:
		s["required"] = pick(g, []any{"a"}, []any{"b"}, []any{"a", "b"})
	case 5:
		keyword := pick(g, "pattern", "multipleOf", "uniqueItems", "const", "description", "dependentRequired")
		s[keyword] = map[string]any{
			"pattern": pick(g, "^a", "b"), "multipleOf": 1 + g.IntN(2), "uniqueItems": g.IntN(2) == 0, "const": g.value(0),
			"description": pick(g, "x", "y"), "dependentRequired": obj{"a": []any{pick(g, "b", "c")}},
		}[keyword]
	case 6:
		s["$ref"] = pick(g, "#/$defs/x", "#/$defs/y")
	case 7:
		s["additionalProperties"] = g.IntN(2) == 0
	case 8, 9, 10:
		s["properties"] = g.members(sub)
	case 11, 12:
		s[pick(g, "items", "items", "additionalProperties", "additionalProperties", "propertyNames")] = sub()
	case 13, 14:
		s[pick(g, "anyOf", "anyOf", "anyOf", "allOf", "oneOf", "prefixItems")] = []any{sub(), sub(), sub()}[:1+g.IntN(3)]
	case 15:
		s[pick(g, "not", "if", "then", "else", "contains", "not", "if", "unevaluatedProperties")] = sub()
	default:
		s[pick(g, "patternProperties", "dependentSchemas")] = obj{pick(g, "a", "b"): sub()}
	}
}

// mutate sets or deletes a keyword or a property somewhere.
func (g generator) mutate(root obj) {
	var all []obj
	pointers := map[string]obj{}
	schema.Walk(root, func(s map[string]any, pointer func() string) { pointers[pointer()] = s })
	for _, pointer := range slices.Sorted(maps.Keys(pointers)) {
		all = append(all, pointers[pointer])
	}
	target := pick(g, all...)
	switch properties, _ := target["properties"].(obj); {
	case properties != nil && g.IntN(3) == 0:
		delete(properties, pick(g, memberNames...))
	case properties != nil && g.IntN(2) == 0:
		properties[pick(g, memberNames...)] = g.schema(1)
	case len(target) > 0 && g.IntN(2) == 0:
		delete(target, pick(g, slices.Sorted(maps.Keys(target))...))
	default:
		g.setKeyword(target, 1)
	}
}

func exact(value any) (string, any) {
	text, _ := json.Marshal(value)
	canonical, decoded, _ := exactjson.Canonical(text)
	return canonical, decoded
}

// usesUndeclared reports whether arguments hold, at any depth, a member that the changes call a new argument.
// The old schema may have let it through unmentioned: that is the one case that the classifier excuses.
func usesUndeclared(arguments string, changes []*icev1.Change) bool {
	return slices.ContainsFunc(changes, func(c *icev1.Change) bool {
		return c.Summary == "new argument" && strings.Contains(arguments, `"`+jsontext.Pointer(c.Pointer).LastToken()+`":`)
	})
}

func TestAWordDiffHoldsBothTexts(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	some := func() (text string) {
		for range g.IntN(6) {
			text += pick(g, " ", " ", "a", "ab", "é", "è", "好", ".")
		}
		return text
	}
	for range 5000 {
		start, end := some(), some()
		want, got := edit{start + some() + end, start + some() + end}, edit{}
		spans := want.words(maxSpans)
		for i, span := range spans {
			if span.Kind != icev1.DiffKind_DIFF_KIND_ADDED {
				got.before += span.Text
			}
			if span.Kind != icev1.DiffKind_DIFF_KIND_REMOVED {
				got.after += span.Text
			}
			if span.Text == "" || !utf8.ValidString(span.Text) || i > 0 && span.Kind == spans[i-1].Kind {
				t.Fatalf("%q gave %v", want, spans)
			}
		}
		if got != want {
			t.Fatalf("%q gave %v", want, spans)
		}
	}
}

func TestWhatIsCalledSafeKeepsValidArgumentsValid(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var safe, kept, caught int
	for range 6000 {
		root := obj{"type": "object", "properties": g.members(func() any { return g.schema(2) }), "$defs": obj{"x": g.schema(2), "y": g.schema(1)}}
		g.setKeyword(root, 1)
		if g.IntN(4) == 0 {
			root["$schema"] = "http://json-schema.org/draft-07/schema#"
		}
		beforeText, before := exact(root)
		for range 1 + g.IntN(2) {
			g.mutate(root)
		}
		afterText, after := exact(root)
		if beforeText == afterText || new(schema.Validator).Faults(before) != nil || new(schema.Validator).Faults(after) != nil {
			continue
		}
		l := &list{}
		compareSchemas(l, nil, l.parser.Parse(beforeText), l.parser.Parse(afterText), false)
		changes := inWords(l.changes)
		calledSafe := !slices.ContainsFunc(changes, MayBreak)
		if calledSafe {
			safe++
		}
		old, next := schema.NewChecker(before), schema.NewChecker(after)
		for range 40 {
			text, arguments := exact(g.members(func() any { return g.value(2) }))
			switch {
			case old.Check(arguments) != nil:
			case next.Check(arguments) == nil && calledSafe:
				kept++
			case next.Check(arguments) == nil:
			case !calledSafe:
				caught++
			case !usesUndeclared(text, changes):
				t.Fatalf("%s is no longer valid, though the changes were\n%v\nfrom %s\nto   %s", text, changes, beforeText, afterText)
			}
		}
	}
	t.Logf("%d changes called safe kept %d valid arguments; other changes broke %d", safe, kept, caught)
	if safe < 1000 || kept < 10_000 || caught < 1000 {
		t.Error("the generator exercises too little")
	}
}
