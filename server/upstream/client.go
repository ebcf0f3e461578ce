// Package upstream calls apps' tools over Streamable HTTP, on the 2026 and the 2025 revisions of MCP.
// It works on raw JSON, as the SDK's client would round numbers and drop unknown fields.
package upstream

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ice-develop/ice/internal/exactjson"
)

// Stateless is the first revision without sessions.
const Stateless = "2026-07-28"

const maxLinks = 100_000

// A Client remembers how to speak to each app.
type Client struct {
	transport *http.Transport
	links     *otter.Cache[Party, link]
	lastID    atomic.Int64
}

// A Party is one member of one tenant at one app. No two share a session.
type Party struct {
	URL, App, Mode, Tenant, MemberID string
}

// A Call is one tools/call.
type Call struct {
	Party
	// Token is sent with every request.
	Token string
	// Params hold the tool's name as the app knows it.
	Params exactjson.Object
	// Headers are the Mcp-Param headers that the arguments call for.
	Headers http.Header
	// Notify gets the notifications that the app sends before its answer.
	Notify func(method string, params jsontext.Value)
}

// New returns a client that connects through the transport.
func New(transport *http.Transport) *Client {
	return &Client{transport: transport, links: otter.Must(&otter.Options[Party, link]{MaximumSize: maxLinks})}
}

// Close drops the idle connections. Sessions are left to expire, as there is no caller in whose name to end them.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Call returns the tool's result. It sends the call a second time only if the app turned it away at the door,
// and then confirmed that it no longer knows the session or the revision.
func (c *Client) Call(ctx context.Context, call *Call) (jsontext.Value, error) {
	if known, ok := c.links.GetIfPresent(call.Party); ok {
		result, err := c.over(known, call).callTool(ctx)
		if !turnedAway(err) || !c.over(known, call).stale(ctx) {
			return result, err
		}
		c.links.Invalidate(call.Party)
	}
	opened, err := c.over(link{}, call).open(ctx)
	if err != nil {
		return nil, err
	}
	opened, _ = c.links.SetIfAbsent(call.Party, opened)
	return c.over(opened, call).callTool(ctx)
}

func (v conversation) callTool(ctx context.Context) (jsontext.Value, error) {
	id := v.client.lastID.Add(1)
	result, err := v.request(ctx, id, "tools/call", v.adapt(v.call.Params))
	if ctx.Err() != nil && err != nil && v.revision < Stateless {
		// Under the 2025 revisions, a closed connection cancels nothing.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = v.notify(ctx, "notifications/cancelled", exactjson.Object{{Name: "requestId", Value: number(id)}})
	}
	return result, err
}

// adapt gives params the _meta that the app's revision expects, whatever the client's was.
func (v conversation) adapt(params exactjson.Object) exactjson.Object {
	meta, _ := exactjson.Split(params.Get("_meta"))
	params = append(exactjson.Object{}, params...).Set("_meta", nil)
	switch {
	case v.revision < Stateless:
		meta = meta.Without(func(m exactjson.Member) bool { return strings.HasPrefix(m.Name, "io.modelcontextprotocol/") })
	case meta.Text(mcp.MetaKeyProtocolVersion) < Stateless:
		meta = meta.Set(mcp.MetaKeyProtocolVersion, exactjson.Quote(Stateless)).Set(mcp.MetaKeyClientInfo, clientInfo).
			Set(mcp.MetaKeyClientCapabilities, jsontext.Value("{}")).Set(mcp.MetaKeyLogLevel, logLevel)
	}
	if len(meta) == 0 {
		return params
	}
	return params.Set("_meta", meta.Join())
}

func turnedAway(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusNotFound)
}
