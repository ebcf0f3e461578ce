package postgres

import (
	"context"
	"sync"
)

// turns queues each tenant's writers in this process. If they queued on the revision row
// instead, one busy tenant would hold every connection of the pool.
type turns struct {
	mu     sync.Mutex
	queues map[string]*turn
}

type turn struct {
	taken   chan struct{}
	waiting int
}

func (t *turns) wait(ctx context.Context, tenant string) (end func(), err error) {
	queue := t.join(tenant)
	select {
	case queue.taken <- struct{}{}:
		return func() { <-queue.taken; t.leave(tenant) }, nil
	case <-ctx.Done():
		t.leave(tenant)
		return nil, classify(ctx.Err())
	}
}

func (t *turns) join(tenant string) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[string]*turn{}
	}
	if t.queues[tenant] == nil {
		t.queues[tenant] = &turn{taken: make(chan struct{}, 1)}
	}
	t.queues[tenant].waiting++
	return t.queues[tenant]
}

func (t *turns) leave(tenant string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues[tenant].waiting--; t.queues[tenant].waiting == 0 {
		delete(t.queues, tenant)
	}
}
