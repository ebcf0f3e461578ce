package postgres

import (
	"context"
	"errors"

	"github.com/ice-develop/ice/internal/audit"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// ErrNoTenant means that a change named a tenant that does not exist.
var ErrNoTenant = errors.New("no such tenant")

// A Change is a transaction that holds its tenant's revision lock. Its writes wait in the
// batch, so their errors surface at the next read or at Commit.
type Change struct {
	*Scope
	// Revision is the tenant's, which each recorded event advances.
	Revision Revision
	endTurn  func()
}

// Begin waits for the tenant's revision lock. The caller must Close the change.
func (db *DB) Begin(ctx context.Context, tenant string) (*Change, error) {
	c, err := db.connect(ctx, tenant)
	if err != nil {
		return nil, err
	}
	if err := c.lock(ctx); err != nil {
		c.Close(ctx)
		return nil, err
	}
	return c, nil
}

func (db *DB) connect(ctx context.Context, tenant string) (*Change, error) {
	endTurn, err := db.writers.wait(ctx, tenant)
	if err != nil {
		return nil, err
	}
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		endTurn()
		return nil, classify(err)
	}
	c := &Change{Scope: &Scope{db: db, tenant: tenant, conn: conn}, endTurn: endTurn}
	c.begin(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	return c, nil
}

func (c *Change) lock(ctx context.Context) error {
	// The timeout frees the lock if this process stalls while it holds it.
	revision, err := first(ctx, c.Scope, func(r *Revision) []any { return []any{&r.Number, &r.Head, nil, nil} }, `
		WITH locked AS (SELECT number, head FROM revisions WHERE tenant = $1 FOR NO KEY UPDATE)
		SELECT number, head, set_config('ice.revision', (number + 1)::text, true),
		       set_config('idle_in_transaction_session_timeout', '10s', true)
		FROM locked`, c.tenant)
	if err != nil {
		return err
	}
	if revision == nil {
		return ErrNoTenant
	}
	c.Revision = *revision
	return nil
}

// Record chains the event to the tenant's log, and so advances the revision.
func (c *Change) Record(e *icev1.AuditEvent) {
	e.Tenant, e.Number, e.PreviousHash = c.tenant, c.Revision.Number+1, c.Revision.Head
	e.Hash = audit.Hash(e)
	c.Revision = Revision{Number: e.Number, Head: e.Hash}
	c.insertEvent(e)
	c.queue(`UPDATE revisions SET number = $2, head = $3 WHERE tenant = $1`, c.tenant, e.Number, e.Hash)
}

// Commit makes the change durable, and returns what it left different from the given revision.
// A caller who goes away does not interrupt it, as that would leave the outcome unknown.
func (c *Change) Commit(ctx context.Context, since Revision) (*Delta, error) {
	return c.queueDelta(since), c.Confirm(ctx)
}

// Confirm commits a change that found nothing to do. Its lock was a write, so this waits for the synchronous standby:
// what it found may be an earlier attempt that gave up waiting, and that a failover would still lose.
func (c *Change) Confirm(ctx context.Context) error {
	c.queue(`COMMIT`)
	return c.flush(context.WithoutCancel(ctx))
}

// Close rolls back whatever was not committed.
func (c *Change) Close(ctx context.Context) {
	const idle = 'I'
	if c.conn.Conn().PgConn().TxStatus() != idle {
		// If this fails, the pool closes the connection, which rolls back too.
		_, _ = c.conn.Exec(ctx, `ROLLBACK`)
	}
	c.conn.Release()
	c.endTurn()
}
