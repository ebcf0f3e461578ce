package schema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Pointer reads a reference to a place in its own schema.
func Pointer(reference string) (pointer jsontext.Pointer, local bool) {
	fragment, local := strings.CutPrefix(reference, "#")
	text, err := url.PathUnescape(fragment)
	return jsontext.Pointer(text), local && err == nil && jsontext.Pointer(text).IsValid()
}

// At returns what a pointer names in decoded JSON, or nil.
func At(value any, pointer jsontext.Pointer) any {
	for token := range pointer.Tokens() {
		items, _ := value.([]any)
		members, _ := value.(map[string]any)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		} else {
			value = members[token]
		}
	}
	return value
}
