package exactjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Parser makes nodes, which last until its Reset. The zero value is ready.
type Parser struct {
	decoder  jsontext.Decoder
	input    bytes.Buffer
	document string
	// offset is where the last token ended.
	offset int
	failed bool
	// open holds the values whose objects and arrays have not ended. Then they move to closed, side by side.
	open, closed []Node
}

// Reset lets the next documents take the memory of the earlier ones' nodes.
func (p *Parser) Reset() { p.closed = p.closed[:0] }

// Parse takes canonical JSON. It returns nil for text that does not begin with a JSON value.
func (p *Parser) Parse(canonical string) *Node {
	p.input.Reset()
	p.input.WriteString(canonical)
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
	p.document, p.offset, p.failed = canonical, 0, false
	// Real schemas have a value to every 20 to 40 bytes. Growing to that in steps would copy the nodes many times.
	if room := len(canonical) / 20; room > cap(p.closed)-len(p.closed) {
		p.closed = make([]Node, 0, 2*room)
	}
	p.value("", p.token())
	root := p.close(0)
	if p.failed {
		return nil
	}
	return &root[0]
}

// NodeOf is Parse for a value that Decode returned.
func NodeOf(decoded any) *Node {
	text, _ := json.Marshal(decoded) // it was decoded, so it encodes
	canonical, _ := canonicalForm(text)
	return new(Parser).Parse(canonical)
}

// token returns the next one's text, or "" after an error.
func (p *Parser) token() string {
	if _, err := p.decoder.ReadToken(); err != nil || p.failed {
		p.failed = true
		return ""
	}
	start := p.offset
	for p.document[start] <= ' ' || p.document[start] == ',' || p.document[start] == ':' {
		start++
	}
	p.offset = int(p.decoder.InputOffset())
	return p.document[start:p.offset]
}

// value reads the one that begins with that token.
func (p *Parser) value(name, first string) {
	at := len(p.open)
	p.open = append(p.open, Node{Name: name, text: first})
	if first != "{" && first != "[" {
		return
	}
	start, sorted, previous := p.offset-1, true, ""
	for token := p.token(); token != "}" && token != "]" && token != ""; token = p.token() {
		if first == "[" {
			p.value("", token)
			continue
		}
		name := unquote(token)
		sorted, previous = sorted && previous <= name, name
		p.value(name, p.token())
	}
	children := p.close(at + 1)
	if !sorted {
		// The canonical order is by UTF-16, which is not quite Go's.
		slices.SortFunc(children, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
	}
	p.open[at].text, p.open[at].children = p.document[start:p.offset], children
}

// close moves the open values from that index on.
func (p *Parser) close(from int) []Node {
	start := len(p.closed)
	p.closed, p.open = append(p.closed, p.open[from:]...), p.open[:from]
	return slices.Clip(p.closed[start:])
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return string(text)
}
