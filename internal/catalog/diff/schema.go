package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
)

// An effect is what a change does to the set of valid values.
type effect int

const (
	narrows effect = 1 << iota
	widens
	unknown
)

// References can pair every subschema with every other, and nest without end.
const maxSteps, maxPointer = 200_000, 4096

type comparison struct {
	*list
	before, after *document
	// output turns the question round: there, it is more values that break a reader.
	output bool
	// seen is nil without references, as only they can make a recursion.
	seen  map[pair]bool
	steps int
	// declared has, for an outermost schema that is being compared, the member names that it mentions.
	declared map[*node]map[string]bool
}

type pair struct {
	before, after identity
	opaque        bool
}

// An identity tells schemas apart by their members' memory, which copies of a node share. It is zero for all but objects.
type identity struct {
	members, empty *node
}

func identify(s *node) identity {
	switch {
	case len(s.Members()) > 0:
		return identity{members: &s.Members()[0]}
	case s.IsObject():
		return identity{empty: s}
	}
	return identity{}
}

// A location is a place in both schemas.
type location struct {
	path *path
	// opaque holds under keywords such as "not" and "oneOf", where a wider part can make a narrower whole.
	opaque bool
	// outermost is the first of the old schemas that apply to this value.
	outermost *node
}

// beside is a step to a subschema of the same value.
func (s location) beside(tokens ...string) location {
	s.path = s.path.child(tokens...)
	return s
}

// below is a step to a subschema of a member or an item.
func (s location) below(tokens ...string) location {
	s.outermost = nil
	return s.beside(tokens...)
}

func compareSchemas(l *list, at *path, before, after *node, output bool) {
	c := &comparison{
		list: l, before: newDocument(schema.StandardNode(before)), after: newDocument(schema.StandardNode(after)), output: output,
		declared: map[*node]map[string]bool{},
	}
	if strings.Contains(before.JSON(), `$ref"`) || strings.Contains(after.JSON(), `$ref"`) {
		c.seen = map[pair]bool{}
	}
	known := l.count()
	c.schemas(location{path: at}, c.before.root, c.after.root)
	c.unusedDefinitions(at)
	switch feature := cmp.Or(c.before.nonLocalFeature(), c.after.nonLocalFeature()); {
	case c.steps > maxSteps:
		l.add(at, unjudged, "cannot judge: the schema is too tangled to compare whole")
	case feature != "":
		l.add(at, unjudged, "cannot judge a schema with "+feature)
	case c.before.dialect() != c.after.dialect() && (c.before.dependsOnDialect() || c.after.dependsOnDialect()):
		l.add(at.child("$schema"), unjudged, "cannot judge: the dialects read some of these keywords differently")
	case l.count() == known:
		l.addEdit(at, other, "written differently, for the same values", edit{before.JSON(), after.JSON()})
	}
}

func (c *comparison) note(at location, e effect, summary string) { c.noteEdit(at, e, summary, edit{}) }

func (c *comparison) noteEdit(at location, e effect, summary string, text edit) {
	harmful := narrows
	if c.output {
		harmful = widens
	}
	switch {
	case e&unknown != 0 || at.opaque:
		c.addEdit(at.path, unjudged, "cannot judge: "+summary, text)
	case e&harmful != 0:
		c.addEdit(at.path, breaking, summary, text)
	default:
		c.addEdit(at.path, other, summary, text)
	}
}

// schemas compares two subschemas. Nil, like true, allows anything.
func (c *comparison) schemas(at location, before, after *node) {
	if c.steps++; c.steps > maxSteps || at.path.length() > maxPointer {
		c.steps = maxSteps + 1
		return
	}
	before, oldNotes := c.before.resolve(before)
	after, notes := c.after.resolve(after)
	switch {
	case isFalse(before) && isFalse(after):
		return
	case isFalse(before):
		c.noteEdit(at, widens, "now allowed", edit{after: after.JSON()})
		return
	case isFalse(after):
		c.note(at, narrows, "no longer allowed")
		return
	}
	// A pair that was met before has had its say. That is also what ends a recursion.
	key := pair{identify(before), identify(after), at.opaque}
	if !before.IsObject() && !after.IsObject() || c.seen[key] {
		c.keywords(at, oldNotes, notes)
		return
	}
	if c.seen != nil {
		c.seen[key] = true
	}
	if at.outermost == nil {
		at.outermost = before
		defer delete(c.declared, before)
	}
	old, s := overlay(before.Members(), oldNotes), overlay(after.Members(), notes)
	if onlyAsserts(s, "anyOf") && old.Get("anyOf") == nil {
		old = asAlternative(old)
	} else if onlyAsserts(old, "anyOf") && s.Get("anyOf") == nil {
		s = asAlternative(s)
	}
	c.keywords(at, old, s)
}

// overlay adds the notes that stood beside a reference, and writes a const as an enum.
func overlay(s, notes members) members {
	if len(notes) > 0 {
		s = s.Overlaid(notes)
	}
	if value := s.Get("const"); value != nil && s.Get("enum") == nil {
		return s.Without(named("const")).With("enum", exactjson.ArrayOf(*value))
	}
	return s
}

// asAlternative rewrites a schema as an anyOf with a branch for each of its types, so that making a value nullable reads as what it is.
func asAlternative(s members) members {
	inner := s.Without(func(keyword node) bool { return !asserts(keyword.Name) })
	var branches []node
	for _, kind := range inner.Get("type").Items() {
		branch := inner.With("type", &kind)
		if kind.Text() == "null" {
			branch = branch.Without(func(keyword node) bool {
				return bounds[keyword.Name] != 0 || slices.Contains([]string{"pattern", "format", "items", "properties", "required"}, keyword.Name)
			})
		}
		branches = append(branches, *branch.Object())
	}
	if branches == nil {
		branches = []node{*inner.Object()}
	}
	return s.Without(func(keyword node) bool { return asserts(keyword.Name) }).With("anyOf", exactjson.ArrayOf(branches...))
}

func (c *comparison) keywords(at location, before, after members) {
	for old, value := range exactjson.Zip(before, after) {
		switch keyword := nameOf(old, value); {
		case keyword == "$defs" || keyword == "definitions":
		case keyword == "properties":
			c.properties(at, before, after)
		case keyword == "$ref" || schema.Holds(keyword) != schema.None && asserts(keyword):
			c.subschemas(at, keyword, old, value)
		case old.JSON() == value.JSON():
		case asserts(keyword):
			c.constraint(at, keyword, before, after)
		default:
			c.text(at.beside(keyword).path, old, value)
		}
	}
}

// unusedDefinitions shows changes to definitions that the comparison never reached. A model reads them all the same.
func (c *comparison) unusedDefinitions(at *path) {
	for _, keyword := range []string{"$defs", "definitions"} {
		for old, definition := range exactjson.Zip(c.before.root.Get(keyword).Members(), c.after.root.Get(keyword).Members()) {
			if definition != nil && old.JSON() != definition.JSON() && !c.after.reached[exactjson.Child("", keyword, definition.Name)] {
				c.text(at.child(keyword, definition.Name), old, definition)
			}
		}
	}
}
