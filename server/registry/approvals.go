package registry

import (
	"context"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/server/paging"
	"github.com/ice-develop/ice/storage/postgres"
)

// overseers may ask what others can do.
var overseers = []icev1.Permission{icev1.Permission_PERMISSION_INSTALLER, icev1.Permission_PERMISSION_ADMIN}

func (Grants) ListGrants(ctx context.Context, req *icev1.ListGrantsRequest) (*icev1.ListGrantsResponse, error) {
	c := identity.From(ctx)
	if err := checkAppFilter(req.App); err != nil {
		return nil, err
	}
	page, err := identity.PageOf[postgres.ApprovalKey](c, req)
	if err != nil {
		return nil, err
	}
	subjects := c.Member.Subjects
	if c.Holds(overseers...) {
		subjects = nil
	}
	rows, err := c.DB.ListApprovals(ctx, c.Mode, req.App, subjects, page.After, page.Limit)
	if err != nil {
		return nil, err
	}
	approvals := make([]*icev1.Approval, len(rows))
	var app *access.App
	for i, row := range rows {
		if app == nil || app.Name != row.App {
			if app, err = c.App(ctx, c.Mode, row.App); err != nil {
				return nil, err
			}
		}
		approvals[i] = describeApproval(c, app, row)
	}
	resp := &icev1.ListGrantsResponse{}
	resp.Approvals, resp.NextPageToken = paging.Cut(page, approvals, func(i int) postgres.ApprovalKey { return rows[i].ApprovalKey })
	return resp, nil
}

func describeApproval(c *identity.Caller, app *access.App, row *postgres.Approval) *icev1.Approval {
	state := icev1.ApprovalState_APPROVAL_STATE_DORMANT
	if identity.Expired(row.ExpiresAt, c.Now) {
		state = icev1.ApprovalState_APPROVAL_STATE_EXPIRED
	} else if tool := app.Tools.Find(row.Tool); tool != nil && tool.Consent == row.Consent && !app.Version.Withdrawn {
		state = icev1.ApprovalState_APPROVAL_STATE_ACTIVE
	}
	return &icev1.Approval{
		App: row.App, Subject: c.Tenant.SubjectName(row.Subject), Tool: row.Tool, ConsentDigest: row.Consent.String(),
		Version: row.Version, Grant: row.GrantEvent, GrantedBy: row.GrantedBy, ExpireTime: identity.ExpireTime(row.ExpiresAt), State: state,
	}
}
