package access

import "context"

// AfterBarrier runs a step between each answer of the barrier and the use of it.
func (r *Replica) AfterBarrier(step func()) {
	r.barrier.query = func(ctx context.Context, tenants []string) (revisions, error) {
		defer step()
		return r.db.Revisions(ctx, tenants)
	}
}
