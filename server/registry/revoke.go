package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

const maxStillLive = 5000

func (Grants) Revoke(ctx context.Context, req *icev1.RevokeRequest) (*icev1.RevokeResponse, error) {
	c, resp, named := identity.From(ctx), &icev1.RevokeResponse{}, distinct(req.Tools)
	var subject postgres.Subject
	err := c.Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		installation, err := findInstallation(c, req.App)
		if err != nil {
			return nil, err
		}
		if subject, _, err = findSubject(c, req.Subject); err != nil {
			return nil, err
		}
		if resp.Tools, err = heldAmong(ctx, c, installation, subject, named); err != nil || len(resp.Tools) == 0 {
			return nil, err
		}
		change.EndApprovals(installation.Installation, subject, resp.Tools)
		return c.Event("tools.revoke", req.App,
			"subject", c.Tenant.SubjectName(subject), "subject_id", string(subject), "tools", strings.Join(resp.Tools, ",")), nil
	})
	if err != nil {
		return nil, err
	}
	app, err := c.App(ctx, c.Mode, req.App)
	if err != nil {
		return nil, err
	}
	resp.StillLive = stillLive(c.Tenant, app, subject, named)
	return resp, nil
}

// heldAmong returns those of the named tools, or with no names of all, that the subject has approvals of.
// It refuses a name that means nothing, as a typing error must not pass for a revoke.
func heldAmong(ctx context.Context, c *identity.Caller, installation *access.Installation, subject postgres.Subject, named []string) ([]string, error) {
	held := installation.ToolsOf(subject)
	if len(named) == 0 {
		return held, nil
	}
	app, err := c.App(ctx, c.Mode, installation.App)
	if err != nil {
		return nil, err
	}
	var chosen, unknown []string
	for _, name := range named {
		if _, found := slices.BinarySearch(held, name); found {
			chosen = append(chosen, name)
		} else if app.Tools.Find(name) == nil {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		return nil, noTools(installation.App, installation.Version, unknown)
	}
	return chosen, nil
}

// stillLive finds the grants that keep the named tools, or with no names any, live for the subject's members.
func stillLive(tenant *access.Snapshot, app *access.App, subject postgres.Subject, named []string) []*icev1.StillLive {
	if app.Installation == nil {
		return nil
	}
	var live []*icev1.StillLive
	for tool, holder := range app.LiveAmong(tenant, subject) {
		if _, asked := slices.BinarySearch(named, tool); asked || len(named) == 0 {
			if live = append(live, &icev1.StillLive{Tool: tool, Subject: tenant.SubjectName(holder)}); len(live) == maxStillLive {
				break
			}
		}
	}
	slices.SortFunc(live, func(a, b *icev1.StillLive) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Subject, b.Subject))
	})
	return live
}
