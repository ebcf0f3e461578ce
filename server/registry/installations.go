package registry

import (
	"cmp"
	"context"
	"slices"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

// Installations serves InstallationService.
type Installations struct {
	icev1.UnimplementedInstallationServiceServer
}

func (Installations) Install(ctx context.Context, req *icev1.InstallRequest) (*icev1.InstallResponse, error) {
	resp := &icev1.InstallResponse{}
	return resp, identity.From(ctx).Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		resp.Reset() // an edit may run twice
		version, err := usableVersion(c, req.App, req.Version)
		if err != nil {
			return nil, err
		}
		before := c.Tenant.Installation(c.Mode, req.App)
		row := &postgres.Installation{Mode: c.Mode, App: req.App, Version: req.Version}
		if row.Alias, err = chooseAlias(c, req, before); err != nil {
			return nil, err
		}
		resp.Installation = &icev1.Installation{App: row.App, Version: row.Version, Alias: row.Alias}
		previous := ""
		if before != nil {
			resp.PreviousVersion, previous = before.Version, names.Version(req.App, before.Version)
			if resp.StoppedTools, err = stoppedTools(ctx, c, before, req.Version); err != nil || *before.Installation == *row {
				return nil, err
			}
		}
		if req.DryRun {
			return nil, nil
		}
		if len(resp.StoppedTools) > 0 && !req.AcceptStoppedTools {
			return nil, wouldStop(req, resp.StoppedTools)
		}
		change.PutInstallation(row)
		return c.Event("app.install", names.Version(req.App, req.Version),
			"candidate", version.CandidateID, "alias", row.Alias, "previous", previous), nil
	})
}

func chooseAlias(c *identity.Caller, req *icev1.InstallRequest, before *access.Installation) (string, error) {
	_, alias := names.SplitApp(req.App)
	if before != nil {
		alias = before.Alias
	}
	alias = cmp.Or(req.Alias, alias)
	if other := c.Tenant.Aliased(c.Mode, alias); other != nil && other.App != req.App {
		return "", refusal.NameTaken.Errorf("the alias %s is taken by %s: choose another with --as", alias, other.App)
	}
	return alias, names.CheckKey("alias", alias)
}

// stoppedTools asks the live function what moving the pin would take from whom.
func stoppedTools(ctx context.Context, c *identity.Caller, installation *access.Installation, to int32) ([]*icev1.StoppedTool, error) {
	before, err := c.AppAt(ctx, installation, installation.Version)
	if err != nil {
		return nil, err
	}
	after, err := c.AppAt(ctx, installation, to)
	if err != nil {
		return nil, err
	}
	return before.Stops(after, c.Tenant), nil
}

func wouldStop(req *icev1.InstallRequest, stopped []*icev1.StoppedTool) error {
	tools := make([]string, len(stopped))
	for i, stop := range stopped {
		tools[i] = stop.Tool
	}
	return refusal.ToolsWouldStop.Errorf("installing %s would stop live tools (%s): grant that version first, or accept this with --yes",
		names.Version(req.App, req.Version), names.Some(slices.Compact(tools)))
}

func (Installations) Uninstall(ctx context.Context, req *icev1.UninstallRequest) (*icev1.UninstallResponse, error) {
	return &icev1.UninstallResponse{}, identity.From(ctx).Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		installation, err := findInstallation(c, req.App)
		if err != nil {
			return nil, err
		}
		change.EndInstallation(installation.Installation)
		return c.Event("app.uninstall", names.Version(req.App, installation.Version)), nil
	})
}

func findInstallation(c *identity.Caller, app string) (*access.Installation, error) {
	if err := names.CheckApp(app); err != nil {
		return nil, err
	}
	if installation := c.Tenant.Installation(c.Mode, app); installation != nil {
		return installation, nil
	}
	return nil, refusal.NotInstalled.Errorf("%s is not installed in %s for %s: see `ice app list` and `ice install`",
		app, c.Tenant.Key, icev1.Word(c.Mode))
}

// describeInstallation returns nil for an app that is not installed.
func describeInstallation(c *identity.Caller, app string) *icev1.Installation {
	installation := c.Tenant.Installation(c.Mode, app)
	if installation == nil {
		return nil
	}
	version := c.Version(c.Mode, app, installation.Version)
	return &icev1.Installation{
		App: app, Version: installation.Version, Alias: installation.Alias, Withdrawn: version != nil && version.Withdrawn,
	}
}
