package registry

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/lookup"
	"github.com/ice-develop/ice/storage/postgres"
)

const (
	maxNotes    = 4000
	maxAudience = 10_000
)

func (s Versions) Publish(ctx context.Context, req *icev1.PublishRequest) (*icev1.PublishResponse, error) {
	c := auth.From(ctx)
	if err := names.CheckText("text of the notes", req.Notes, maxNotes); err != nil {
		return nil, err
	}
	candidate, err := wholeCandidate(ctx, c, req.CandidateId)
	if err != nil {
		return nil, err
	}
	audience, err := askedAudience(ctx, c, candidate.Manifest, req.Audience)
	if err != nil {
		return nil, err
	}

	if err := setStates(ctx, c, candidate); err != nil {
		return nil, err
	}
	// A publish that changes nothing can do without the count.
	high, countErr := s.highFindings(ctx, c, candidate)
	facts := func(c *auth.Caller) ([]string, error) { return publishFacts(c, candidate, req.ToPrevious), nil }
	options := auth.Options{DryRun: req.DryRun, Precondition: auth.AsShown(req.Precondition, facts)}
	published, err := auth.Apply(ctx, options, func(c *auth.Caller, change *postgres.Change) (p publication, err error) {
		p, err = planPublication(c, candidate, audience, req)
		if err := cmp.Or(lookup.RefusePurged(c.View, candidate.Manifest), refuseRejected(c, candidate), err); err != nil {
			return p, err
		}
		if p.before != nil && p.before.Notes == p.after.Notes && !p.widens() {
			return p, nil
		}
		accepted, err := acceptFindings(candidate.Id, high, req.AcceptFindings || req.DryRun)
		if err := cmp.Or(countErr, err); err != nil {
			return p, err
		}
		change.Versions = append(change.Versions, p.after)
		change.Event = c.Event("version.publish", names.Version(p.after.App, p.after.Number), "candidate", candidate.Id,
			"audience", strings.Join(p.after.Audience, ","), "accepted_findings", accepted, "superseded_by", candidate.SupersededBy)
		return p, nil
	})
	if err != nil {
		return nil, err
	}
	resp := &icev1.PublishResponse{
		Version: versionWith(c, published.after, candidate), Candidate: candidate, HighFindings: high,
		Created: published.before == nil, Widened: published.widens(),
	}
	if published.before != nil {
		resp.Earlier = versionWith(c, published.before, candidate)
	}
	if previous := previousOnOffer(c, published.after.App, published.after.Number); previous != nil {
		resp.PreviousVersion = previous.Number
	}
	if req.DryRun {
		resp.Precondition = auth.DigestOf(publishFacts(c, candidate, req.ToPrevious))
		resp.Impacts, err = upgradeImpacts(ctx, c, published.after)
	}
	return resp, err
}

// highFindings counts anew for a candidate of another release, whose rules may have overlooked some.
func (s Versions) highFindings(ctx context.Context, c *auth.Caller, candidate *icev1.Candidate) (int32, error) {
	if outdated, err := c.CountedByOtherRules(ctx, candidate.Id); err != nil || !outdated {
		return candidate.HighFindings, err
	}
	content, err := lookup.Catalog(ctx, c, s.Catalogs, candidate.Manifest)
	if err != nil {
		return candidate.HighFindings, err
	}
	profiles, err := profilesOf(ctx, c, candidate.Id, content)
	var count int32
	for _, profile := range profiles {
		if profile.Severity == icev1.Severity_SEVERITY_HIGH {
			high, _ := catalog.CountFindings(profile.Findings())
			count += high
		}
	}
	// During an upgrade, the other rules may be the newer.
	return max(candidate.HighFindings, count), err
}

// acceptFindings returns what the audit log should say of them.
func acceptFindings(candidateID string, high int32, accept bool) (string, error) {
	switch {
	case high == 0:
		return "", nil
	case accept:
		return strconv.Itoa(int(high)), nil
	}
	return "", refusal.HighFindings.Errorf("the candidate has %s: read them, and accept them if they are harmless", names.Count(high, "high finding")).
		AtTerminal(", with `ice candidate show " + names.ShortID(candidateID) + "` and --accept-findings")
}

func upgradeImpacts(ctx context.Context, c *auth.Caller, next *postgres.Version) ([]*icev1.UpgradeImpact, error) {
	groups, err := c.DB.Installers(ctx, c.Mode, next.App)
	if err != nil {
		return nil, err
	}
	var impacts []*icev1.UpgradeImpact
	for _, group := range groups {
		installed := c.Version(c.Mode, next.App, group.Version)
		if installed == nil || installed.Number == next.Number {
			continue
		}
		impact := &icev1.UpgradeImpact{Installers: group, LeftOut: slices.DeleteFunc(slices.Clone(group.Tenants), next.OfferedTo)}
		if impact.Counts, _, err = compareIndexes(ctx, c, installed.CandidateID, next.CandidateID); err != nil {
			return nil, err
		}
		impacts = append(impacts, impact)
	}
	return impacts, nil
}

// askedAudience checks a request's audience, and adds the owner.
func askedAudience(ctx context.Context, c *auth.Caller, m *icev1.Manifest, asked *icev1.Audience) ([]string, error) {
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
		return nil, refusal.NotFound.Errorf("there is no tenant %s", names.Some(missing)).AtTerminal(": see `ice tenant list`")
	}
	if asked.GetAll() {
		others = append(others, postgres.Everyone)
	}
	return append(others, owner), err
}

// distinct returns the values sorted, each once.
func distinct(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
