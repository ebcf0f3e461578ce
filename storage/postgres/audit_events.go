package postgres

import (
	"context"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const eventColumns = `tenant, number, at, member_id, member, key_id, env, action, target, details, previous_hash, hash`

func eventFields(e *icev1.AuditEvent) []any {
	return []any{
		&e.Tenant, &e.Number, stamp(&e.Time), &e.MemberId, &e.Member, &e.KeyId, word(&e.Env),
		&e.Action, &e.Target, &e.Details, &e.PreviousHash, &e.Hash,
	}
}

func (c *Change) insertEvent(e *icev1.AuditEvent) {
	c.queue(`INSERT INTO audit_events (`+eventColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, coalesce($10::jsonb, '{}'), $11, $12)`,
		e.Tenant, e.Number, e.Time.AsTime(), e.MemberId, e.Member, e.KeyId, icev1.Word(e.Env),
		e.Action, e.Target, e.Details, e.PreviousHash, e.Hash)
}

// ListEvents lists the tenant's audit events past the given number, oldest first.
func (s *Scope) ListEvents(ctx context.Context, after int64, limit int) ([]*icev1.AuditEvent, error) {
	return all(ctx, s, eventFields,
		`SELECT `+eventColumns+` FROM audit_events WHERE tenant = $1 AND number > $2 ORDER BY number LIMIT $3`,
		s.tenant, after, limit)
}
