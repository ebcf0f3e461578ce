package access

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

const (
	// At about 400 bytes a row and 100 a tool, these come to 240 MB and 50 MB.
	maxSnapshotRows = 600_000
	maxCachedTools  = 500_000
	// Reading a tenant anew now and then sheds its expired sessions.
	snapshotLifetime = 12 * time.Hour
	loadTimeout      = 30 * time.Second
)

// A Replica is one server's memory of the registry.
type Replica struct {
	db        *postgres.DB
	now       func() time.Time
	barrier   *barrier
	snapshots *otter.Cache[string, *Snapshot]
	loads     singleflight.Group
	// tools is by candidate ID, which fixes the content.
	tools      *otter.Cache[string, Tools]
	candidates *otter.Cache[string, *icev1.Candidate]
	// ticks orders this process's reads and requests, without a clock.
	ticks atomic.Uint64

	stop    context.CancelFunc
	running sync.WaitGroup
}

// NewReplica starts empty, and loads each tenant at its first request. Now tells what has expired.
func NewReplica(db *postgres.DB, now func() time.Time) *Replica {
	ctx, stop := context.WithCancel(context.Background())
	r := &Replica{db: db, now: now, barrier: newBarrier(db.Revisions), candidates: newCandidateCache(), stop: stop}
	r.snapshots = otter.Must(&otter.Options[string, *Snapshot]{
		MaximumWeight: maxSnapshotRows,
		// No tenant is too large to stay, or each of its requests would load it.
		Weigher:          func(_ string, s *Snapshot) uint32 { return uint32(min(10+s.rows, maxSnapshotRows/4)) },
		ExpiryCalculator: otter.ExpiryCreating[string, *Snapshot](snapshotLifetime),
	})
	r.tools = otter.Must(&otter.Options[string, Tools]{
		MaximumWeight: maxCachedTools,
		Weigher:       func(_ string, tools Tools) uint32 { return uint32(2 + len(tools)) },
	})
	r.running.Go(func() { r.barrier.run(ctx) })
	return r
}

// Close stops the replica, which must have no request in flight.
func (r *Replica) Close() {
	r.stop()
	r.running.Wait()
	r.snapshots.StopAllGoroutines()
	r.candidates.StopAllGoroutines()
}

// Tenants counts the snapshots in memory.
func (r *Replica) Tenants() int { return r.snapshots.EstimatedSize() }

// Ping reports whether the barrier gets an answer.
func (r *Replica) Ping(ctx context.Context) error {
	_, err := r.barrier.read(ctx, icev1.PlatformTenant)
	return err
}

// View returns the tenant with every change that was committed before the call, on any replica.
// It fails with postgres.ErrNoTenant, or if the database does not answer.
func (r *Replica) View(ctx context.Context, tenant string) (*View, error) {
	started := r.ticks.Load()
	current, err := r.barrier.read(ctx, tenant)
	if err != nil {
		return nil, err
	}
	if _, exists := current[tenant]; !exists {
		return nil, postgres.ErrNoTenant
	}
	view := &View{replica: r, DB: r.db.As(tenant), Now: r.instant()}
	if view.Tenant, err = r.snapshot(ctx, tenant, current[tenant], started); err != nil {
		return nil, err
	}
	view.platform, err = r.snapshot(ctx, icev1.PlatformTenant, current[icev1.PlatformTenant], started)
	return view, err
}

// instant is the time at the database's precision, so that it is stored and hashed alike.
func (r *Replica) instant() time.Time { return r.now().Truncate(time.Microsecond) }

// snapshot returns one that is at the revision, or else was read after the request started.
// A higher number alone would prove nothing: the database may have been restored.
func (r *Replica) snapshot(ctx context.Context, tenant string, revision postgres.Revision, started uint64) (*Snapshot, error) {
	s := r.cached(tenant)
	for s.revision != revision && s.readAt <= started {
		loaded := r.loads.DoChan(tenant, func() (any, error) {
			// Others may wait for this load, so it outlives the request that began it.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
			defer cancel()
			return r.catchUp(ctx, r.db.As(tenant), r.cached(tenant))
		})
		select {
		case result := <-loaded:
			if result.Err != nil {
				return nil, result.Err
			}
			s = result.Val.(*Snapshot)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s, nil
}

func (r *Replica) cached(tenant string) *Snapshot {
	if s, ok := r.snapshots.GetIfPresent(tenant); ok {
		return s
	}
	return &Snapshot{Key: tenant}
}

func (r *Replica) catchUp(ctx context.Context, scope *postgres.Scope, base *Snapshot) (*Snapshot, error) {
	readAt := r.ticks.Add(1)
	delta, err := scope.Delta(ctx, base.revision)
	if err != nil {
		return nil, err
	}
	if !delta.Continues {
		r.candidates.InvalidateAll()
		return r.catchUp(ctx, scope, &Snapshot{Key: base.Key})
	}
	return r.keep(base.apply(delta, readAt)), nil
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
