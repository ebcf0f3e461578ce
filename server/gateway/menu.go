package gateway

import (
	"context"
	"fmt"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/schema"
	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/identity"
)

const maxMenuBytes = 64 << 20

// A menu is a catalog made ready to serve.
type menu struct {
	manifest *icev1.Manifest
	tools    map[string]*dish
	size     int
}

// A dish is one tool of a menu.
type dish struct {
	// listed is the definition without its name and its opening brace, and listedOld the same for a 2025 client.
	listed, listedOld []byte
	// input is prepared at the first call.
	input func() *input
}

type input struct {
	checker *schema.Checker
	headers []binding
}

func newMenus() *otter.Cache[string, *menu] {
	return otter.Must(&otter.Options[string, *menu]{
		MaximumWeight: maxMenuBytes,
		// Compiled schemas take several times their text, though few tools of a large catalog are ever called.
		Weigher: func(_ string, m *menu) uint32 { return uint32(min(1024+4*m.size, maxMenuBytes/4)) },
	})
}

// menu returns the installed version's, which comes from its candidate and never from the app.
func (g *Gateway) menu(ctx context.Context, c *identity.Caller, app *access.App) (*menu, error) {
	if m, ok := g.menus.GetIfPresent(app.Version.CandidateID); ok {
		return m, nil
	}
	version, err := c.DB.Version(ctx, c.Mode, app.Name, app.Version.Number)
	if err != nil {
		return nil, err
	}
	if version == nil {
		return nil, fmt.Errorf("version %d of %s is gone", app.Version.Number, app.Name)
	}
	content, err := g.Catalogs.Get(ctx, version.Manifest)
	if err != nil {
		return nil, err
	}
	m := &menu{manifest: version.Manifest, tools: make(map[string]*dish, len(content.Tools)), size: len(content.Blob)}
	for _, tool := range content.Tools {
		m.tools[tool.Name] = newDish(tool)
	}
	g.menus.Set(version.CandidateId, m)
	return m, nil
}

// Forget drops catalogs from memory.
func (g *Gateway) Forget(unwanted func(*icev1.Manifest) bool) {
	for id, m := range g.menus.All() {
		if unwanted(m.manifest) {
			g.menus.Invalidate(id)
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
	d.input = sync.OnceValue(func() *input {
		definition, _ := exactjson.Split(whole)
		document, _ := exactjson.Decode(definition.Get("inputSchema"))
		return &input{checker: schema.NewChecker(document), headers: bindings(document, nil)}
	})
	return d
}
