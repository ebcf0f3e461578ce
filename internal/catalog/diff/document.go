package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/catalog/schema"
)

// asserts reports whether a keyword can decide if a value is valid.
func asserts(keyword string) bool {
	switch keyword {
	case "$defs", "definitions", "contentSchema":
		return false
	case "type", "enum", "const", "required", "dependentRequired", "pattern", "format", "multipleOf", "uniqueItems",
		"minContains", "maxContains", "$ref", "$dynamicRef", "$recursiveRef":
		return true
	}
	return bounds[keyword] != 0 || schema.Holds(keyword) != schema.None
}

// onlyAsserts reports whether the keyword is there, and is all that constrains.
func onlyAsserts(s map[string]any, keyword string) bool {
	if s[keyword] == nil {
		return false
	}
	for other := range s {
		if other != keyword && asserts(other) {
			return false
		}
	}
	return true
}

// A document is a whole schema, in which references are looked up.
type document struct {
	root any
	// reached holds the references that were followed.
	reached map[string]bool
}

// lookup returns nil unless the reference is a JSON pointer to something.
func (d *document) lookup(reference any) any {
	text, _ := reference.(string)
	pointer, local := schema.Pointer(text)
	if !local {
		return nil
	}
	d.reached[string(pointer)] = true
	return schema.At(d.root, pointer)
}

// resolve replaces a schema that is only a reference, or an allOf of one, by its target, and gathers the notes that stood beside the references.
func (d *document) resolve(value any) (target any, notes map[string]any) {
	const maxHops = 32
	for range maxHops {
		s := object(value)
		keyword, next := "$ref", any(nil)
		if onlyAsserts(s, keyword) {
			next = d.lookup(s[keyword])
		} else if keyword = "allOf"; onlyAsserts(s, keyword) && len(items(s[keyword])) == 1 {
			next = items(s[keyword])[0]
		}
		if next == nil {
			break
		}
		nearer := notes
		notes, value = maps.Clone(s), next
		delete(notes, keyword)
		maps.Copy(notes, nearer)
	}
	return value, notes
}

// nonLocalFeature names a feature under which a keyword's effect depends on others far away, or returns "".
func (d *document) nonLocalFeature() (feature string) {
	if dialect := d.dialect(); strings.Contains(dialect, "draft-04") || strings.Contains(dialect, "draft-06") {
		return "an early dialect"
	}
	unreached := &document{d.root, map[string]bool{}}
	schema.Walk(d.root, func(s map[string]any, pointer func() string) {
		for _, keyword := range []string{"unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef"} {
			if s[keyword] != nil {
				feature = max(feature, keyword)
			}
		}
		if s["$id"] != nil && pointer() != "" || s["$ref"] != nil && unreached.lookup(s["$ref"]) == nil {
			feature = max(feature, "$id or $anchor")
		}
	})
	return feature
}

func (d *document) dialect() string {
	name, _ := object(d.root)["$schema"].(string)
	if name = strings.TrimSuffix(name, "#"); strings.Contains(name, "2020-12") {
		return ""
	}
	return strings.Replace(name, "https:", "http:", 1)
}

// dependsOnDialect reports whether the schema has a keyword that draft-07 and 2020-12 read differently.
func (d *document) dependsOnDialect() (depends bool) {
	differing := []string{"prefixItems", "additionalItems", "dependencies", "dependentSchemas", "dependentRequired", "minContains", "maxContains"}
	schema.Walk(d.root, func(s map[string]any, _ func() string) {
		_, tuple := s["items"].([]any)
		depends = depends || tuple || s["$ref"] != nil && !onlyAsserts(s, "$ref") ||
			slices.ContainsFunc(differing, func(keyword string) bool { return s[keyword] != nil })
	})
	return depends
}

// declared lists the member names that a schema, or one that applies beside it, mentions.
func (d *document) declared(value any) map[string]bool {
	found, followed := map[string]bool{}, map[any]bool{}
	var visit func(any)
	visit = func(value any) {
		for _, item := range items(value) {
			visit(item)
		}
		s := object(value)
		if s == nil {
			return
		}
		for name := range object(s["properties"]) {
			found[name] = true
		}
		for name := range nameSet(s["required"]) {
			found[name] = true
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf", "if", "then", "else", "not"} {
			visit(s[keyword])
		}
		if reference, ok := s["$ref"].(string); ok && !followed[reference] {
			followed[reference] = true
			visit(d.lookup(reference))
		}
	}
	visit(value)
	return found
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

func nameSet(value any) map[string]bool {
	set := map[string]bool{}
	for _, item := range items(value) {
		if name, ok := item.(string); ok {
			set[name] = true
		}
	}
	return set
}
