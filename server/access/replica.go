package access

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"github.com/ice-develop/ice/internal/batch"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/live"
	"github.com/ice-develop/ice/storage/postgres"
)

const (
	maxSnapshotBytes = 240 << 20
	// At about 100 bytes each.
	maxCachedTools = 500_000
	// Reading a tenant anew now and then sheds the keys that were swept.
	snapshotLifetime = 12 * time.Hour
)

// A Replica is one server's memory of the registry.
type Replica struct {
	db        *postgres.DB
	now       func() time.Time
	barrier   *barrier
	snapshots *otter.Cache[string, *Snapshot]
	loads     singleflight.Group
	// tools is by candidate ID, which fixes the content.
	tools *otter.Cache[string, live.Tools]
	// readOnly has the names of the read-only ones among them, once a read-only key has asked.
	readOnly   *otter.Cache[string, map[string]bool]
	candidates *otter.Cache[string, postgres.StoredCandidate]
	// newestIDs serves an app's owner, and newestQueries serves ice.
	newestIDs     *otter.Cache[appAt, string]
	newestQueries batch.Queue[icev1.Mode, []string, map[string]string]
	// ticks orders this process's reads and requests, without a clock.
	ticks atomic.Uint64

	edits batch.Queue[string, *waitingEdit, struct{}]
	// committing has, by tenant, the snapshot that a commit in flight would leave.
	committing sync.Map
	quota      int
}

// NewReplica starts empty, and loads each tenant at its first request. Now tells what has expired.
func NewReplica(db *postgres.DB, now func() time.Time) *Replica {
	r := &Replica{
		db: db, now: now, barrier: newBarrier(db.Revisions), quota: tenantQuota,
		candidates: newCandidateCache(), newestIDs: newNewestCache(), readOnly: newReadOnlyCache(),
	}
	r.edits.Run, r.newestQueries.Run = r.commitAll, r.queryNewest
	r.snapshots = otter.Must(&otter.Options[string, *Snapshot]{
		MaximumWeight: maxSnapshotBytes,
		// No tenant is too large to stay, or each of its requests would load it.
		Weigher: func(_ string, s *Snapshot) uint32 {
			return uint32(min(s.size(), maxSnapshotBytes/4))
		},
		ExpiryCalculator: otter.ExpiryCreating[string, *Snapshot](snapshotLifetime),
	})
	r.tools = otter.Must(&otter.Options[string, live.Tools]{
		MaximumWeight: maxCachedTools,
		Weigher:       func(_ string, tools live.Tools) uint32 { return uint32(2 + len(tools)) },
	})
	return r
}

// Close stops the replica, which must have no request in flight.
func (r *Replica) Close() {
	r.snapshots.StopAllGoroutines()
	r.candidates.StopAllGoroutines()
	r.newestIDs.StopAllGoroutines()
}

// Tenants counts the snapshots in memory.
func (r *Replica) Tenants() int { return r.snapshots.EstimatedSize() }

// Ping reports whether the barrier gets an answer.
func (r *Replica) Ping(ctx context.Context) error {
	_, err := r.barrier.read(ctx, icev1.PlatformTenant)
	return err
}

// View returns the tenant and ice as they both were at one instant during the call, so with every change that was
// committed before it, on any replica. It fails with postgres.ErrNoTenant, or if the database does not answer.
func (r *Replica) View(ctx context.Context, tenant string) (*View, error) {
	started := r.ticks.Load()
	own, platform := r.cached(tenant), r.cached(icev1.PlatformTenant)
	current, err := r.barrier.read(ctx, tenant)
	if err != nil {
		return nil, err
	}
	if _, exists := current[tenant]; !exists {
		return nil, postgres.ErrNoTenant
	}
	db := r.db.As(tenant)
	view := &View{
		replica: r, DB: db, candidates: db, Now: r.instant(),
		Tenant: r.nearest(own, current[tenant]), platform: r.nearest(platform, current[icev1.PlatformTenant]),
	}
	// Ice catches up by itself first, so that all tenants share its load. A higher number alone
	// would prove nothing: the database may have been restored.
	if view.platform.revision != current[icev1.PlatformTenant] && view.platform.readAt <= started {
		if _, view.platform, err = r.loadAfter(ctx, icev1.PlatformTenant, started); err != nil {
			return nil, err
		}
	}
	switch {
	case tenant == icev1.PlatformTenant:
		view.Tenant = view.platform
	case view.Tenant.revision != current[tenant] || view.platform.revision != current[icev1.PlatformTenant]:
		// Snapshots of two instants could show a grant, and not the suspension that came before it.
		view.Tenant, view.platform, err = r.loadAfter(ctx, tenant, started)
	}
	return view, err
}

// Remembered returns the tenant and ice as this replica last saw them, or nil. It may be out of date, so nothing may rest on it
// until the database has confirmed both revisions.
func (r *Replica) Remembered(tenant string) *View {
	own, hasOwn := r.snapshots.GetIfPresent(tenant)
	platform, hasPlatform := r.snapshots.GetIfPresent(icev1.PlatformTenant)
	if !hasOwn || !hasPlatform {
		return nil
	}
	db := r.db.As(tenant)
	return &View{replica: r, DB: db, candidates: db, Now: r.instant(), Tenant: own, platform: platform}
}

// nearest returns the snapshot at the revision that the barrier read if this replica has it, and otherwise its newest.
// While it commits, that can be the one from before the query, or one whose commit the barrier was first to hear of.
func (r *Replica) nearest(earlier *Snapshot, wanted postgres.Revision) *Snapshot {
	if earlier.revision == wanted {
		return earlier
	}
	if committed, ok := r.committing.Load(earlier.Key); ok && committed.(*Snapshot).revision == wanted {
		return committed.(*Snapshot)
	}
	return r.cached(earlier.Key)
}

// instant is the time at the database's precision, so that it is stored and hashed alike.
func (r *Replica) instant() time.Time { return r.now().Truncate(time.Microsecond) }

func (r *Replica) cached(tenant string) *Snapshot {
	if s, ok := r.snapshots.GetIfPresent(tenant); ok {
		return s
	}
	return &Snapshot{Key: tenant}
}

func (r *Replica) keep(s *Snapshot) *Snapshot {
	r.snapshots.Compute(s.Key, func(kept *Snapshot, found bool) (*Snapshot, otter.ComputeOp) {
		if found && kept.readAt > s.readAt {
			return nil, otter.CancelOp
		}
		return s, otter.WriteOp
	})
	return s
}
