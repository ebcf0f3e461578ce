package schema

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/maypok86/otter/v2"
)

// A shape is a subschema without its wording, its properties' names and its own subschemas. Catalogs repeat a few shapes
// many times, and a schema without references compiles if each of its shapes does. So the library sees each shape once.
var compiledShapes = otter.Must(&otter.Options[[sha256.Size]byte, struct{}]{MaximumSize: 50_000})

// shapesCompile reports true only for a document that compiles. False settles nothing.
func shapesCompile(document any) bool {
	root, _ := document.(map[string]any)
	dialect, _ := root["$schema"].(string)
	unseen, key, separable := map[[sha256.Size]byte]any{}, make([]byte, 0, 256), root != nil
	Walk(document, func(s map[string]any, _ func() string) {
		shape := make(map[string]any, 8)
		separable = shapeOf(s, dialect, shape) && separable
		key = appendKey(appendKey(key[:0], dialect, free), shape, free)
		sum := sha256.Sum256(key)
		if _, known := compiledShapes.GetIfPresent(sum); !known {
			unseen[sum] = maps.Clone(shape)
		}
	})
	if !separable || len(unseen) == 0 {
		return separable
	}
	together := map[string]any{"allOf": slices.Collect(maps.Values(unseen))}
	if dialect != "" {
		together["$schema"] = dialect
	}
	if _, faults := compile(together, &meter{}); faults != nil {
		return false
	}
	for sum := range unseen {
		compiledShapes.Set(sum, struct{}{})
	}
	return true
}

var anything = map[string]any{}

// shapeOf fills shape, and returns false if the subschema's meaning depends on others.
func shapeOf(s map[string]any, dialect string, shape map[string]any) bool {
	for keyword, value := range s {
		text, isText := value.(string)
		named, isNamed := value.(map[string]any)
		switch {
		case isText && (keyword == "description" || keyword == "title" || keyword == "$comment"):
		case keyword == "$schema" && text == dialect && text != "":
		case keyword == "id" || strings.HasPrefix(keyword, "$") && keyword != "$defs":
			return false
		case Holds(keyword) == Direct:
			shape[keyword] = hollow(value)
		case keyword == "properties" && isNamed && allObjects(named):
		case Holds(keyword) == ByName && isNamed:
			hollowed := make(map[string]any, len(named))
			for name, child := range named {
				hollowed[name] = hollow(child)
			}
			shape[keyword] = hollowed
		default:
			shape[keyword] = value
		}
	}
	return true
}

func allObjects(named map[string]any) bool {
	for _, child := range named {
		if _, ok := child.(map[string]any); !ok {
			return false
		}
	}
	return true
}

// hollow empties the subschemas in a value, which Walk visits in their turn.
func hollow(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return anything
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = hollow(item)
		}
		return list
	}
	return value
}
