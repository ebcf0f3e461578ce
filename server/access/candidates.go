package access

import (
	"context"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const (
	// At about 700 bytes each.
	maxCachedCandidates = 20_000
	// Rows never change, but a restore can take one away.
	candidateLifetime = 5 * time.Minute
)

func newCandidateCache() *otter.Cache[string, *icev1.Candidate] {
	return otter.Must(&otter.Options[string, *icev1.Candidate]{
		MaximumSize: maxCachedCandidates, ExpiryCalculator: otter.ExpiryWriting[string, *icev1.Candidate](candidateLifetime),
	})
}

// Candidates describes those of the IDs that are of the mode, and that the tenant owns or, as ice, oversees.
func (v *View) Candidates(ctx context.Context, mode icev1.Mode, ids ...string) ([]*icev1.Candidate, error) {
	rows, err := v.candidateRows(ctx, ids)
	described := make([]*icev1.Candidate, 0, len(rows))
	for _, row := range rows {
		owner, _ := names.SplitApp(row.GetManifest().GetApp())
		if row == nil || row.Manifest.Mode != mode || owner != v.Tenant.Key && v.Tenant.Key != icev1.PlatformTenant {
			continue
		}
		c := &icev1.Candidate{
			Id: row.Id, Manifest: row.Manifest, ToolCount: row.ToolCount, CatalogSize: row.CatalogSize, SyncedBy: row.SyncedBy, SyncTime: row.SyncTime,
			GitCommit: row.GitCommit, HighFindings: row.HighFindings, NoteFindings: row.NoteFindings, Version: v.Published(row.Id),
		}
		if purge := v.Purge(row.Manifest); purge != nil {
			c.PurgeReason = purge.Reason
		}
		described = append(described, c)
	}
	return described, err
}

// Manifest returns that of a candidate that the tenant is known to see. It must not be changed.
func (v *View) Manifest(ctx context.Context, candidateID string) (*icev1.Manifest, error) {
	rows, err := v.candidateRows(ctx, []string{candidateID})
	if err == nil && rows[0] == nil {
		err = fmt.Errorf("candidate %s is gone", candidateID)
	}
	return rows[0].GetManifest(), err
}

// Remember spares the next reader of a new candidate a query. It must not be changed afterwards.
func (v *View) Remember(c *icev1.Candidate) { v.replica.candidates.Set(c.Id, c) }

// candidateRows has nil for each ID that it does not find. All tenants share the cache, so it does not say who may see a row.
func (v *View) candidateRows(ctx context.Context, ids []string) ([]*icev1.Candidate, error) {
	rows := make([]*icev1.Candidate, len(ids))
	var missing []string
	for i, id := range ids {
		if rows[i], _ = v.replica.candidates.GetIfPresent(id); rows[i] == nil {
			missing = append(missing, id)
		}
	}
	if missing == nil {
		return rows, nil
	}
	found, err := v.DB.Candidates(ctx, missing)
	for i, id := range ids {
		if row := found[id]; row != nil {
			rows[i] = row
			v.Remember(row)
		}
	}
	return rows, err
}
