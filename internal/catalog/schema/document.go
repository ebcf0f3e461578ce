package schema

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ice-develop/ice/internal/exactjson"
)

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
	pointer := func() string { return exactjson.Child("", path...) }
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
