package gateway

import (
	"context"

	"github.com/maypok86/otter/v2"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const maxMenuBytes, maxInputBytes = 48 << 20, 64 << 20

// A menu is a catalog made ready to list. Apps with the same catalog share one.
type menu struct {
	// source is the manifest through which it was read.
	source *icev1.Manifest
	tools  map[string]*dish
	size   int
}

// A dish is a tool's definition without its name and its opening brace, and the same for a 2025 client.
type dish struct{ listed, listedOld []byte }

// An input is what a call needs of its tool.
type input struct {
	source  *icev1.Manifest
	checker *schema.Checker
	headers []binding
	size    int
}

type inputKey struct{ digest, tool string }

func newMenus() *otter.Cache[string, *menu] {
	return otter.Must(&otter.Options[string, *menu]{
		MaximumWeight: maxMenuBytes, Weigher: func(_ string, m *menu) uint32 { return uint32(min(1024+m.size, maxMenuBytes/2)) },
	})
}

func newInputs() *otter.Cache[inputKey, *input] {
	const compiledBytesPerByte = 16
	return otter.Must(&otter.Options[inputKey, *input]{
		MaximumWeight: maxInputBytes, Weigher: func(_ inputKey, in *input) uint32 { return uint32(1024 + compiledBytesPerByte*in.size) },
	})
}

// menu needs the manifest of a version that is live for the caller. It comes from the candidate, and never from the app.
func (g *Gateway) menu(ctx context.Context, manifest *icev1.Manifest) (*menu, error) {
	if m, ok := g.menus.GetIfPresent(manifest.CatalogDigest); ok {
		return m, nil
	}
	content, err := g.Catalogs.Get(ctx, manifest)
	if err != nil {
		return nil, err
	}
	m := &menu{source: manifest, tools: make(map[string]*dish, len(content.Tools)), size: len(content.Blob)}
	for _, tool := range content.Tools {
		m.tools[tool.Name] = newDish(tool)
	}
	g.menus.Set(manifest.CatalogDigest, m)
	return m, nil
}

func (g *Gateway) input(ctx context.Context, manifest *icev1.Manifest, tool string) (*input, error) {
	key := inputKey{manifest.CatalogDigest, tool}
	if in, ok := g.inputs.GetIfPresent(key); ok {
		return in, nil
	}
	m, err := g.menu(ctx, manifest)
	if err != nil {
		return nil, err
	}
	definition, _ := exactjson.Split(append([]byte("{"), m.tools[tool].listed...))
	document, _ := exactjson.Decode(definition.Get("inputSchema"))
	in := &input{source: manifest, checker: schema.NewChecker(document), headers: bindings(document, nil), size: len(definition.Get("inputSchema"))}
	g.inputs.Set(key, in)
	return in, nil
}

// Forget drops catalogs from memory.
func (g *Gateway) Forget(unwanted func(*icev1.Manifest) bool) {
	for id, m := range g.menus.All() {
		if unwanted(m.source) {
			g.menus.Invalidate(id)
		}
	}
	for key, in := range g.inputs.All() {
		if unwanted(in.source) {
			g.inputs.Invalidate(key)
		}
	}
}

// newDish leaves out what makes a strict client reject the whole list: null members,
// and before the 2026 revision an output schema that is not an object's.
func newDish(tool catalog.Tool) *dish {
	definition := tool.WithoutNulls().Set("name", nil)
	whole := definition.Join()
	d := &dish{listed: whole[1:], listedOld: whole[1:]}
	if output, ok := exactjson.Split(definition.Get("outputSchema")); ok && output.Text("type") != "object" {
		d.listedOld = definition.Set("outputSchema", nil).Join()[1:]
	}
	return d
}
