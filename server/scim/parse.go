package scim

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"
	filter "github.com/scim2/filter-parser/v2"
)

const (
	// The parser backtracks, and each level of brackets multiplies its work.
	maxExpression, maxBrackets = 2000, 4
	maxTemplates               = 200
)

// A template is a filter or a path with numbers in place of its strings.
// A directory sends the same few again and again, and parsing would be half the work of each request.
type template struct {
	text string
	// strings are by those numbers, and still quoted.
	strings map[string]string
}

var (
	parsedFilters = otter.Must(&otter.Options[string, filter.Expression]{MaximumSize: maxTemplates})
	parsedPaths   = otter.Must(&otter.Options[string, filter.Path]{MaximumSize: maxTemplates})

	quoted = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)
	// entraPath matches emails[type eq "0"].value eq "1", which Entra sends and the grammar lacks.
	entraPath = regexp.MustCompile(`^(\w+\[[^\]]+)\]\.(\w+ \w\w "\d+")$`)
)

func templateOf(text string) (template, error) {
	if len(text) <= maxExpression {
		t := template{strings: map[string]string{}}
		t.text = quoted.ReplaceAllStringFunc(text, func(literal string) string {
			number := strconv.Itoa(len(t.strings))
			t.strings[number] = literal
			return `"` + number + `"`
		})
		if strings.Count(t.text, "(")+strings.Count(t.text, "[") <= maxBrackets {
			return t, nil
		}
	}
	return template{}, badRequest("invalidFilter", "a filter may have %d bytes and %d pairs of brackets", maxExpression, maxBrackets)
}

func parseOnce[T any](cache *otter.Cache[string, T], t template, parse func([]byte) (T, error)) (parsed T, err error) {
	parsed, known := cache.GetIfPresent(t.text)
	if !known {
		if parsed, err = parse([]byte(t.text)); err == nil {
			cache.Set(t.text, parsed)
		}
	}
	return parsed, err
}

func parseFilter(text string) (*condition, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	t, err := templateOf(text)
	if err != nil {
		return nil, err
	}
	expression, err := parseOnce(parsedFilters, t, func(text []byte) (filter.Expression, error) {
		return filter.ParseFilter(entraPath.ReplaceAll(text, []byte("$1 and $2]")))
	})
	if err != nil {
		return nil, badRequest("invalidFilter", "%.200q is not a filter", text)
	}
	return t.condition(expression)
}

// parsePath returns what follows the attribute's name: the part in lower case, and the condition, if there is one.
func parsePath(text string) (part string, where *condition, err error) {
	t, err := templateOf(text)
	if err != nil {
		return "", nil, err
	}
	path, err := parseOnce(parsedPaths, t, filter.ParsePath)
	if err != nil {
		return "", nil, badRequest("invalidPath", "%.200q is not a path", text)
	}
	if path.ValueExpression != nil {
		where, err = t.condition(path.ValueExpression)
	}
	return strings.ToLower(cmp.Or(path.AttributePath.SubAttributeName(), path.SubAttributeName())), where, err
}

// condition puts the strings back into the template's parsed form.
func (t template) condition(expression filter.Expression) (c *condition, err error) {
	var operands []filter.Expression
	switch e := expression.(type) {
	case *filter.LogicalExpression:
		c, operands = &condition{operator: string(e.Operator)}, []filter.Expression{e.Left, e.Right}
	case *filter.NotExpression:
		c, operands = &condition{operator: "not"}, []filter.Expression{e.Expression}
	case *filter.ValuePath:
		c, operands = &condition{operator: "[]", attribute: strings.ToLower(e.AttributePath.AttributeName)}, []filter.Expression{e.ValueFilter}
	case *filter.AttributeExpression:
		c = &condition{
			operator: strings.ToLower(string(e.Operator)), value: e.CompareValue,
			attribute: strings.ToLower(e.AttributePath.AttributeName), part: strings.ToLower(e.AttributePath.SubAttributeName()),
		}
		if number, ok := c.value.(string); ok {
			literal := t.strings[number]
			text, err := jsontext.AppendUnquote(nil, literal)
			if err != nil {
				return nil, badRequest("invalidFilter", "%.200q is not a JSON string", strings.Trim(literal, `"`))
			}
			c.value = string(text)
		}
	}
	for _, operand := range operands {
		inner, err := t.condition(operand)
		if err != nil {
			return nil, err
		}
		c.operands = append(c.operands, inner)
	}
	return c, nil
}
