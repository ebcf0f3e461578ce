package access

import (
	"context"
	"errors"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

// An Edit queues a change's writes and returns its audit event, or nil if there is nothing to change. Its writes
// commit only if the view that it got is still current. If another replica was quicker, it runs a second time.
type Edit func(*View, *postgres.Change) (*icev1.AuditEvent, error)

// Change commits an edit with its event under the tenant's revision lock, and returns the view after it.
// It first assumes that this replica is up to date, so that the lock travels with the writes.
func (v *View) Change(ctx context.Context, edit Edit) (*View, error) {
	r := v.replica
	change, err := r.db.Begin(ctx, v.Tenant.Key)
	if err != nil {
		return nil, err
	}
	defer change.Close(ctx)

	base := r.cached(v.Tenant.Key)
	if base.readAt < v.Tenant.readAt || base.revision.Number < v.Tenant.revision.Number {
		base = v.Tenant
	}
	change.Assume(base.revision)
	after, err := v.commit(ctx, change, base, edit)
	if !errors.Is(err, postgres.ErrStale) {
		return after, err
	}
	if err := change.Lock(ctx); err != nil {
		return nil, err
	}
	if base, err = r.catchUp(ctx, change, base); err != nil {
		return nil, err
	}
	return v.commit(ctx, change, base, edit)
}

func (v *View) commit(ctx context.Context, change *postgres.Change, base *Snapshot, edit Edit) (*View, error) {
	event, err := edit(v.at(base, change.Scope), change)
	if err != nil {
		return nil, err
	}
	if event == nil {
		return v.at(base, v.DB), change.Confirm(ctx)
	}
	change.Record(event)
	readAt := v.replica.ticks.Add(1)
	delta, err := change.Commit(ctx, base.revision)
	if err != nil {
		return nil, err
	}
	return v.at(v.replica.keep(base.apply(delta, readAt)), v.DB), nil
}
