package exactjson

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object whose members keep their order and their text.
type Object []Member

// A Member is a name with its raw value.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Split takes an object apart, and returns false for anything else. The values share text's memory.
func Split(text []byte) (Object, bool) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, false
	}
	var object Object
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err == nil
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return object, false
		}
		end := int(decoder.InputOffset())
		object = append(object, Member{name, text[end-len(value) : end : end]})
	}
}

// UpTo returns a canonical object without the members whose names sort after the given ASCII one. It does not read those.
func UpTo(canonical, last string) string {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(strings.NewReader(canonical), jsontext.AllowDuplicateNames(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return canonical
	}
	for {
		end := decoder.InputOffset()
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' || token.String() > last || decoder.SkipValue() != nil {
			return canonical[:end] + "}"
		}
	}
}

// Get returns nil for a missing member.
func (o Object) Get(name string) jsontext.Value {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string {
	text, err := jsontext.AppendUnquote(nil, o.Get(name))
	if err != nil {
		return ""
	}
	return string(text)
}

// Set replaces a member where it stands, or appends it. A nil value removes it.
func (o Object) Set(name string, value jsontext.Value) Object {
	switch i := o.index(name); {
	case value == nil:
		return o.Without(func(m Member) bool { return m.Name == name })
	case i < 0:
		return append(o, Member{name, value})
	default:
		o[i].Value = value
		return o
	}
}

// Without removes members in place.
func (o Object) Without(unwanted func(Member) bool) Object { return slices.DeleteFunc(o, unwanted) }

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// Join is the reverse of Split.
func (o Object) Join() jsontext.Value {
	size := 2
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + 4
	}
	return o.AppendTo(make([]byte, 0, size))
}

// AppendTo is Join onto the end of text.
func (o Object) AppendTo(text []byte) []byte {
	text = append(text, '{')
	for i, m := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text, _ = jsontext.AppendQuote(text, m.Name)
		text = append(append(text, ':'), m.Value...)
	}
	return append(text, '}')
}

// Quote writes a JSON string in its canonical form.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // bad UTF-8 is replaced
	return quoted
}
