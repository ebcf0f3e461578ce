package postgres

import (
	"context"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Key is a row of keys: an API key, an agent key, a session or a link.
type Key struct {
	ID       string
	Kind     icev1.KeyKind
	MemberID string
	// ParentID is the key that minted this one, or opened this session.
	ParentID  string
	Hash      [32]byte
	Label     string
	Envs      []icev1.Env
	CreatedAt time.Time
	// ExpiresAt is zero for a key that does not expire.
	ExpiresAt time.Time
	// An agent key from OAuth may be for one app. Its secret works until RefreshBy, and was replaced Refreshes times.
	Alias     string
	Refreshes int32
	RefreshBy time.Time
	Ended     bool
}

const selectKeys = `
	SELECT id, kind, member_id, parent_id, hash, label, array_to_string(envs, ' '), created_at, expires_at,
		alias, refreshes, refresh_by, ended FROM keys`

func (k *Key) fields() []any {
	return []any{
		&k.ID, word(&k.Kind), &k.MemberID, &k.ParentID, digest(&k.Hash), &k.Label, words(&k.Envs),
		&k.CreatedAt, nullable(&k.ExpiresAt), &k.Alias, &k.Refreshes, nullable(&k.RefreshBy), &k.Ended,
	}
}

// AddKey stores a key or a session.
func (c *Change) AddKey(k *Key) {
	c.queue(`
		INSERT INTO keys (tenant, id, kind, member_id, parent_id, hash, label, envs, created_at, expires_at, alias, refresh_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		c.tenant, k.ID, icev1.Word(k.Kind), k.MemberID, k.ParentID, k.Hash[:], k.Label, icev1.Words(k.Envs),
		k.CreatedAt, nullable(&k.ExpiresAt), k.Alias, nullable(&k.RefreshBy))
}

// EndKeys revokes keys or sessions, and the sessions that they opened.
func (c *Change) EndKeys(ids []string) {
	c.queue(tailored+`UPDATE keys SET ended = true WHERE tenant = $1 AND id = ANY($2::text[]) AND NOT ended`, c.tenant, ids)
	c.queue(tailored+`UPDATE keys SET ended = true WHERE tenant = $1 AND parent_id = ANY($2::text[]) AND kind IN ('session', 'link') AND NOT ended`,
		c.tenant, ids)
}

// Keys finds the key with that ID, and the keys of that member with the sessions that no key opened, revoked or not. Either may be empty.
func (s *Scope) Keys(ctx context.Context, id, memberID string) ([]*Key, error) {
	return all(ctx, s, (*Key).fields,
		tailored+selectKeys+` WHERE tenant = $1 AND (id = $2 OR member_id = $3) AND (kind NOT IN ('session', 'link') OR parent_id = '') ORDER BY id`, s.tenant, id, memberID)
}

// KeysWithDescendants finds the given keys and all that were minted from them, revoked or not.
func (s *Scope) KeysWithDescendants(ctx context.Context, ids []string) ([]*Key, error) {
	return all(ctx, s, (*Key).fields, tailored+`
		WITH RECURSIVE family AS (
			SELECT unnest($2::text[])::word AS id
			UNION
			SELECT k.id FROM keys k JOIN family ON k.parent_id = family.id WHERE k.tenant = $1 AND k.kind NOT IN ('session', 'link'))`+
		selectKeys+` WHERE tenant = $1 AND id IN (SELECT id FROM family) ORDER BY id`, s.tenant, ids)
}

// ListKeys lists by ID the keys that are not revoked: one member's, or with "" everyone's.
func (s *Scope) ListKeys(ctx context.Context, memberID, after string, limit int) ([]*Key, error) {
	const page = ` WHERE tenant = $1 AND kind NOT IN ('session', 'link') AND NOT ended AND id > $2`
	if memberID == "" {
		return all(ctx, s, (*Key).fields, selectKeys+page+` ORDER BY id LIMIT $3`, s.tenant, after, limit)
	}
	return all(ctx, s, (*Key).fields, tailored+selectKeys+page+` AND member_id = $4 ORDER BY id LIMIT $3`, s.tenant, after, limit, memberID)
}

// KeyExists reports whether a key of any kind has that ID, ended or not.
func (s *Scope) KeyExists(ctx context.Context, id string) (bool, error) {
	return value[bool](ctx, s, `SELECT EXISTS (SELECT FROM keys WHERE tenant = $1 AND id = $2)`, s.tenant, id)
}

// RotateKey gives an agent key from OAuth its next secret.
func (c *Change) RotateKey(k *Key) {
	c.queue(`UPDATE keys SET hash = $3, refreshes = $4, refresh_by = $5 WHERE tenant = $1 AND id = $2`, c.tenant, k.ID, k.Hash[:], k.Refreshes, k.RefreshBy)
}
