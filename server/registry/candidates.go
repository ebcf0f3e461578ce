// Package registry serves the four steps (sync, publish, install, grant) and the reads around them.
package registry

import (
	"context"
	"crypto/sha256"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/catalogs"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/server/paging"
	"github.com/ice-develop/ice/storage/postgres"
)

const idScheme = "sha256:"

// Candidates serves CandidateService.
type Candidates struct {
	icev1.UnimplementedCandidateServiceServer
	Catalogs *catalogs.Store
}

func (Candidates) GetCandidate(ctx context.Context, req *icev1.GetCandidateRequest) (*icev1.GetCandidateResponse, error) {
	candidate, err := findCandidate(ctx, identity.From(ctx), req.Id)
	return &icev1.GetCandidateResponse{Candidate: candidate}, err
}

func (Candidates) ListCandidates(ctx context.Context, req *icev1.ListCandidatesRequest) (*icev1.ListCandidatesResponse, error) {
	c := identity.From(ctx)
	if err := checkAppFilter(req.App); err != nil {
		return nil, err
	}
	page, err := identity.PageOf[postgres.Moment](c, req)
	if err != nil {
		return nil, err
	}
	ids, err := c.DB.ListCandidates(ctx, c.Mode, req.App, req.Queued, page.After, page.Limit)
	if err != nil {
		return nil, err
	}
	found, err := c.Candidates(ctx, c.Mode, ids...)
	resp := &icev1.ListCandidatesResponse{}
	resp.Candidates, resp.NextPageToken = paging.Cut(page, found, func(i int) postgres.Moment {
		return postgres.Moment{At: found[i].SyncTime.AsTime(), ID: found[i].Id}
	})
	return resp, err
}

func (s Candidates) ListCandidateTools(ctx context.Context, req *icev1.ListCandidateToolsRequest) (*icev1.ListCandidateToolsResponse, error) {
	c := identity.From(ctx)
	candidate, err := findCandidate(ctx, c, req.Id)
	if err != nil {
		return nil, err
	}
	tools, next, err := listTools(ctx, c, s.Catalogs, candidate.Id, candidate.Manifest, req)
	return &icev1.ListCandidateToolsResponse{Tools: tools, NextPageToken: next}, err
}

// findCandidate resolves an ID, a unique prefix of one, a version or an app, among the candidates that the caller may see.
func findCandidate(ctx context.Context, c *identity.Caller, id string) (*icev1.Candidate, error) {
	if strings.Contains(id, "/") {
		version, err := ownVersion(c, id)
		if err != nil {
			return nil, err
		}
		id = version.CandidateID
	}
	digits := strings.TrimPrefix(strings.ToLower(id), idScheme)
	if len(digits) < 4 || len(digits) > 2*sha256.Size || strings.Trim(digits, "0123456789abcdef") != "" {
		return nil, refusal.BadRequest.Errorf("%.80q is not a candidate ID: give at least 4 of its hex digits, from `ice candidate list`", id)
	}
	ids := []string{idScheme + digits}
	if len(digits) < 2*sha256.Size {
		var err error
		if ids, err = c.DB.CandidatesByPrefix(ctx, c.Mode, ids[0]); err != nil {
			return nil, err
		}
	}
	found, err := c.Candidates(ctx, c.Mode, ids...)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, refusal.NotFound.Errorf("there is no %s candidate %s: see `ice candidate list`, or login to another env",
			icev1.Word(c.Mode), id)
	case len(found) > 1:
		return nil, refusal.BadRequest.Errorf("several candidates start with %s: give more of the ID", id)
	}
	return found[0], nil
}

// wholeCandidate is findCandidate for a change, which takes no loose reference.
func wholeCandidate(ctx context.Context, c *identity.Caller, id string) (*icev1.Candidate, error) {
	if len(id) != len(idScheme)+2*sha256.Size || !strings.HasPrefix(id, idScheme) || strings.Contains(id, "/") {
		return nil, refusal.BadRequest.Errorf("candidate_id must be a whole ID: %s and 64 hex digits", idScheme)
	}
	return findCandidate(ctx, c, id)
}

// ownVersion finds "OWNER/APP@N", or the newest of "OWNER/APP", if the caller may read its candidate.
func ownVersion(c *identity.Caller, text string) (*postgres.Version, error) {
	app, number, numbered := names.SplitVersion(text)
	if !numbered {
		app = text
	}
	if err := names.CheckApp(app); err != nil {
		return nil, err
	}
	version := c.Version(c.Mode, app, number)
	if !numbered {
		version = c.OnOffer(c.Mode, app)
	}
	if owner, _ := names.SplitApp(app); version == nil || owner != c.Tenant.Key && c.Tenant.Key != icev1.PlatformTenant {
		return nil, refusal.NotFound.Errorf("%s names no published %s candidate that you may read: see `ice candidate list`", text, icev1.Word(c.Mode))
	}
	return version, nil
}

// checkAppFilter allows the empty name, which means every app.
func checkAppFilter(app string) error {
	if app == "" {
		return nil
	}
	return names.CheckApp(app)
}
