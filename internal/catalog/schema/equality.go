package schema

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// equality stands in for the library's enum and uniqueItems, which compare values pair by pair and out of the meter's sight.
type equality struct {
	meter   *meter
	enum    []any
	allowed map[string]bool
	unique  bool
}

func replaceEquality(s *jsonschema.Schema, m *meter) {
	if s.Enum == nil && !s.UniqueItems {
		return
	}
	e := &equality{meter: m, unique: s.UniqueItems}
	if s.Enum != nil {
		e.enum, e.allowed = s.Enum.Values, make(map[string]bool, len(s.Enum.Values))
		for _, value := range e.enum {
			e.allowed[string(appendKey(nil, value, free))] = true
		}
	}
	s.Enum, s.UniqueItems, s.Extensions = nil, false, append(s.Extensions, e)
}

func (e *equality) Validate(ctx *jsonschema.ValidatorContext, value any) {
	if e.allowed != nil && !e.allowed[string(appendKey(nil, value, e.meter.spend))] {
		ctx.AddError(&kind.Enum{Got: value, Want: e.enum})
	}
	if items, ok := value.([]any); ok && e.unique {
		seen := map[string]int{}
		for i, item := range items {
			key := string(appendKey(nil, item, e.meter.spend))
			if first, twice := seen[key]; twice {
				ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
				return
			}
			seen[key] = i
		}
	}
}

// appendKey writes two values alike exactly if JSON Schema holds them equal.
func appendKey(key []byte, value any, spend func(steps int)) []byte {
	spend(1)
	switch value := value.(type) {
	case string:
		key = append(append(strconv.AppendInt(append(key, '"'), int64(len(value)), 10), ':'), value...)
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(value))
		key = exact.Denom().Append(append(exact.Num().Append(key, 16), '/'), 16)
	case bool:
		key = strconv.AppendBool(key, value)
	case []any:
		key = append(key, '[')
		for _, item := range value {
			key = appendKey(key, item, spend)
		}
	case map[string]any:
		key = append(key, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			key = appendKey(appendKey(key, name, spend), value[name], spend)
		}
	default:
		key = append(key, "null"...)
	}
	return append(key, ';')
}

// free is appendKey's meter for work that is not charged.
func free(int) {}
