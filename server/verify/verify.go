// Package verify checks what is stored against itself, across all tenants. It needs the owner role, and changes nothing.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/hashchain"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/catalogstore"
	"github.com/ice-develop/ice/storage/postgres"
)

const pageSize, readers = 1000, 8

// A Report counts what was checked.
type Report struct {
	Candidates, Logs int
	Events           int64
	// Faults are sorted.
	Faults []string
}

type run struct {
	db    *postgres.DB
	store *catalogstore.Store
	mu    sync.Mutex
	Report
}

// All fails only if something could not be read. It is safe beside running replicas.
func All(ctx context.Context, db *postgres.DB, store *catalogstore.Store) (*Report, error) {
	r := &run{db: db, store: store}
	for _, mode := range icev1.Values[icev1.Mode]() {
		if err := r.candidates(ctx, mode); err != nil {
			return nil, err
		}
	}
	err := r.logs(ctx)
	slices.Sort(r.Faults)
	return &r.Report, err
}

func (r *run) fault(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
}

func (r *run) candidates(ctx context.Context, mode icev1.Mode) error {
	for after := (postgres.Moment{}); ; {
		scope := r.db.As(icev1.PlatformTenant)
		ids, err := scope.ListCandidates(ctx, mode, nil, after, pageSize)
		if err != nil || len(ids) == 0 {
			return err
		}
		page, err := scope.Candidates(ctx, ids)
		if err != nil || len(page) != len(ids) {
			return cmp.Or(err, errors.New("candidates vanished meanwhile, as in a restore: verify again"))
		}
		var group errgroup.Group
		group.SetLimit(readers)
		for _, id := range ids {
			c := page[id].Candidate
			group.Go(func() error {
				problem, err := r.candidate(ctx, c)
				if problem != "" {
					r.fault("candidate %s of %s: %s", c.Id, c.Manifest.App, problem)
				}
				return err
			})
			r.Candidates, after = r.Candidates+1, postgres.Moment{At: c.SyncTime.AsTime(), ID: c.Id}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
}

func (r *run) candidate(ctx context.Context, c *icev1.Candidate) (problem string, err error) {
	if catalog.CandidateID(c.Manifest) != c.Id {
		return "its manifest does not give its ID", nil
	}
	content, readErr := r.store.Read(ctx, c.Manifest)
	scope := r.db.As(icev1.PlatformTenant)
	owner, _ := names.SplitApp(c.Manifest.App)
	purged, err := scope.Purged(ctx, owner, c.Manifest.CatalogDigest)
	refused, _ := errors.AsType[*refusal.Error](readErr)
	switch {
	case err != nil:
		return "", err
	case readErr != nil && !refusal.CatalogDamaged.Is(readErr):
		return "", refused.Cause
	case purged && readErr == nil:
		return "it was purged, but its blob is there: purge it again", nil
	case purged:
		return "", nil
	case readErr != nil:
		return fmt.Sprintf("its blob is damaged (%v): restore it, or sync the same content again", refused.Cause), nil //nolint:nilerr // damage is a finding, and the check goes on
	}
	index, err := scope.Tools(ctx, c.Id)
	if err == nil && (len(index) != int(c.ToolCount) || !slices.EqualFunc(index, content.Tools, func(row *postgres.Tool, tool catalog.Tool) bool {
		return *row == postgres.Tool{Name: tool.Name, Role: tool.Role, Consent: tool.Consent(catalog.TargetOf(c.Manifest))}
	})) {
		return "the names, floors or consent digests in the database are not its blob's", nil
	}
	return "", err
}

func (r *run) logs(ctx context.Context) error {
	for after := ""; ; {
		page, err := r.db.As(icev1.PlatformTenant).ListTenants(ctx, after, pageSize)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, tenant := range page {
			if after = tenant.Key; err == nil {
				err = r.log(ctx, tenant.Key)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *run) log(ctx context.Context, tenant string) error {
	revisions, err := r.db.Revisions(ctx, []string{tenant})
	if err != nil {
		return err
	}
	chain := &hashchain.Chain{Tenant: tenant, Noted: []hashchain.Head{{Number: revisions[tenant].Number, Hash: revisions[tenant].Head}}}
	var fault error
	for after := int64(0); fault == nil && after < revisions[tenant].Number; {
		page, err := r.db.As(tenant).ListEvents(ctx, &icev1.ListAuditEventsRequest{After: after}, pageSize)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		for _, e := range page {
			fault, after = cmp.Or(fault, chain.Add(e)), e.Number
		}
	}
	if fault = cmp.Or(fault, chain.End()); fault != nil {
		r.fault("the audit log of %s: %v", tenant, fault)
	}
	r.Logs, r.Events = r.Logs+1, r.Events+chain.Head.Number
	return nil
}
