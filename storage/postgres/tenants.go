package postgres

import (
	"context"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Found is Lock for a tenant that the change itself makes. It fails with ErrConflict if the key is taken.
func (c *Change) Found(ctx context.Context, now time.Time) error {
	c.restart(ctx)
	return c.insertTenant(ctx, now)
}

// AddTenant makes another tenant in the same transaction, and lets fill write as that tenant.
// It fails with ErrConflict if the key is taken.
func (c *Change) AddTenant(ctx context.Context, tenant string, now time.Time, fill func(*Change)) error {
	if c.pending != nil {
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	other := &Change{Scope: &Scope{db: c.db, tenant: tenant, conn: c.conn}}
	other.bind()
	if err := other.insertTenant(ctx, now); err != nil {
		return err
	}
	fill(other)
	if err := other.flush(ctx); err != nil {
		return err
	}
	c.bind()
	return c.lock(ctx)
}

func (c *Change) insertTenant(ctx context.Context, now time.Time) error {
	c.queue(`INSERT INTO tenants (tenant, created_at) VALUES ($1, $2)`, c.tenant, now)
	c.queue(`INSERT INTO revisions (tenant) VALUES ($1)`, c.tenant)
	return c.lock(ctx)
}

// ListTenants lists tenants by key.
func (s *Scope) ListTenants(ctx context.Context, after string, limit int) ([]*icev1.Tenant, error) {
	return all(ctx, s, func(t *icev1.Tenant) []any { return []any{&t.Key, stamp(&t.CreateTime)} },
		`SELECT tenant, created_at FROM tenants WHERE tenant > $1 ORDER BY tenant LIMIT $2`, after, limit)
}

// MissingTenants returns those of the keys that name no tenant in sight.
func (s *Scope) MissingTenants(ctx context.Context, keys []string) ([]string, error) {
	return value[[]string](ctx, s,
		`SELECT array(SELECT k FROM unnest($1::text[]) k WHERE NOT EXISTS (SELECT FROM tenants WHERE tenant = k))`, keys)
}
