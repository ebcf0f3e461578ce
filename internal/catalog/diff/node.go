package diff

import (
	"cmp"
	"slices"

	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/names"
)

type (
	node    = exactjson.Node
	members = exactjson.Members
)

// nameOf takes a pair from exactjson.Zip.
func nameOf(before, after *node) string { return cmp.Or(before, after).Name }

func named(name string) func(node) bool {
	return func(member node) bool { return member.Name == name }
}

func isTrue(value *node) bool    { return value.Kind() == 't' }
func isFalse(value *node) bool   { return value.Kind() == 'f' }
func isBoolean(value *node) bool { return isTrue(value) || isFalse(value) }

func brief(json string) string { return names.Cut(json, 200) }

// A set holds the JSON of values, sorted and each once.
type set []string

func setOf(array *node) set {
	values := make(set, len(array.Items()))
	for i, item := range array.Items() {
		values[i] = item.JSON()
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (s set) has(json string) bool {
	_, found := slices.BinarySearch(s, json)
	return found
}

func (s set) without(other set) set { return slices.DeleteFunc(slices.Clone(s), other.has) }
