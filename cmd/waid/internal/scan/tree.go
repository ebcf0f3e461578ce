package scan

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	sitter "github.com/tree-sitter/go-tree-sitter"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

const parseLimit = 30 * time.Second

// A node is a named node of a syntax tree, copied into Go so that it needs no closing.
// Its methods accept nil, so that a chain of them needs one check.
type node struct {
	kind, role, text, file string
	line, offset           int
	parent                 *node
	children               []*node
}

func grammarOf(file string) *sitter.Language {
	switch path.Ext(file) {
	case ".java":
		return sitter.NewLanguage(java.Language())
	case ".ts", ".mts", ".cts": // <T>x is a cast here, and an element in TSX
		return sitter.NewLanguage(typescript.LanguageTypescript())
	default:
		return sitter.NewLanguage(typescript.LanguageTSX())
	}
}

// parse returns a tree even for a file with syntax errors.
func parse(ctx context.Context, file, text string) (*node, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, parseLimit, errors.New("it takes too long to parse: split it, or list it in .gitignore"))
	defer cancel()
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(grammarOf(file)); err != nil {
		return nil, err
	}
	// The binding copies what it is given on every read, so it gets a little at a time.
	read := func(at int, _ sitter.Point) []byte { return []byte(text[min(at, len(text)):min(at+4096, len(text))]) }
	tree := parser.ParseWithOptions(read, nil, &sitter.ParseOptions{ProgressCallback: func(sitter.ParseState) bool { return ctx.Err() != nil }})
	if tree == nil {
		return nil, context.Cause(ctx)
	}
	defer tree.Close()
	cursor := tree.Walk()
	defer cursor.Close()
	return copyNode(cursor, file, text), nil
}

func copyNode(cursor *sitter.TreeCursor, file, text string) *node {
	at := cursor.Node()
	if !at.IsNamed() && cursor.FieldId() == 0 {
		return nil
	}
	start, end := at.ByteRange()
	n := &node{kind: at.Kind(), role: cursor.FieldName(), text: text[start:end], file: file, line: int(at.StartPosition().Row) + 1, offset: int(start)}
	if !cursor.GotoFirstChild() {
		return n
	}
	for more := true; more; more = cursor.GotoNextSibling() {
		if child := copyNode(cursor, file, text); child != nil && !strings.HasSuffix(child.kind, "comment") {
			child.parent, n.children = n, append(n.children, child)
		}
	}
	cursor.GotoParent()
	return n
}

func (n *node) is(kinds ...string) bool { return n != nil && slices.Contains(kinds, n.kind) }

func (n *node) String() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) at(i int) *node {
	if i < 0 || i >= len(n.all()) {
		return nil
	}
	return n.children[i]
}

func (n *node) find(wanted func(*node) bool) *node { return n.at(slices.IndexFunc(n.all(), wanted)) }

func (n *node) field(role string) *node { return n.find(func(c *node) bool { return c.role == role }) }

func (n *node) child(kinds ...string) *node {
	return n.find(func(c *node) bool { return c.is(kinds...) })
}

func (n *node) name() string { return n.field("name").String() }

// enclosing is the nearest of n and its ancestors that has one of the kinds.
func (n *node) enclosing(kinds ...string) *node {
	for n != nil && !n.is(kinds...) {
		n = n.parent
	}
	return n
}

// descendants lists the nodes of those kinds at any depth, in the order of the source.
func (n *node) descendants(kinds ...string) (found []*node) {
	var visit func(*node)
	visit = func(n *node) {
		if n.is(kinds...) {
			found = append(found, n)
		}
		for _, child := range n.all() {
			visit(child)
		}
	}
	visit(n)
	return found
}

// compact is the text on one line, so that reformatting changes little.
func (n *node) compact() string { return strings.Join(strings.Fields(n.String()), " ") }

// unquoted is the text of a string literal.
func (n *node) unquoted() string { return strings.Trim(n.String(), "\"'`") }
