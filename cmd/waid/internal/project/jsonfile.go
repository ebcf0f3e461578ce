package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ice-develop/ice/internal/exactjson"
)

// A jsonFile is read in one pass, and only for its syntax: duplicate keys and bad
// Unicode may lie in a part that is never sent. The values it returns share its text.
type jsonFile struct {
	path    string
	text    []byte
	decoder *jsontext.Decoder
}

func newJSONFile(path string, text []byte) *jsonFile {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &jsonFile{path, text, decoder}
}

// parseObject returns the members of a file that holds one object.
func parseObject(path string, text []byte) (members exactjson.Object, err error) {
	f := newJSONFile(path, text)
	err = f.document(f.collect(&members))
	return members, err
}

// readList reads {"tools": […]}, and returns its members, among which "tools" only holds its place.
// It visits each item with its members, which are nil unless it is an object.
func readList(path string, visit func(raw jsontext.Value, members exactjson.Object)) (exactjson.Object, error) {
	text, err := readText(path, maxListFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(path)
	} else if err != nil {
		return nil, err
	}
	return newJSONFile(path, text).list(visit)
}

type missingError string

func (path missingError) Error() string {
	return string(path) + " is missing: make it with generate-mcp or import, or give the project's root with --in"
}

func (f *jsonFile) list(visit func(jsontext.Value, exactjson.Object)) (exactjson.Object, error) {
	var others exactjson.Object
	seen := map[string]bool{}
	err := f.document(func(name string) error {
		if seen[name] {
			return fmt.Errorf("the key %.80q appears twice", name)
		}
		seen[name] = true
		if name == "tools" {
			others = append(others, exactjson.Member{Name: name})
			return f.items(visit)
		}
		return f.collect(&others)(name)
	})
	if err == nil && !seen["tools"] {
		err = fmt.Errorf(`%s has no "tools": write {"tools": [...]}`, f.path)
	}
	return others, err
}

// document reads the file's one object. Its error has the line and column.
func (f *jsonFile) document(member func(name string) error) error {
	err := f.object(member)
	offset := f.next()
	if err == nil && offset < len(f.text) {
		err = errors.New("invalid JSON: text follows the closing }")
	}
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), fmt.Errorf("invalid JSON: %w", syntax.Err)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the file is empty")
	}
	line, column := position(f.text, offset)
	return fmt.Errorf("%s:%d:%d: %w", f.path, line, column, err)
}

// object calls member to read each value.
func (f *jsonFile) object(member func(name string) error) error {
	if err := f.open('{', "expected an object, in { }"); err != nil {
		return err
	}
	for {
		token, err := f.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if err := member(token.String()); err != nil {
			return err
		}
	}
}

func (f *jsonFile) items(visit func(jsontext.Value, exactjson.Object)) error {
	err := f.open('[', `"tools" must be a list, in [ ]`)
	for err == nil && f.decoder.PeekKind() != ']' {
		var members exactjson.Object
		start := f.decoder.InputOffset()
		if f.decoder.PeekKind() == '{' {
			err = f.object(f.collect(&members))
		} else {
			err = f.decoder.SkipValue()
		}
		if err == nil {
			visit(bytes.TrimLeft(f.text[start:f.decoder.InputOffset()], ","+blanks), members)
		}
	}
	if err == nil {
		_, err = f.decoder.ReadToken()
	}
	return err
}

func (f *jsonFile) collect(members *exactjson.Object) func(name string) error {
	return func(name string) error {
		value, err := f.decoder.ReadValue()
		end := int(f.decoder.InputOffset())
		*members = append(*members, exactjson.Member{Name: name, Value: f.text[end-len(value) : end : end]})
		return err
	}
}

func (f *jsonFile) open(kind jsontext.Kind, otherwise string) error {
	if next := f.decoder.PeekKind(); next != kind && next != 0 {
		return errors.New(otherwise)
	}
	_, err := f.decoder.ReadToken()
	return err
}

const blanks = " \t\n"

// next is the offset of the first unread character that is not blank.
func (f *jsonFile) next() int {
	return len(f.text) - len(bytes.TrimLeft(f.text[f.decoder.InputOffset():], blanks))
}
