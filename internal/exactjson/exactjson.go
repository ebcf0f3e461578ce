// Package exactjson reads JSON without changing what it says: no number is rounded and no member dropped.
package exactjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 64

// An Error is a fault at a place in a document.
type Error struct {
	// Pointer is a JSON pointer, and empty for the whole document.
	Pointer, Message string
}

func (e *Error) Error() string {
	if e.Pointer == "" {
		return e.Message
	}
	return e.Pointer + ": " + e.Message
}

// Child extends a JSON pointer by names and indexes.
func Child(pointer string, tokens ...string) string {
	for _, token := range tokens {
		pointer = string(jsontext.Pointer(pointer).AppendToken(token))
	}
	return pointer
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Decode returns maps, slices, strings, json.Numbers, booleans and nil. It refuses duplicate names, bad Unicode,
// deep nesting, and numbers outside the range of a float64.
func Decode(text []byte) (any, *Error) { return decode(text, checkRange) }

// Canonical returns the RFC 8785 form, except that integers keep every digit, along with the decoded value.
// It refuses what Decode does, and any other number that this form would round.
func Canonical(text []byte) (string, any, *Error) {
	value, fault := decode(text, checkPrecision)
	if fault != nil {
		return "", nil, fault
	}
	canonical, err := canonicalForm(text)
	if err != nil {
		return "", nil, explain(err, "")
	}
	return canonical, value, nil
}

func canonicalForm(text []byte) (string, error) {
	canonical, err := jsontext.AppendFormat(nil, text,
		jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true), jsontext.AllowDuplicateNames(true))
	return string(canonical), err
}

type reader struct {
	*jsontext.Decoder
	checkNumber func(string) error
}

func decode(text []byte, checkNumber func(string) error) (any, *Error) {
	r := reader{decoders.Get().(*jsontext.Decoder), checkNumber}
	defer decoders.Put(r.Decoder)
	// The object method finds duplicates for free.
	r.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	value, err := r.value()
	if err == nil {
		if _, err = r.ReadToken(); errors.Is(err, io.EOF) {
			return value, nil
		}
		err = errors.New("text follows the JSON value")
	}
	return nil, explain(err, string(r.StackPointer()))
}

func (r reader) value() (any, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	if r.StackDepth() > MaxDepth {
		return nil, fmt.Errorf("it nests deeper than the limit of %d JSON levels", MaxDepth)
	}
	switch token.Kind() {
	case '{':
		return r.object()
	case '[':
		return r.array()
	case '"':
		return token.String(), nil
	case '0':
		number := token.String()
		return json.Number(number), r.checkNumber(number)
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func (r reader) object() (any, error) {
	object := map[string]any{}
	for {
		token, err := r.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if _, taken := object[name]; taken {
			return nil, errors.New("this key appears twice")
		}
		if object[name], err = r.value(); err != nil {
			return nil, err
		}
	}
}

func (r reader) array() (any, error) {
	array := []any{}
	for r.PeekKind() != ']' {
		item, err := r.value()
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := r.ReadToken()
	return array, err
}

func explain(err error, pointer string) *Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &Error{string(syntax.JSONPointer), fmt.Sprintf("invalid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)}
	}
	if errors.Is(err, io.EOF) {
		return &Error{pointer, "there is no JSON value"}
	}
	return &Error{pointer, err.Error()}
}
