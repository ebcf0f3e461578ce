package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
)

const (
	revision = "2026-07-28"
	meta     = `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revision + `","io.modelcontextprotocol/clientCapabilities":{}}`
)

var (
	agents  = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// An mcpRequest is what an agent sends. Right judges the answer's bytes, which costs the shared cores less than decoding them.
type mcpRequest struct {
	url, key, method, tool, arguments string
	right                             func(answer []byte) bool
}

func (m mcpRequest) send(ctx context.Context) error {
	params := meta
	if m.tool != "" {
		params += `,"name":"` + m.tool + `","arguments":` + m.arguments
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+m.method+`","params":{`+params+`}}`))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + m.key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {revision}, "Mcp-Method": {m.method}, "Mcp-Name": {m.tool},
	}
	response, err := agents.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(answer)
	answer.Reset()
	if _, err = answer.ReadFrom(response.Body); err == nil && !m.right(answer.Bytes()) {
		err = fmt.Errorf("wrong answer: %.500s", answer)
	}
	return err
}

func (r *rig) serveTools(ctx context.Context, tools template) (*service, error) {
	file := r.path(fmt.Sprint("tools-", rand.Int(), ".json"))
	if err := os.WriteFile(file, tools.freshFile(), 0o600); err != nil {
		return nil, err
	}
	return r.serve(ctx, r.path("app"), file)
}

func callSides(_ context.Context, r *rig) ([]side, error) {
	tools := generate(r.scale.tools)
	calls := func(name string, server *service) side {
		return side{name: name, server: server.pid, next: func() (operation, error) {
			t, member, tool := r.anyTenant(), rand.IntN(r.scale.members), rand.IntN(r.scale.tools)
			for !r.scale.live(member, tool) {
				tool = rand.IntN(r.scale.tools)
			}
			echoed := []byte(`"structuredContent":` + tools.arguments[tool])
			return mcpRequest{
				url: server.url + "/mcp/" + t.name + "/local/installed", key: t.agents[member], method: "tools/call",
				tool: tools.names[tool], arguments: tools.arguments[tool], right: func(answer []byte) bool { return bytes.Contains(answer, echoed) },
			}.send, nil
		}}
	}
	return []side{calls("ICE", r.ice), calls("ReverseProxy", r.proxy), calls("the app, directly", r.app)}, nil
}

// toolsListRow installs the catalog in a tenant of its own, so that the other rows' answers stay as they are.
func toolsListRow(tools template) row {
	return row{name: "MCP tools/list " + tools.String(), sides: func(ctx context.Context, r *rig) ([]side, error) {
		t := &tenant{name: "lister"}
		if err := r.found(ctx, t); err != nil {
			return nil, err
		}
		app, err := r.install(ctx, t, "listed", tools)
		if err != nil {
			return nil, err
		}
		if err := r.grant(as(ctx, t.session), app, "role:editor", tools.names); err != nil {
			return nil, err
		}
		key, err := r.agentKey(as(ctx, t.session), admin)
		if err != nil {
			return nil, err
		}
		lists := func(name string, server *service) side {
			request := mcpRequest{url: server.url + "/mcp/lister/local/listed", key: key, method: "tools/list", right: func(answer []byte) bool {
				return bytes.Count(answer, []byte(`"$comment":`)) == len(tools.names)
			}}
			return side{name: name, server: server.pid, next: func() (operation, error) { return request.send, nil }}
		}
		plain, err := r.serveTools(ctx, tools)
		if err != nil {
			return nil, err
		}
		return []side{lists("ICE", r.ice), lists("go-sdk server", plain)}, nil
	}}
}
