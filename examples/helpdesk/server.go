package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

//go:embed waid/mcp/generated/tools.json
var inventoryJSON []byte

// newServer serves the very definitions that `waid app sync` reads.
func newServer() (*mcp.Server, error) {
	var inventory struct{ Tools []*mcp.Tool }
	if err := json.Unmarshal(inventoryJSON, &inventory); err != nil {
		return nil, fmt.Errorf("tools.json: %w", err)
	}
	exposed, err := readFloors()
	if err != nil {
		return nil, err
	}
	help, err := readArticles()
	if err != nil {
		return nil, err
	}
	tickets := newDesk()
	handlers := map[string]handler{
		"list_tickets":          guarded(tickets.list),
		"get_ticket":            guarded(tickets.get),
		"search_knowledge_base": guarded(help.search),
		"create_ticket":         guarded(tickets.create),
		"reply_to_ticket":       guarded(tickets.reply),
		"admin.reset_tenant":    guarded(tickets.reset),
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "helpdesk", Version: "1"}, nil)
	for _, tool := range inventory.Tools {
		add, found := handlers[tool.Name]
		if !found {
			return nil, fmt.Errorf("tools.json: %s has no handler", tool.Name)
		}
		add(server, tool, exposed)
	}
	return server, nil
}

// A handler adds one tool to a server.
type handler func(*mcp.Server, *mcp.Tool, floors)

// guarded runs work only for a permitted caller. The SDK checks the arguments against the tool's schema.
func guarded[In, Out any](work func(caller, In) (Out, error)) handler {
	return func(server *mcp.Server, tool *mcp.Tool, exposed floors) {
		mcp.AddTool(server, tool, func(_ context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			who := callerOf(request)
			if err := exposed.permit(who, tool.Name); err != nil {
				return nil, nil, err
			}
			out, err := work(who, in)
			return nil, out, err
		})
	}
}
