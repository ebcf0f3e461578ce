package gateway

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// rawResult and rawParams carry JSON through the SDK as it is.
type (
	rawResult struct {
		mcp.ResultBase
		text jsontext.Value
	}
	rawParams struct {
		mcp.ParamsBase
		text jsontext.Value
	}
)

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.text, nil }
func (p *rawParams) MarshalJSON() ([]byte, error) { return p.text, nil }

// notify sends a notification in the stream of the request that ctx belongs to. One that is lost costs the request nothing.
func (g *Gateway) notify(ctx context.Context, session *mcp.ServerSession, method string, params jsontext.Value) {
	_, _ = g.send(ctx, method, &mcp.ServerRequest[*rawParams]{Session: session, Params: &rawParams{text: params}})
}
