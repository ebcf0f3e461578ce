// Package catalog holds the snapshot contract: what a catalog of tools must be, its stored form, and its digests.
// It does no I/O.
package catalog

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// The limits of a catalog. Sizes are in bytes, as sent.
const (
	MaxTools       = 10_000
	MaxCatalogSize = 32 << 20
	MaxToolSize    = 1 << 20
	MaxNameLength  = 128
)

// format is the version of the blob and of the manifest.
const format = "1"

// A Tool is an exposed tool with its role floor.
type Tool struct {
	Name string
	Role icev1.Role
	// Definition is the MCP Tool object, as canonical JSON.
	Definition string
}

// EndOfHead is the last name that a member of a definition's head can have. Canonical JSON puts "_meta" before it, and the schemas after.
const EndOfHead = "annotations"

// Head is the tool with only the start of its definition, which is quick to read however large the schemas are.
func (t Tool) Head() Tool {
	t.Definition = exactjson.UpTo(t.Definition, EndOfHead)
	return t
}

// A Catalog never changes.
type Catalog struct {
	// Tools are sorted by name, bytewise.
	Tools []Tool
	// Digest and Size are the blob's.
	Digest string
	Size   int
	// Blob and Findings are set by Validate only. Findings are in the order in which the tools came.
	Blob     []byte
	Findings []*icev1.Finding

	profiling sync.Mutex
	profiles  Profiles
}

// Find returns nil for an unknown name.
func (c *Catalog) Find(name string) *Tool {
	i, found := slices.BinarySearchFunc(c.Tools, name, func(t Tool, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return nil
	}
	return &c.Tools[i]
}

// seal sorts the tools and writes the blob, which is canonical JSON because its parts are.
func seal(tools []Tool) *Catalog {
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	size := 32
	for _, tool := range tools {
		size += len(tool.Definition) + len(tool.Name) + 48
	}
	blob := append(make([]byte, 0, size), `{"format":`+format+`,"tools":[`...)
	for i, tool := range tools {
		if i > 0 {
			blob = append(blob, ',')
		}
		blob = fmt.Appendf(blob, `{"definition":%s,"name":"%s","role":"%s"}`, tool.Definition, tool.Name, icev1.Word(tool.Role))
	}
	blob = append(blob, "]}"...)
	return &Catalog{Tools: tools, Digest: digest(blob), Size: len(blob), Blob: blob}
}

// Open reads a stored blob that has the given digest. It does not apply the contract again,
// so that a stricter one never locks away what was stored.
func Open(blob []byte, wantDigest string) (*Catalog, error) {
	if got := digest(blob); got != wantDigest {
		return nil, fmt.Errorf("the blob's digest is %s, not %s", got, wantDigest)
	}
	var stored struct {
		Format jsontext.Value `json:"format"`
		Tools  []struct {
			Definition rawText `json:"definition"`
			Name       string  `json:"name"`
			Role       string  `json:"role"`
		} `json:"tools"`
	}
	if err := json.Unmarshal(blob, &stored, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if string(stored.Format) != format {
		return nil, fmt.Errorf("the blob has format %s, which this program does not know", stored.Format)
	}
	c := &Catalog{Tools: make([]Tool, len(stored.Tools)), Digest: wantDigest, Size: len(blob)}
	for i, tool := range stored.Tools {
		role, err := icev1.Parse[icev1.Role](tool.Role)
		if err != nil {
			return nil, err
		}
		c.Tools[i] = Tool{Name: tool.Name, Role: role, Definition: string(tool.Definition)}
	}
	return c, nil
}

// rawText is a JSON value as it was written.
type rawText string

func (t *rawText) UnmarshalJSON(text []byte) error {
	*t = rawText(text)
	return nil
}
