package connect

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func TestManyToolsGetOneURLForEachApp(t *testing.T) {
	session := &icev1.Session{Env: icev1.Env_ENV_PROD, McpUrl: "https://ice.test/mcp/acme/prod"}
	live := append(slices.Repeat([]*icev1.LiveTool{{Alias: "big"}}, maxClientTools), &icev1.LiveTool{Alias: "small"})
	for count, want := range map[int]string{
		maxClientTools:     "map[ice:{https://ice.test/mcp/acme/prod}]",
		maxClientTools + 1: "map[big:{https://ice.test/mcp/acme/prod/big} small:{https://ice.test/mcp/acme/prod/small}]",
	} {
		clients := Plan(session, live[:count], false, "SECRET").Clients
		for _, client := range clients[1:] {
			var file map[string]map[string]struct{ URL string }
			if err := json.Unmarshal([]byte(client.Text), &file); err != nil || !strings.Contains(fmt.Sprint(file), want) {
				t.Errorf("%s with %d tools: got %v (%v), want %s", client.Name, count, file, err, want)
			}
		}
		if got := strings.Count(clients[0].Text, "--header 'Authorization: Bearer SECRET'"); got != 1+count-maxClientTools {
			t.Errorf("with %d tools: got %s", count, clients[0].Text)
		}
	}
}
