package diff

import (
	"slices"
	"strconv"

	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
)

func (c *comparison) noun() string {
	if c.output {
		return "output"
	}
	return "argument"
}

func (c *comparison) properties(at location, before, after members) {
	patterned := before.Get("patternProperties") != nil || after.Get("patternProperties") != nil
	oldExtra, extra := before.Get("additionalProperties"), after.Get("additionalProperties")
	for old, property := range exactjson.Zip(before.Get("properties").Members(), after.Get("properties").Members()) {
		name := nameOf(old, property)
		switch here := at.below("properties", name); {
		case old != nil && property != nil:
			c.schemas(here, old, property)
		case patterned:
			c.noteEdit(here, unknown, "a property comes or goes beside patternProperties", edit{old.JSON(), property.JSON()})
		case property == nil && (c.output || isFalse(extra)):
			c.note(here, narrows|widens, c.noun()+" removed")
		case property == nil:
			c.note(here, 0, "argument no longer described, but still accepted")
			if len(extra.Members()) > 0 {
				c.schemas(here, old, extra)
			}
		default:
			// A name that the old schema never mentioned is taken to be one that no caller sent.
			c.noteEdit(here, 0, "new "+c.noun(), edit{after: property.JSON()})
			if !c.output && !isFalse(oldExtra) && (len(oldExtra.Members()) > 0 || c.wasDeclared(at, name)) {
				c.schemas(here, oldExtra, property)
			}
		}
	}
}

// wasDeclared reports whether the old schema mentions a member of that name for this value.
func (c *comparison) wasDeclared(at location, name string) bool {
	if c.declared[at.outermost] == nil {
		c.declared[at.outermost] = c.before.declared(at.outermost)
	}
	return c.declared[at.outermost][name]
}

// subschemas compares what a keyword holds. Nil is a missing keyword.
func (c *comparison) subschemas(at location, keyword string, before, after *node) {
	both := before != nil && after != nil && before.IsArray() == after.IsArray()
	switch keyword {
	case "additionalProperties", "items", "additionalItems", "propertyNames":
		if !before.IsArray() && !after.IsArray() {
			c.schemas(at.below(keyword), before, after)
			return
		}
		at = at.below()
	case "prefixItems", "patternProperties":
		at = at.below()
	case "$ref":
		if both {
			c.schemas(at, c.before.lookup(before), c.after.lookup(after))
			return
		}
	case "anyOf":
		if both {
			c.alternatives(at.beside(keyword), before.Items(), after.Items())
			return
		}
	case "allOf":
	default:
		at.opaque = true
	}
	if !both || !c.pairwise(at.beside(keyword), keyword, before, after) {
		c.noteEdit(at.beside(keyword), unknown, keyword+" is different", edit{before.JSON(), after.JSON()})
	}
}

// pairwise compares the subschemas that stand in the same places, or returns false if the places differ.
func (c *comparison) pairwise(at location, keyword string, before, after *node) bool {
	switch {
	case schema.Holds(keyword) == schema.ByName:
		if !slices.EqualFunc(before.Members(), after.Members(), func(a, b node) bool { return a.Name == b.Name }) {
			return false
		}
		for old, value := range exactjson.Zip(before.Members(), after.Members()) {
			// Draft-07's dependencies may hold a list of names.
			if !old.IsArray() && !value.IsArray() {
				c.schemas(at.beside(old.Name), old, value)
			} else if old.JSON() != value.JSON() {
				return false
			}
		}
	case !before.IsArray():
		c.schemas(at, before, after)
	case len(before.Items()) != len(after.Items()):
		return false
	default:
		for i := range before.Items() {
			c.schemas(at.beside(strconv.Itoa(i)), &before.Items()[i], &after.Items()[i])
		}
	}
	return true
}

// alternatives pairs each branch of an anyOf with the likeliest on the other side. A poor pairing can only overstate the harm.
func (c *comparison) alternatives(at location, before, after []node) {
	partners, taken := slices.Repeat([]int{-1}, len(after)), make([]bool, len(before))
	typeOf := func(d *document, branch *node) string {
		resolved, _ := d.resolve(branch)
		return resolved.Get("type").JSON()
	}
	// The branches of a tagged union differ in a constant property.
	tagOf := func(d *document, branch *node) string {
		resolved, _ := d.resolve(branch)
		var tags exactjson.Object
		for _, property := range resolved.Get("properties").Members() {
			if values := overlay(property.Members(), nil).Get("enum"); len(values.Items()) == 1 {
				tags = append(tags, exactjson.Member{Name: property.Name, Value: []byte(values.JSON())})
			}
		}
		return resolved.Get("type").JSON() + string(tags.Join())
	}
	for _, likeness := range []func(*document, *node) string{
		func(_ *document, branch *node) string { return branch.JSON() }, tagOf, typeOf, func(*document, *node) string { return "" },
	} {
		free := map[string][]int{}
		for i := range before {
			if key := likeness(c.before, &before[i]); !taken[i] {
				free[key] = append(free[key], i)
			}
		}
		for j := range after {
			if key := likeness(c.after, &after[j]); partners[j] < 0 && len(free[key]) > 0 {
				partners[j], taken[free[key][0]], free[key] = free[key][0], true, free[key][1:]
			}
		}
	}
	for j, i := range partners {
		if i >= 0 {
			c.schemas(at.beside(strconv.Itoa(j)), &before[i], &after[j])
		} else {
			c.noteEdit(at.beside(strconv.Itoa(j)), widens, "new alternative", edit{after: after[j].JSON()})
		}
	}
	for i, branch := range before {
		if !taken[i] {
			c.noteEdit(at, narrows, "alternative removed", edit{before: branch.JSON()})
		}
	}
}
