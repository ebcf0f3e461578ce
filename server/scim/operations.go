package scim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxOperations = 10_000

// An operation changes one attribute. A POST and a PUT come to operations too.
type operation struct {
	// verb is "add", "replace" or "remove". The names are in lower case.
	verb, attribute, part string
	// where picks some of a list's items, or is nil.
	where *condition
	value any
}

// operations reads a PATCH. Whatever concerns another schema is left out.
func (k *kind) operations(body object) (all []operation, err error) {
	sent := items(field(body, "Operations"))
	if len(sent) == 0 || len(sent) > maxOperations {
		return nil, badRequest("invalidSyntax", "a PATCH needs from 1 to %d Operations", maxOperations)
	}
	for _, item := range sent {
		one, _ := item.(object)
		verb, _ := field(one, "op").(string)
		path, _ := field(one, "path").(string)
		value := field(one, "value")
		attributes, isObject := value.(object)
		switch verb = strings.ToLower(verb); {
		case verb != "add" && verb != "replace" && verb != "remove":
			return nil, badRequest("invalidSyntax", "an operation's op must be add, replace or remove")
		case path != "":
			o, err := k.operationAt(verb, path, value)
			if err != nil {
				return nil, err
			}
			all = append(all, o)
		case verb == "remove":
			return nil, badRequest("noTarget", "a remove needs a path")
		case !isObject:
			return nil, badRequest("invalidValue", "an operation without a path needs an object as its value")
		default:
			all = append(all, k.assignments(verb, attributes)...)
		}
	}
	return all, nil
}

// assignments has an operation for each key. Entra puts whole paths there, such as name.givenName.
func (k *kind) assignments(verb string, attributes object) (all []operation) {
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if inner, ok := attributes[key].(object); ok && strings.EqualFold(key, k.schema) {
			all = append(all, k.assignments(verb, inner)...)
		} else if o, err := k.operationAt(verb, key, attributes[key]); err == nil {
			all = append(all, o)
		}
	}
	return all
}

// operationAt gives an operation on no attribute for a path that ICE keeps nothing at.
func (k *kind) operationAt(verb, path string, value any) (operation, error) {
	path = withoutSchema(path, k.schema)
	name, _, _ := strings.Cut(path, "[")
	if name, _, _ = strings.Cut(strings.ToLower(name), "."); !slices.Contains(k.attributes, name) {
		return operation{verb: verb, value: value}, nil
	}
	part, where, err := parsePath(path)
	return operation{verb: verb, attribute: name, part: part, where: where, value: value}, err
}

func withoutSchema(path, schema string) string {
	if len(path) > len(schema) && strings.EqualFold(path[:len(schema)+1], schema+":") {
		return path[len(schema)+1:]
	}
	return path
}

// clears reports whether the operation leaves its target without a value.
func (o operation) clears() bool { return o.verb == "remove" || o.value == nil }

// setText applies the operation to a string.
func (o operation) setText(into *string) error {
	text, ok := o.value.(string)
	switch {
	case o.clears():
		*into = ""
	case !ok || strings.ContainsRune(text, 0):
		return badRequest("invalidValue", "%s must be text", strings.TrimSuffix(o.attribute+"."+o.part, "."))
	default:
		*into = text
	}
	return nil
}

// setName is setText for the attribute that a resource cannot be without.
func (o operation) setName(into *string) error {
	if o.verb == "remove" {
		return badRequest("mutability", "%s is required", o.attribute)
	}
	err := o.setText(into)
	*into = strings.TrimSpace(*into)
	return err
}

// setFlag also takes "False", as Entra sends it.
func (o operation) setFlag(into *bool) error {
	switch word := strings.ToLower(fmt.Sprint(o.value)); {
	case o.clears():
		*into = false
	case word == "true" || word == "false":
		*into = word == "true"
	default:
		return badRequest("invalidValue", "%s must be true or false", cmp.Or(o.part, o.attribute))
	}
	return nil
}

// eachPart applies the operation to its part, or else to each part that its value has.
func (o operation) eachPart(apply func(operation) error) error {
	if o.part != "" {
		return apply(o)
	}
	parts, ok := o.value.(object)
	if !ok {
		return badRequest("invalidValue", "%s must be an object", o.attribute)
	}
	for name, value := range parts {
		if err := apply(operation{verb: o.verb, attribute: o.attribute, part: strings.ToLower(name), value: value}); err != nil {
			return err
		}
	}
	return nil
}
