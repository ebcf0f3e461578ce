// Package schema compiles tools' JSON Schemas and checks arguments against them, within bounds that no schema can lift.
package schema

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ice-develop/ice/internal/exactjson"
)

// base is the address of a schema that names none. Nothing is ever loaded from it.
const base = "https://ice.invalid/schema"

// A failed reference is compiled anew each time, so only so many are tried.
const maxFailedReferences = 10

// Faults lists all that keeps a decoded schema from being used.
func Faults(document any) []*exactjson.Error {
	_, faults := compile(document, &meter{})
	return faults
}

func compile(document any, m *meter) (*jsonschema.Schema, []*exactjson.Error) {
	if fault := checkSize(document); fault != nil {
		return nil, []*exactjson.Error{fault}
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(patterns(m))
	if err := compiler.AddResource(base, document); err != nil {
		return nil, describe(err, "")
	}
	root, err := compiler.Compile(base)
	if _, invalid := errors.AsType[*jsonschema.SchemaValidationError](err); invalid {
		return nil, describe(err, "")
	}
	references := referencesIn(document)
	faults := checkReferences(compiler, references)
	switch {
	case len(faults) > 0:
		return nil, faults
	case err != nil:
		return nil, describe(err, "")
	case len(references) > 0:
		return root, checkExpansion(root)
	}
	return root, nil
}

// checkReferences compiles from each schema that holds a reference. That tells where a broken one is,
// and reaches those in definitions that nothing uses, which a client might still follow.
func checkReferences(compiler *jsonschema.Compiler, references []reference) (faults []*exactjson.Error) {
	for _, r := range references {
		at := exactjson.Child(r.holder, r.keyword)
		compiled, err := compiler.Compile(base + "#" + (&url.URL{Fragment: r.holder}).EscapedFragment())
		if err != nil {
			faults = append(faults, describe(err, at)...)
		} else if leaves(compiled) {
			faults = append(faults, &exactjson.Error{Pointer: at, Message: errLeaves.Error()})
		}
		if len(faults) >= maxFailedReferences {
			break
		}
	}
	return faults
}

// leaves finds references to the metaschemas, which the library has without a loader.
func leaves(s *jsonschema.Schema) bool {
	for _, target := range targets(s) {
		if !inDocument(target) {
			return true
		}
	}
	return false
}

func inDocument(s *jsonschema.Schema) bool { return strings.HasPrefix(s.Location, base+"#") }

var errLeaves = errors.New("a reference must stay inside the schema")

type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errLeaves }

// describe turns the library's error into faults. At is where it arose, if the error does not say.
func describe(err error, at string) []*exactjson.Error {
	message := strings.ReplaceAll(err.Error(), base, "")
	switch err := err.(type) { //nolint:errorlint // the library does not wrap these
	case *jsonschema.SchemaValidationError:
		_, fragment, _ := strings.Cut(err.URL, "#")
		within, _ := url.PathUnescape(fragment)
		return violations(err.Err, within)
	case *jsonschema.LoadURLError:
		message = fmt.Sprintf("%q is outside the schema: a reference must stay inside it, and $schema must name a standard dialect",
			strings.TrimPrefix(err.URL, "https://ice.invalid/"))
	case *jsonschema.JSONPointerNotFoundError:
		message = fmt.Sprintf("the $ref to %q is dangling: the schema has nothing there", strings.TrimPrefix(err.URL, base))
	}
	return []*exactjson.Error{{Pointer: at, Message: message}}
}
