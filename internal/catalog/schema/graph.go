package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ice-develop/ice/internal/exactjson"
)

// maxExpansion is how many subschemas may apply to one value once references are followed.
const maxExpansion = 50_000

// targets are what a schema's references lead to.
func targets(s *jsonschema.Schema) []*jsonschema.Schema {
	found := present(s.Ref, s.RecursiveRef)
	if s.DynamicRef != nil {
		found = append(found, s.DynamicRef.Ref)
	}
	return found
}

// beside are the subschemas that apply to the same value as s.
func beside(s *jsonschema.Schema) []*jsonschema.Schema {
	found := slices.Concat(targets(s), s.AllOf, s.AnyOf, s.OneOf, present(s.Not, s.If, s.Then, s.Else))
	found = append(found, present(slices.Collect(maps.Values(s.Dependencies))...)...)
	return slices.AppendSeq(found, maps.Values(s.DependentSchemas))
}

// below are the subschemas that apply to a value's members or items.
func below(s *jsonschema.Schema) []*jsonschema.Schema {
	tuple, _ := s.Items.([]*jsonschema.Schema)
	found := slices.Concat(tuple, s.PrefixItems, present(s.Items, s.Items2020, s.AdditionalItems, s.Contains, s.UnevaluatedItems,
		s.AdditionalProperties, s.PropertyNames, s.UnevaluatedProperties))
	return slices.AppendSeq(slices.AppendSeq(found, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
}

func present(values ...any) (schemas []*jsonschema.Schema) {
	for _, value := range values {
		if s, _ := value.(*jsonschema.Schema); s != nil {
			schemas = append(schemas, s)
		}
	}
	return schemas
}

// reachable lists the schemas that a check can arrive at, each once.
func reachable(queue []*jsonschema.Schema) (found []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s], found = true, append(found, s)
			queue = append(append(queue, beside(s)...), below(s)...)
		}
	}
	return found
}

// checkExpansion refuses references that multiply, or that leave the document from a place that Walk does not know.
func checkExpansion(all []*jsonschema.Schema) []*exactjson.Error {
	sizes := map[*jsonschema.Schema]int{}
	var size func(*jsonschema.Schema) int
	size = func(s *jsonschema.Schema) int {
		if sizes[s] == 0 {
			sizes[s] = 1 // a cycle counts once
			total := 1
			for _, next := range beside(s) {
				total = min(total+size(next), maxExpansion+1)
			}
			sizes[s] = total
		}
		return sizes[s]
	}
	for _, s := range all {
		if !inDocument(s) {
			return []*exactjson.Error{{Message: errLeaves.Error()}}
		}
		if size(s) > maxExpansion {
			return []*exactjson.Error{{Message: fmt.Sprintf("its references expand past the limit of %d subschemas for one value", maxExpansion)}}
		}
	}
	return nil
}
