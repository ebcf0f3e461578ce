package scim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/names"
)

// A condition is a filter, ready to judge resources.
type condition struct {
	// operator is "and", "or", "not", "[]" for a condition on a list's items, or one of SCIM's comparisons.
	operator string
	operands []*condition
	// The names are in lower case.
	attribute, part string
	value           any
}

// holds judges a resource, or an item of a list.
func (c *condition) holds(o object) bool {
	switch c.operator {
	case "and":
		return c.operands[0].holds(o) && c.operands[1].holds(o)
	case "or":
		return c.operands[0].holds(o) || c.operands[1].holds(o)
	case "not":
		return !c.operands[0].holds(o)
	}
	values := items(field(o, c.attribute))
	return len(values) == 0 && c.operator == "ne" || slices.ContainsFunc(values, func(value any) bool {
		inner, isObject := value.(object)
		switch {
		case c.operator == "[]":
			return c.operands[0].holds(inner)
		case isObject && (c.part != "" || c.operator != "pr"):
			value = field(inner, cmp.Or(c.part, "value"))
		}
		return c.compares(value)
	})
}

func (c *condition) compares(value any) bool {
	have, isText := value.(string)
	want, wantsText := c.value.(string)
	switch {
	case c.operator == "pr":
		return value != nil
	case !isText || !wantsText:
		return c.operator == "eq" && value == c.value || c.operator == "ne" && value != c.value
	case c.attribute != "id" && c.attribute != "externalid":
		have, want = names.Fold(have), names.Fold(want)
	}
	switch order := strings.Compare(have, want); c.operator {
	case "co":
		return strings.Contains(have, want)
	case "sw":
		return strings.HasPrefix(have, want)
	case "ew":
		return strings.HasSuffix(have, want)
	case "eq", "ne":
		return order == 0 == (c.operator == "eq")
	case "gt", "le":
		return order > 0 == (c.operator == "gt")
	default:
		return order < 0 == (c.operator == "lt")
	}
}

// equals finds a text that the attribute must have for the condition to hold, so that an index can serve it.
func (c *condition) equals(attribute string) (text string, found bool) {
	switch {
	case c == nil:
	case c.operator == "and":
		if text, found = c.operands[0].equals(attribute); !found {
			return c.operands[1].equals(attribute)
		}
	case c.operator == "[]" && c.attribute == attribute:
		return c.operands[0].equals("value")
	case c.operator == "eq" && c.attribute == attribute && cmp.Or(c.part, "value") == "value":
		text, found = c.value.(string)
	}
	return text, found
}

// terms lists the conditions that name an attribute, without those inside square brackets.
func (c *condition) terms() (all []*condition) {
	if c == nil {
		return nil
	}
	if c.attribute != "" {
		return []*condition{c}
	}
	for _, operand := range c.operands {
		all = append(all, operand.terms()...)
	}
	return all
}
