package diff

import (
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
	return schema.Holds(keyword) != schema.None || bounds[keyword] != 0
}

// onlyAsserts reports whether the keyword is there, and is all that constrains.
func onlyAsserts(s members, keyword string) bool {
	return s.Get(keyword) != nil && !slices.ContainsFunc(s, func(other node) bool { return other.Name != keyword && asserts(other.Name) })
}

// A document is a whole schema, in which references are looked up.
type document struct {
	root *node
	// reached holds the references that were followed.
	reached map[string]bool
}

func newDocument(root *node) *document { return &document{root, map[string]bool{}} }

// lookup returns nil unless the reference is a JSON pointer to something.
func (d *document) lookup(reference *node) *node {
	pointer, local := schema.Pointer(reference.Text())
	if !local {
		return nil
	}
	d.reached[string(pointer)] = true
	return d.root.At(pointer)
}

// resolve replaces a schema that is only a reference, or an allOf of one, by its target, and gathers the notes that stood beside the references.
func (d *document) resolve(value *node) (target *node, notes members) {
	const maxHops = 32
	for range maxHops {
		s := value.Members()
		keyword, next := "$ref", (*node)(nil)
		if onlyAsserts(s, keyword) {
			next = d.lookup(s.Get(keyword))
		} else if keyword = "allOf"; onlyAsserts(s, keyword) && len(s.Get(keyword).Items()) == 1 {
			next = &s.Get(keyword).Items()[0]
		}
		if next == nil {
			break
		}
		value, notes = next, s.Without(named(keyword)).Overlaid(notes)
	}
	return value, notes
}

// nonLocalFeature names a feature under which a keyword's effect depends on others far away, or returns "".
func (d *document) nonLocalFeature() (feature string) {
	if dialect := d.dialect(); strings.Contains(dialect, "draft-04") || strings.Contains(dialect, "draft-06") {
		return "an early dialect"
	}
	unreached := newDocument(d.root)
	eachKeyword(d.root, func(holder, keyword *node) {
		switch keyword.Name {
		case "unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef":
			feature = max(feature, keyword.Name)
		case "$id", "$ref":
			if keyword.Name == "$id" && holder != d.root || keyword.Name == "$ref" && unreached.lookup(keyword) == nil {
				feature = max(feature, "$id or $anchor")
			}
		}
	})
	return feature
}

func (d *document) dialect() string {
	name := strings.TrimSuffix(d.root.Get("$schema").Text(), "#")
	if strings.Contains(name, "2020-12") {
		return ""
	}
	return strings.Replace(name, "https:", "http:", 1)
}

// dependsOnDialect reports whether the schema has a keyword that draft-07 and 2020-12 read differently.
func (d *document) dependsOnDialect() (depends bool) {
	eachKeyword(d.root, func(holder, keyword *node) {
		switch keyword.Name {
		case "prefixItems", "additionalItems", "dependencies", "dependentSchemas", "dependentRequired", "minContains", "maxContains":
			depends = true
		case "items":
			depends = depends || keyword.IsArray()
		case "$ref":
			depends = depends || !onlyAsserts(holder.Members(), "$ref")
		}
	})
	return depends
}

// eachKeyword visits those of a schema, or of a list of schemas, and of all their subschemas. It follows no reference.
func eachKeyword(s *node, visit func(holder, keyword *node)) {
	for i := range s.Items() {
		eachKeyword(&s.Items()[i], visit)
	}
	for i := range s.Members() {
		keyword := &s.Members()[i]
		visit(s, keyword)
		switch schema.Holds(keyword.Name) {
		case schema.Direct:
			eachKeyword(keyword, visit)
		case schema.ByName:
			for j := range keyword.Members() {
				eachKeyword(&keyword.Members()[j], visit)
			}
		case schema.None:
		}
	}
}

// declared lists the member names that a schema, or one that applies beside it, mentions.
func (d *document) declared(value *node) map[string]bool {
	found, followed := map[string]bool{}, map[string]bool{}
	var visit func(*node)
	visit = func(s *node) {
		for i := range s.Items() {
			visit(&s.Items()[i])
		}
		if !s.IsObject() {
			return
		}
		for _, property := range s.Get("properties").Members() {
			found[property.Name] = true
		}
		for _, name := range s.Get("required").Items() {
			found[name.Text()] = true
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf", "if", "then", "else", "not"} {
			visit(s.Get(keyword))
		}
		if reference := s.Get("$ref"); reference != nil && !followed[reference.JSON()] {
			followed[reference.JSON()] = true
			visit(d.lookup(reference))
		}
	}
	visit(value)
	return found
}
