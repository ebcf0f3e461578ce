// Package connect writes the configuration with which MCP clients reach ICE.
package connect

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// VS Code refuses a request with more tools than this.
const maxClientTools = 128

// A Setup is what a person needs to connect.
type Setup struct {
	Notes   []string
	Clients []Client
}

// A Client is one program's configuration.
type Client struct{ Name, Where, Text string }

type server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

// Plan uses the one URL for all apps, unless perApp is set or there are more live tools than clients take.
func Plan(session *icev1.Session, live []*icev1.LiveTool, perApp bool, secret string) (setup Setup) {
	// Names differ by env, so that connecting to one does not replace another.
	suffix := "-" + icev1.Word(session.GetEnv())
	if session.GetEnv() == icev1.Env_ENV_PROD {
		suffix = ""
	}
	urls, counts := map[string]string{"ice" + suffix: session.GetMcpUrl()}, map[string]int{}
	if perApp || len(live) > maxClientTools {
		clear(urls)
		for _, tool := range live {
			urls[tool.GetAlias()+suffix] = session.GetMcpUrl() + "/" + tool.GetAlias()
			counts[tool.GetAlias()]++
		}
	}
	if len(counts) > 1 {
		setup.Notes = append(setup.Notes,
			fmt.Sprintf("Some clients take at most %d tools, so each app has its own URL: add those that you need.", maxClientTools))
	}
	for _, alias := range slices.Sorted(maps.Keys(counts)) {
		if counts[alias] > maxClientTools {
			setup.Notes = append(setup.Notes, fmt.Sprintf("%s alone has %d tools, and some clients take at most %d: switch some off in the client, or ask for a narrower grant.",
				alias, counts[alias], maxClientTools))
		}
	}
	if len(counts) > 0 && slices.ContainsFunc(live, func(t *icev1.LiveTool) bool { return strings.Contains(t.GetName(), ".") || len(t.GetName()) > 48 }) {
		setup.Notes = append(setup.Notes,
			"An app's own URL keeps its tool names, and some clients refuse those with a dot or that are long. "+session.GetMcpUrl()+" has portable ones.")
	}
	setup.Clients = []Client{
		{"Claude Code", "in a terminal", commands(urls, secret)},
		{"VS Code", `in the file that "MCP: Open User Configuration" opens`, file("servers", "http", urls, secret)},
		{"Cursor", "in ~/.cursor/mcp.json", file("mcpServers", "", urls, secret)},
	}
	return setup
}

func commands(urls map[string]string, secret string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		lines = append(lines, fmt.Sprintf("claude mcp add --transport http %s %s --header %s",
			names.Quote(name), names.Quote(urls[name]), names.Quote("Authorization: Bearer "+secret)))
	}
	return strings.Join(lines, "\n")
}

func file(section, transport string, urls map[string]string, secret string) string {
	servers := map[string]server{}
	for name, url := range urls {
		servers[name] = server{transport, url, map[string]string{"Authorization": "Bearer " + secret}}
	}
	text, _ := json.MarshalIndent(map[string]any{section: servers}, "", "  ") // strings always encode
	return string(text)
}
