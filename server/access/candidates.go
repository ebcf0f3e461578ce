package access

import (
	"context"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/live"
	"github.com/ice-develop/ice/storage/postgres"
)

const (
	// At about 700 bytes each.
	maxCachedCandidates = 20_000
	// Rows never change, but a restore can take one away.
	candidateLifetime = 5 * time.Minute
)

func newCandidateCache() *otter.Cache[string, postgres.StoredCandidate] {
	return otter.Must(&otter.Options[string, postgres.StoredCandidate]{
		MaximumSize: maxCachedCandidates, ExpiryCalculator: otter.ExpiryWriting[string, postgres.StoredCandidate](candidateLifetime),
	})
}

// Oversees reports whether the tenant is the app's owner or ice. Only they see its candidates and audiences.
func (v *View) Oversees(app string) bool {
	owner, _ := names.SplitApp(app)
	return v.Tenant.Key == owner || v.Tenant.Key == icev1.PlatformTenant
}

// Candidates returns copies of the stored form of those that are of the mode, and that the tenant oversees.
func (v *View) Candidates(ctx context.Context, mode icev1.Mode, ids ...string) ([]*icev1.Candidate, error) {
	rows, err := v.candidateRows(ctx, ids)
	described := make([]*icev1.Candidate, 0, len(rows))
	for _, row := range rows {
		if row.Candidate == nil || row.Manifest.Mode != mode || !v.Oversees(row.Manifest.App) {
			continue
		}
		c := &icev1.Candidate{
			Id: row.Id, Manifest: row.Manifest, ToolCount: row.ToolCount, CatalogSize: row.CatalogSize, SyncedBy: row.SyncedBy, SyncTime: row.SyncTime,
			GitCommit: row.GitCommit, HighFindings: row.HighFindings, NoteFindings: row.NoteFindings,
		}
		described = append(described, c)
	}
	return described, err
}

// Candidate returns the stored form of one that the tenant is known to see. It must not be changed.
func (v *View) Candidate(ctx context.Context, id string) (*icev1.Candidate, error) {
	rows, err := v.StoredCandidates(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

// StoredCandidates is Candidate for several, in one query.
func (v *View) StoredCandidates(ctx context.Context, ids []string) ([]*icev1.Candidate, error) {
	rows, err := v.candidateRows(ctx, ids)
	if err != nil {
		return nil, err
	}
	candidates := make([]*icev1.Candidate, len(rows))
	for i, row := range rows {
		if candidates[i] = row.Candidate; row.Candidate == nil {
			return nil, fmt.Errorf("candidate %s is gone", ids[i])
		}
	}
	return candidates, nil
}

// CountedByOtherRules reports whether another release's rules counted the findings of a candidate that the tenant is known to see.
func (v *View) CountedByOtherRules(ctx context.Context, candidateID string) (bool, error) {
	rows, err := v.candidateRows(ctx, []string{candidateID})
	return rows[0].OtherRules, err
}

// Manifest returns that of a candidate that the tenant is known to see. It must not be changed.
func (v *View) Manifest(ctx context.Context, candidateID string) (*icev1.Manifest, error) {
	candidate, err := v.Candidate(ctx, candidateID)
	return candidate.GetManifest(), err
}

// Tools returns the tools of a candidate that the tenant is known to see.
func (v *View) Tools(ctx context.Context, candidateID string) (live.Tools, error) {
	if tools, ok := v.replica.tools.GetIfPresent(candidateID); ok {
		return tools, nil
	}
	rows, err := v.candidates.Tools(ctx, candidateID)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("candidate %s is gone", candidateID)
	}
	tools := make(live.Tools, len(rows))
	for i, row := range rows {
		tools[i] = (*live.Tool)(row)
	}
	v.replica.tools.Set(candidateID, tools)
	return tools, nil
}

// Remembers reports whether this replica knows the candidate to be stored.
func (v *View) Remembers(candidateID string) bool {
	_, known := v.replica.candidates.GetIfPresent(candidateID)
	return known
}

// Remember spares the next reader of a new candidate a query. It must not be changed afterwards.
func (v *View) Remember(c *icev1.Candidate) {
	v.replica.candidates.Set(c.Id, postgres.StoredCandidate{Candidate: c})
}

// candidateRows has an empty one for each ID that it does not find. All tenants share the cache, so it does not say who may see a row.
func (v *View) candidateRows(ctx context.Context, ids []string) ([]postgres.StoredCandidate, error) {
	rows := make([]postgres.StoredCandidate, len(ids))
	var missing []string
	for i, id := range ids {
		if rows[i], _ = v.replica.candidates.GetIfPresent(id); rows[i].Candidate == nil {
			missing = append(missing, id)
		}
	}
	if missing == nil {
		return rows, nil
	}
	found, err := v.candidates.Candidates(ctx, missing)
	for i, id := range ids {
		if row, ok := found[id]; ok {
			rows[i] = row
			v.replica.candidates.Set(id, row)
		}
	}
	return rows, err
}
