package diff

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/names"
)

// bounds says which way a number must move to allow fewer values.
var bounds = map[string]int{
	"minimum": 1, "exclusiveMinimum": 1, "minLength": 1, "minItems": 1, "minProperties": 1,
	"maximum": -1, "exclusiveMaximum": -1, "maxLength": -1, "maxItems": -1, "maxProperties": -1,
}

// constraint judges a keyword that differs and holds no subschema.
func (c *comparison) constraint(at location, keyword string, before, after members) {
	old, value, here := before.Get(keyword), after.Get(keyword), at.beside(keyword)
	move := show(old) + " → " + show(value)
	switch {
	case keyword == "required":
		c.required(here, setOf(old), setOf(value))
	case keyword == "type":
		if e := typeEffect(old, value); e != 0 {
			c.note(here, e, "type "+move)
		}
	case keyword == "enum" && old != nil && value != nil:
		c.enum(here, setOf(old), setOf(value))
	case keyword == "uniqueItems" && isTrue(value):
		c.note(here, narrows, move)
	case keyword == "uniqueItems":
		c.note(here, widens, move)
	case bounds[keyword] != 0:
		e := boundEffect(keyword, old, value)
		if e == narrows && implied(before, keyword, value) || e == widens && implied(after, keyword, old) {
			e = 0
		}
		c.note(here, e, move)
	case !slices.Contains([]string{"enum", "pattern", "multipleOf", "format"}, keyword):
		c.note(here, unknown, move)
	case value == nil:
		c.note(here, widens, move)
	// ICE asserts no format, but the app may.
	case old == nil && keyword != "format":
		c.note(here, narrows, move)
	default:
		c.note(here, unknown, move)
	}
}

func show(value *node) string { return brief(cmp.Or(value.JSON(), "none")) }

func (c *comparison) required(at location, before, after set) {
	for _, name := range after.without(before) {
		c.note(at, narrows, "new required "+c.noun()+" "+brief(name))
	}
	for _, name := range before.without(after) {
		c.note(at, widens, brief(name)+" is no longer required")
	}
}

func (c *comparison) enum(at location, before, after set) {
	if lost := before.without(after); len(lost) > 0 {
		c.note(at, narrows, "no longer allows "+names.Some(lost))
	}
	// These are written out, since a model reads them.
	if gained := after.without(before); len(gained) > 0 {
		c.noteEdit(at, widens, "also allows", edit{after: strings.Join(gained, ", ")})
	}
}

func typeEffect(before, after *node) (e effect) {
	for _, name := range []string{`"null"`, `"boolean"`, `"object"`, `"array"`, `"number"`, `"integer"`, `"string"`} {
		switch was, is := allows(before, name), allows(after, name); {
		case was && !is:
			e |= narrows
		case is && !was:
			e |= widens
		}
	}
	return e
}

// allows takes the value of "type", and the JSON of a type's name.
func allows(types *node, name string) bool {
	return types == nil || strings.Contains(types.JSON(), name) || name == `"integer"` && allows(types, `"number"`)
}

func boundEffect(keyword string, before, after *node) effect {
	var unset string
	if keyword == "minLength" || keyword == "minItems" || keyword == "minProperties" {
		unset = "0"
	}
	old, bound := cmp.Or(before.JSON(), unset), cmp.Or(after.JSON(), unset)
	switch {
	case before != nil && !before.IsNumber() || after != nil && !after.IsNumber():
		return unknown
	case bound == "":
		return widens
	case old == "":
		return narrows
	}
	switch compareNumbers(bound, old) {
	case 0:
		return 0
	case bounds[keyword]:
		return narrows
	}
	return widens
}

// compareNumbers is exact. Rounding keeps their order, so only numbers that round alike need the slow way.
func compareNumbers(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	if x != y {
		return cmp.Compare(x, y)
	}
	return rational(a).Cmp(rational(b))
}

var counterparts = map[string]string{"minimum": "exclusiveMinimum", "exclusiveMinimum": "minimum", "maximum": "exclusiveMaximum", "exclusiveMaximum": "maximum"}

// implied reports whether a schema keeps to a bound anyway, through that keyword's inclusive or exclusive counterpart.
func implied(s members, keyword string, value *node) bool {
	other := s.Get(counterparts[keyword])
	if counterparts[keyword] == "" || !value.IsNumber() || !other.IsNumber() {
		return false
	}
	bound, counterpart := rational(value.JSON()), rational(other.JSON())
	inclusive := !strings.HasPrefix(keyword, "exclusive")
	if inclusive && s.Get("type").Text() == "integer" && counterpart.IsInt() {
		counterpart.Add(counterpart, big.NewRat(int64(bounds[keyword]), 1))
	}
	return counterpart.Cmp(bound) == bounds[keyword] || inclusive && counterpart.Cmp(bound) == 0
}

func rational(number string) *big.Rat {
	value, _ := new(big.Rat).SetString(number)
	return value
}
