// Package findings points out what looks wrong in a tool's definition. These are heuristics: they catch accidents and
// known tricks, and a determined author can get past them.
package findings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Edition tells these rules from those of other releases. Raise it with any change to what they find.
const Edition = 1

const (
	high, note = icev1.Severity_SEVERITY_HIGH, icev1.Severity_SEVERITY_NOTE
	// A tool's findings of one severity end here.
	maxPerTool = 20
)

type report struct {
	tool  string
	found []*icev1.Finding
}

func (r *report) add(severity icev1.Severity, pointer func() string, message string) {
	r.found = append(r.found, &icev1.Finding{Severity: severity, Tool: r.tool, Pointer: names.Cut(pointer(), 400), Message: message})
}

// sorted puts the high ones first.
func (r *report) sorted() []*icev1.Finding {
	slices.SortFunc(r.found, func(a, b *icev1.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Pointer, b.Pointer), cmp.Compare(a.Message, b.Message))
	})
	var count [high + 1]int
	return slices.DeleteFunc(r.found, func(f *icev1.Finding) bool {
		count[f.Severity]++
		return count[f.Severity] > maxPerTool
	})
}

func at(pointer string) func() string { return func() string { return pointer } }

// Of takes a definition as canonical text and decoded. The text tells quickly which searches can be skipped.
func Of(tool, text string, definition map[string]any) []*icev1.Finding {
	r := &report{tool: tool}
	r.hiddenText(text, definition)
	r.wording(definition)
	r.shapes(text, definition)
	r.notCarried(definition)
	return r.sorted()
}

func (r *report) shapes(text string, definition map[string]any) {
	if description, _ := definition["description"].(string); strings.TrimSpace(description) == "" {
		r.add(note, at("/description"), "there is no description, so a model must guess what the tool does")
	}
	input, _ := definition["inputSchema"].(map[string]any)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if input[keyword] != nil {
			r.add(note, at("/inputSchema/"+keyword), "some clients reject a top-level "+keyword)
		}
	}
	if !strings.Contains(text, `"array"`) {
		return
	}
	schema.Walk(input, func(s map[string]any, pointer func() string) {
		types, _ := s["type"].([]any)
		if (s["type"] == "array" || slices.Contains(types, "array")) && s["items"] == nil {
			r.add(note, at("/inputSchema"+pointer()), "some clients reject an array without items, and with it the whole list")
		}
	})
}

// A place is where a string stands.
type place []string

func (p place) pointer() string { return exactjson.Child("", p...) }

// up returns the name of the member that holds the string, or with more steps one further out.
func (p place) up(steps int) string {
	if steps >= len(p) {
		return ""
	}
	return p[len(p)-1-steps]
}

// eachString visits every key and string. A model reads them all.
func eachString(value any, where place, visit func(text string, where place)) {
	switch value := value.(type) {
	case string:
		visit(value, where)
	case []any:
		for i, item := range value {
			eachString(item, append(where, strconv.Itoa(i)), visit)
		}
	case map[string]any:
		for name, member := range value {
			visit(name, append(where, name))
			eachString(member, append(where, name), visit)
		}
	}
}
