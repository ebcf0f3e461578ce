package access

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

const barrierTimeout = 3 * time.Second

type revisions = map[string]postgres.Revision

// The barrier tells a request which revisions were current at some moment after it started.
// Requests share a query, but only one that has not been sent: a query already in flight may
// have read the database before a revoke that returned before this request began.
type barrier struct {
	query func(ctx context.Context, tenants []string) (revisions, error)
	wake  chan struct{}

	mu     sync.Mutex
	unsent *round
}

// A round is one query and those who wait for it.
type round struct {
	tenants map[string]struct{}
	done    chan struct{}
	answer  revisions
	err     error
}

func newBarrier(query func(context.Context, []string) (revisions, error)) *barrier {
	return &barrier{query: query, wake: make(chan struct{}, 1)}
}

// read gives the revisions of the tenant, if it exists, and of ice.
func (b *barrier) read(ctx context.Context, tenant string) (revisions, error) {
	r := b.join(tenant)
	select {
	case <-r.done:
		return r.answer, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (b *barrier) join(tenant string) *round {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unsent == nil {
		b.unsent = &round{tenants: map[string]struct{}{icev1.PlatformTenant: {}}, done: make(chan struct{})}
		b.wake <- struct{}{}
	}
	b.unsent.tenants[tenant] = struct{}{}
	return b.unsent
}

// run sends the rounds, one at a time, until ctx ends.
func (b *barrier) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.wake:
			// Requests that are about to arrive get to share this round.
			runtime.Gosched()
			b.send(ctx, b.seal())
		}
	}
}

func (b *barrier) seal() *round {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.unsent
	b.unsent = nil
	return r
}

func (b *barrier) send(ctx context.Context, r *round) {
	ctx, cancel := context.WithTimeout(ctx, barrierTimeout)
	defer cancel()
	r.answer, r.err = b.query(ctx, slices.Collect(maps.Keys(r.tenants)))
	close(r.done)
}
