package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/internal/cli"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func auditList() *cobra.Command {
	return cli.Verb{
		Name:    "list",
		Short:   "List the tenant's changes in all modes, oldest first",
		Long:    "The table cuts long details. --json has them whole, with each event's hash.",
		Example: "ice audit list\nice audit list --tenant ice --json",
		Run: func(ctx context.Context, c *cli.Call) error {
			all, err := cli.All(ctx, c.API.ListAuditEvents, &icev1.ListAuditEventsRequest{})
			if err != nil {
				return err
			}
			c.Result(all, cli.Map(all.GetEvents(), func(e *icev1.AuditEvent) string { return cli.Number(e.GetNumber()) })...)
			c.Table("EVENT,TIME,MEMBER,KEY,ENV,ACTION,TARGET,DETAILS", cli.Map(all.GetEvents(), eventRow))
			return nil
		},
	}.Command()
}

func eventRow(e *icev1.AuditEvent) []string {
	var details []string
	for _, name := range slices.Sorted(maps.Keys(e.GetDetails())) {
		if value := e.GetDetails()[name]; value != "" {
			details = append(details, name+"="+names.Quote(names.Cut(value, 40)))
		}
	}
	return []string{
		cli.Number(e.GetNumber()), cli.Time(e.GetTime()), cli.List(e.GetMember()), cli.List(e.GetKeyId()),
		cli.List(icev1.Word(e.GetEnv())), e.GetAction(), e.GetTarget(), strings.Join(details, " "),
	}
}
