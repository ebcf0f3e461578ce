package command

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/cli"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func toolTable(c *cli.Call, tools []*icev1.Tool) {
	c.Sayf("")
	c.Table("TOOL,FLOOR,DESCRIPTION", cli.Map(tools, func(t *icev1.Tool) []string {
		return []string{t.GetName(), icev1.Word(t.GetRole()), summary(t)}
	}))
	showFindings(c, tools)
}

func showFindings(c *cli.Call, tools []*icev1.Tool) {
	findings := slices.Concat(cli.Map(tools, (*icev1.Tool).GetFindings)...)
	high, notes := catalog.CountFindings(findings)
	c.ShowFindings(catalog.Foremost(findings), high, notes)
}

// summary is the first line of a tool's description. A mark shows that there is more to read.
func summary(tool *icev1.Tool) string {
	// Not a struct, which would also match "Description", a member that no client reads.
	var members map[string]json.RawMessage
	var description string
	if json.Unmarshal([]byte(tool.GetDefinition()), &members) != nil || json.Unmarshal(members["description"], &description) != nil {
		return ""
	}
	first, _, more := strings.Cut(strings.TrimSpace(description), "\n")
	first = strings.TrimSpace(first)
	if more {
		first += " …"
	}
	return names.Cut(first, 100)
}
