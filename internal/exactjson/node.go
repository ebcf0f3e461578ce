package exactjson

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Node is a value in a canonical document, for reading only. It shares the document's memory, so it costs a fraction of
// what Decode returns, and values can be compared by their texts. A nil node is a missing value, on which every method works.
type Node struct {
	// Name is its name in the object that holds it.
	Name string
	// text is only the opening bracket in an object or array that is in no document.
	text     string
	children []Node
}

// Members are those of an object, sorted by name.
type Members []Node

// JSON is the value's text, which is empty if it is missing.
func (n *Node) JSON() string {
	if n == nil {
		return ""
	}
	if n.text == "{" || n.text == "[" {
		return n.join()
	}
	return n.text
}

func (n *Node) join() string {
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		if parts[i] = child.JSON(); n.IsObject() {
			parts[i] = string(Quote(child.Name)) + ":" + parts[i]
		}
	}
	if n.IsObject() {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// Kind is zero for a missing value.
func (n *Node) Kind() jsontext.Kind {
	switch {
	case n == nil:
		return 0
	case n.text[0] <= '9' && n.text[0] != '"':
		return '0'
	}
	return jsontext.Kind(n.text[0])
}

// IsObject tells an empty object from a value that can have no members.
func (n *Node) IsObject() bool { return n.Kind() == '{' }

// IsArray tells an empty array from a value that can have no items.
func (n *Node) IsArray() bool { return n.Kind() == '[' }

// IsString tells an empty string from a value that has no Text.
func (n *Node) IsString() bool { return n.Kind() == '"' }

// IsNumber tells a number from the other values.
func (n *Node) IsNumber() bool { return n.Kind() == '0' }

// Text returns a string's content, or "".
func (n *Node) Text() string {
	if !n.IsString() {
		return ""
	}
	return unquote(n.text)
}

// Members returns none unless this is an object.
func (n *Node) Members() Members {
	if !n.IsObject() {
		return nil
	}
	return n.children
}

// Items returns none unless this is an array.
func (n *Node) Items() []Node {
	if !n.IsArray() {
		return nil
	}
	return n.children
}

// Get returns an object's member.
func (n *Node) Get(name string) *Node { return n.Members().Get(name) }

// At returns what a pointer names.
func (n *Node) At(pointer jsontext.Pointer) *Node {
	for token := range pointer.Tokens() {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(n.Items()) {
			n = &n.children[i]
		} else {
			n = n.Get(token)
		}
	}
	return n
}

// ArrayOf makes an array, and copies no text.
func ArrayOf(items ...Node) *Node { return &Node{text: "[", children: items} }

// Object makes the object that has these members, and copies no text.
func (m Members) Object() *Node { return &Node{text: "{", children: m} }

// Get returns nil for a missing member.
func (m Members) Get(name string) *Node {
	// A search by halves pays only in long objects.
	for len(m) > 8 {
		if half := len(m) / 2; name < m[half].Name {
			m = m[:half]
		} else {
			m = m[half:]
		}
	}
	for i := range m {
		if m[i].Name == name {
			return &m[i]
		}
	}
	return nil
}

// With returns a copy in which a member has that value.
func (m Members) With(name string, value *Node) Members {
	return m.Overlaid(Members{{name, value.text, value.children}})
}

// Overlaid returns a copy with further members, which replace those of the same names.
func (m Members) Overlaid(further Members) Members {
	merged := make(Members, 0, len(m)+len(further))
	for own, other := range Zip(m, further) {
		merged = append(merged, *cmp.Or(other, own))
	}
	return merged
}

// Without returns a copy that lacks the unwanted members.
func (m Members) Without(unwanted func(Node) bool) Members {
	return slices.DeleteFunc(slices.Clone(m), unwanted)
}

// Zip pairs the members of two objects by name, in order. One of a pair may be missing.
func Zip(a, b Members) iter.Seq2[*Node, *Node] {
	return func(yield func(*Node, *Node) bool) {
		for i, j := 0, 0; i < len(a) || j < len(b); {
			var left, right *Node
			switch {
			case i < len(a) && j < len(b) && a[i].Name == b[j].Name:
				left, right, i, j = &a[i], &b[j], i+1, j+1
			case j == len(b) || i < len(a) && a[i].Name < b[j].Name:
				left, i = &a[i], i+1
			default:
				right, j = &b[j], j+1
			}
			if !yield(left, right) {
				return
			}
		}
	}
}
