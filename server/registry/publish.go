package registry

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

const (
	maxNotes    = 4000
	maxReason   = 1000
	maxAudience = 10_000
)

func (Versions) Publish(ctx context.Context, req *icev1.PublishRequest) (*icev1.PublishResponse, error) {
	c := identity.From(ctx)
	if len(req.CandidateId) != len(idScheme)+2*sha256.Size {
		return nil, refusal.BadRequest.Errorf("candidate_id must be a whole ID: %s and 64 hex digits", idScheme)
	}
	if err := names.CheckText("text of the notes", req.Notes, maxNotes); err != nil {
		return nil, err
	}
	candidate, err := findCandidate(ctx, c, req.CandidateId)
	if err != nil {
		return nil, err
	}
	audience, err := askedAudience(ctx, c, candidate.Manifest, req.Audience)
	if err != nil {
		return nil, err
	}

	resp := &icev1.PublishResponse{}
	var version *postgres.Version
	err = c.Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		current, next, err := nextVersion(c, candidate, audience, req.ToPrevious)
		if err != nil {
			return nil, err
		}
		version, resp.Created = next, current == nil
		resp.Widened = current != nil && !slices.Equal(current.Audience, next.Audience)
		if current != nil && req.Notes == "" && !resp.Widened {
			return nil, nil
		}
		change.PutVersion(next, req.Notes, c.Now)
		return c.Event("version.publish", names.Version(next.App, next.Number),
			"candidate", candidate.Id, "audience", strings.Join(next.Audience, ",")), nil
	})
	if err != nil {
		return nil, err
	}
	resp.Version, err = describeVersion(ctx, c, version.App, version.Number)
	return resp, err
}

// askedAudience checks a request's audience, and adds the owner.
func askedAudience(ctx context.Context, c *identity.Caller, m *icev1.Manifest, asked *icev1.Audience) ([]string, error) {
	owner, _ := names.SplitApp(m.App)
	others := slices.DeleteFunc(slices.Clone(asked.GetTenants()), func(tenant string) bool { return tenant == owner })
	switch {
	case len(others) == 0 && !asked.GetAll():
		return []string{owner}, nil
	case m.Mode == icev1.Mode_MODE_DEVELOPMENT:
		return nil, refusal.BadRequest.Errorf("a development version never leaves its owner, %s: publish it without an audience", owner)
	case len(others) > maxAudience:
		return nil, refusal.BadRequest.Errorf("name at most %d tenants at a time, or publish to all", maxAudience)
	case slices.Contains(others, icev1.PlatformTenant):
		return nil, refusal.BadRequest.Errorf("tenant ice installs nothing: leave it out of the audience")
	}
	for _, tenant := range others {
		if err := names.CheckKey("tenant", tenant); err != nil {
			return nil, err
		}
	}
	missing, err := c.DB.MissingTenants(ctx, others)
	if len(missing) > 0 {
		return nil, refusal.NotFound.Errorf("there is no tenant %s: see `ice tenant list`", names.Some(missing))
	}
	if asked.GetAll() {
		others = append(others, postgres.Everyone)
	}
	return append(others, owner), err
}

// nextVersion returns the version that publishes the candidate now, if any, and what publishing would leave.
func nextVersion(c *identity.Caller, candidate *icev1.Candidate, audience []string, toPrevious bool) (current, next *postgres.Version, err error) {
	app := candidate.Manifest.App
	next = &postgres.Version{Mode: c.Mode, App: app, Number: 1, CandidateID: candidate.Id}
	if newest := c.Newest(c.Mode, app, func(*postgres.Version) bool { return true }); newest != nil {
		next.Number = newest.Number + 1
	}
	current = c.Newest(c.Mode, app, func(v *postgres.Version) bool { return v.CandidateID == candidate.Id && !v.Withdrawn })
	if current != nil {
		next.Number, audience = current.Number, append(audience, current.Audience...)
	}
	if toPrevious {
		// A withdrawn version is passed over, as its audience may be what was wrong with it.
		previous := c.Newest(c.Mode, app, func(v *postgres.Version) bool { return v.Number < next.Number && !v.Withdrawn })
		if previous == nil {
			return nil, nil, refusal.BadRequest.Errorf("%s has no earlier version that is not withdrawn: name the audience with --to or --to-all", app)
		}
		audience = append(audience, previous.Audience...)
	}
	next.Audience = distinct(audience)
	return current, next, nil
}

func (Versions) Withdraw(ctx context.Context, req *icev1.WithdrawRequest) (*icev1.WithdrawResponse, error) {
	c := identity.From(ctx)
	if err := checkReason(req.Reason); err != nil {
		return nil, err
	}
	err := c.Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		version, err := findVersion(c, req.App, req.Version)
		if err != nil || version.Withdrawn {
			return nil, err
		}
		change.WithdrawVersion(version, req.Reason, c.Now)
		return c.Event("version.withdraw", names.Version(req.App, req.Version), "candidate", version.CandidateID, "reason", req.Reason), nil
	})
	if err != nil {
		return nil, err
	}
	version, err := describeVersion(ctx, c, req.App, req.Version)
	return &icev1.WithdrawResponse{Version: version}, err
}

func checkReason(reason string) error {
	if strings.TrimSpace(reason) == "" {
		return refusal.BadRequest.Errorf("give a reason with --reason: those who installed the app will read it")
	}
	return names.CheckText("reason", reason, maxReason)
}

// distinct returns the values sorted, each once.
func distinct(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
