package registry

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

func (Grants) GrantAgain(ctx context.Context, req *icev1.GrantAgainRequest) (*icev1.GrantAgainResponse, error) {
	resp := &icev1.GrantAgainResponse{}
	return resp, identity.From(ctx).Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		resp.Reset() // an edit may run twice
		app, groups, err := waitingFor(ctx, c, req)
		if err != nil {
			return nil, err
		}
		held := map[int32]bool{}
		for _, group := range groups {
			maps.Copy(held, group.Versions)
		}
		resp.Holders, resp.InstalledVersion, resp.HeldVersions = describeHolders(c, groups), app.Installation.Version, slices.Sorted(maps.Keys(held))
		slices.Reverse(resp.HeldVersions)
		if req.DryRun || len(groups) == 0 {
			return nil, nil
		}
		resp.Grant = change.Revision.Number + 1
		details := []string{"candidate", app.Version.CandidateID}
		for i, group := range groups {
			change.Approve(app.Version, group.Subjects, group.Tools, c.Member.Name, group.Expiry)
			n := "." + strconv.Itoa(i+1)
			details = append(details, "subjects"+n, strings.Join(subjectNames(c, group), ","),
				"tools"+n, strings.Join(group.Tools.Names(), ","), "expires"+n, identity.ExpiryText(group.Expiry))
		}
		return c.Event("tools.grant_again", names.Version(req.App, req.Version), details...), nil
	})
}

// waitingFor finds who would wait for a grant of the request's tools if its version were installed.
func waitingFor(ctx context.Context, c *identity.Caller, req *icev1.GrantAgainRequest) (*access.App, []*access.Holders, error) {
	version, err := usableVersion(c, req.App, req.Version)
	if err != nil {
		return nil, nil, err
	}
	installation, err := findInstallation(c, req.App)
	if err != nil {
		return nil, nil, err
	}
	app, err := c.AppAt(ctx, installation, req.Version)
	if err != nil {
		return nil, nil, err
	}
	if app.Tools, err = chooseTools(ctx, c, version, req.Tools); err != nil || req.Subject == "" {
		return app, app.Waiting(), err
	}
	subject, _, err := findSubject(c, req.Subject)
	var groups []*access.Holders
	for _, group := range app.Waiting() {
		if slices.Contains(group.Subjects, subject) {
			group.Subjects = []postgres.Subject{subject}
			groups = append(groups, group)
		}
	}
	return app, groups, err
}
