package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ice-develop/ice/internal/exactjson"
)

// The library's work grows with the square of a schema's parts, and with the length of their paths.
const (
	// MaxParts is how many objects and booleans one schema may hold.
	MaxParts = 12_000
	maxPath  = 2048
)

func checkSize(document any) *exactjson.Error {
	switch parts, longest := measure(document); {
	case parts > MaxParts:
		return &exactjson.Error{Message: fmt.Sprintf("the schema holds %d objects and booleans, past the limit of %d", parts, MaxParts)}
	case longest > maxPath:
		return &exactjson.Error{Message: fmt.Sprintf("a path in the schema is longer than the limit of %d bytes", maxPath)}
	}
	return nil
}

func measure(value any) (parts, longestPath int) {
	add := func(step int, child any) {
		n, path := measure(child)
		parts, longestPath = parts+n, max(longestPath, step+path)
	}
	switch value := value.(type) {
	case bool:
		parts++
	case map[string]any:
		parts++
		for name, child := range value {
			add(1+len(name), child)
		}
	case []any:
		for _, child := range value {
			add(2, child)
		}
	}
	return parts, longestPath
}

// A Holding says how a keyword holds subschemas.
type Holding int

// A keyword holds none, or one or a list of them, or a map of them by name.
const (
	None Holding = iota
	Direct
	ByName
)

// Holds covers the keywords of every dialect.
func Holds(keyword string) Holding {
	switch keyword {
	case "not", "if", "then", "else", "allOf", "anyOf", "oneOf", "items", "prefixItems", "additionalItems", "contains",
		"additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "contentSchema":
		return Direct
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return ByName
	}
	return None
}

// Walk visits a decoded schema and all its subschemas that are objects, in no order. It follows no reference.
// Pointer gives the visited one's place.
func Walk(document any, visit func(schema map[string]any, pointer func() string)) {
	var path []string
	pointer := func() (text string) {
		for _, token := range path {
			text = exactjson.Child(text, token)
		}
		return text
	}
	var walk func(value any, steps ...string)
	walk = func(value any, steps ...string) {
		path = append(path, steps...)
		defer func() { path = path[:len(path)-len(steps)] }()
		list, _ := value.([]any)
		for i, item := range list {
			walk(item, strconv.Itoa(i))
		}
		schema, ok := value.(map[string]any)
		if ok {
			visit(schema, pointer)
		}
		for keyword, held := range schema {
			if named, _ := held.(map[string]any); Holds(keyword) == ByName {
				for name, child := range named {
					walk(child, keyword, name)
				}
			} else if Holds(keyword) == Direct {
				walk(held, keyword)
			}
		}
	}
	walk(document)
}

type reference struct{ holder, keyword string }

func referencesIn(document any) (found []reference) {
	Walk(document, func(schema map[string]any, pointer func() string) {
		for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
			if _, ok := schema[keyword].(string); ok {
				found = append(found, reference{pointer(), keyword})
			}
		}
	})
	slices.SortStableFunc(found, func(a, b reference) int { return cmp.Compare(a.holder, b.holder) })
	return found
}
