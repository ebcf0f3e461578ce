package registry

import (
	"context"
	"strings"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/catalogs"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

// PurgeCandidate commits the tombstone and then deletes the blob. A crash between them leaves a blob that no request can reach.
func (s Emergency) PurgeCandidate(ctx context.Context, req *icev1.PurgeCandidateRequest) (*icev1.PurgeCandidateResponse, error) {
	c := identity.From(ctx)
	if err := checkReason(req.Reason, !req.DryRun); err != nil {
		return nil, err
	}
	candidate, err := wholeCandidate(ctx, c, req.CandidateId)
	if err != nil {
		return nil, err
	}
	m := candidate.Manifest
	owner, _ := names.SplitApp(m.App)
	resp := &icev1.PurgeCandidateResponse{CatalogDigest: m.CatalogDigest}
	err = c.Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		if resp.Candidates, err = sharingCatalog(ctx, c, owner, m.CatalogDigest); err != nil || req.DryRun || c.Purge(m) != nil {
			return nil, err
		}
		var withdrawn []string
		for _, shared := range resp.Candidates {
			if version := c.Version(shared.Manifest.Mode, shared.Manifest.App, shared.Version); version != nil {
				change.WithdrawVersion(version, req.Reason, c.Now)
				withdrawn = append(withdrawn, icev1.Word(version.Mode)+":"+names.Version(version.App, version.Number))
			}
		}
		change.AddPurge(&postgres.Purge{Owner: owner, Digest: m.CatalogDigest, Reason: req.Reason})
		return c.Event("candidate.purge", m.App,
			"candidate", candidate.Id, "catalog", m.CatalogDigest, "withdrawn", strings.Join(withdrawn, ","), "reason", req.Reason), nil
	})
	if err != nil || req.DryRun {
		return resp, err
	}
	s.Forget(c.View)
	return resp, s.Catalogs.Delete(context.WithoutCancel(ctx), m)
}

// sharingCatalog looks past the session's mode, since the blob is the same in all.
func sharingCatalog(ctx context.Context, c *identity.Caller, owner, digest string) (all []*icev1.Candidate, err error) {
	for _, env := range icev1.Values[icev1.Env]() {
		ids, err := c.DB.CandidatesWithCatalog(ctx, env.Mode(), owner, digest)
		if len(ids) > 0 {
			err = c.Covers([]icev1.Env{env})
		}
		if err != nil {
			return nil, err
		}
		found, err := c.Candidates(ctx, env.Mode(), ids...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func refusePurged(view *access.View, m *icev1.Manifest) error {
	if purge := view.Purge(m); purge != nil {
		return refusal.CatalogPurged.Errorf("this catalog of %s was purged (%s): a developer must sync a mended one", m.App, purge.Reason)
	}
	return nil
}

// readCatalog is the way to a catalog that the caller may see.
func readCatalog(ctx context.Context, c *identity.Caller, store *catalogs.Store, m *icev1.Manifest) (*catalog.Catalog, error) {
	if err := refusePurged(c.View, m); err != nil {
		return nil, err
	}
	return store.Get(ctx, m)
}
