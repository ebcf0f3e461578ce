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
	ParentID string
	// MintedByID and MintedBy name the member who minted it, and so has seen its secret.
	MintedByID, MintedBy string
	Hash                 [32]byte
	Label                string
	Envs                 []icev1.Env
	CreatedAt            time.Time
	// ExpiresAt is zero for a key that does not expire.
	ExpiresAt time.Time
	// An agent key may be for the endpoint of one alias. App is the one that had the alias then, if any.
	Alias, App string
	Limits     KeyLimits
	// The secret of an agent key from OAuth works until RefreshBy, and was replaced Refreshes times.
	Refreshes int32
	RefreshBy time.Time
	Ended     bool
}

// KeyLimits narrow an agent key to some apps, if there are any, and to read-only tools.
type KeyLimits struct {
	Apps     []string
	ReadOnly bool
}

// Limited reports whether the limits take anything away.
func (l KeyLimits) Limited() bool { return len(l.Apps) > 0 || l.ReadOnly }

// IsSession reports whether it is a session, or a link that will open one.
func (k *Key) IsSession() bool {
	return k.Kind == icev1.KeyKind_KEY_KIND_SESSION || k.Kind == icev1.KeyKind_KEY_KIND_LINK
}

var keys = define(table[Key]{
	name: "keys",
	rows: func(r *Rows) *[]*Key { return &r.Keys },
	// Other keys are traced through ended API keys.
	live: "NOT ended OR kind = 'api'",
	key: []column[Key]{
		text("id", func(k *Key) *string { return &k.ID }),
	},
	fixed: []column[Key]{
		enum("kind", func(k *Key) *icev1.KeyKind { return &k.Kind }),
		text("member_id", func(k *Key) *string { return &k.MemberID }),
		text("parent_id", func(k *Key) *string { return &k.ParentID }),
		text("minted_by_id", func(k *Key) *string { return &k.MintedByID }),
		text("minted_by", func(k *Key) *string { return &k.MintedBy }),
		text("label", func(k *Key) *string { return &k.Label }),
		enums("envs", func(k *Key) *[]icev1.Env { return &k.Envs }),
		instant("created_at", func(k *Key) *time.Time { return &k.CreatedAt }),
		text("app", func(k *Key) *string { return &k.App }),
		text("alias", func(k *Key) *string { return &k.Alias }),
		nameList("only_apps", func(k *Key) *[]string { return &k.Limits.Apps }),
		flag("read_only", func(k *Key) *bool { return &k.Limits.ReadOnly }),
	},
	mutable: []column[Key]{
		newColumn("hash", "bytea", func(k *Key) []byte { return k.Hash[:] }, func(k *Key) any { return digest(&k.Hash) }),
		instant("expires_at", func(k *Key) *time.Time { return &k.ExpiresAt }),
		plain("refreshes", "integer", func(k *Key) *int32 { return &k.Refreshes }),
		instant("refresh_by", func(k *Key) *time.Time { return &k.RefreshBy }),
		flag("ended", func(k *Key) *bool { return &k.Ended }),
	},
})

// Key finds a key, or a session that no key opened, revoked or not. It returns nil if there is none.
func (s *Scope) Key(ctx context.Context, id string) (*Key, error) {
	return first(ctx, s, keys.fields,
		keys.selectSQL+` WHERE tenant = $1 AND id = $2 AND (kind NOT IN ('session', 'link') OR parent_id = '')`, s.tenant, id)
}

// ListKeys lists by ID the keys that are not revoked: one member's, or with "" everyone's.
func (s *Scope) ListKeys(ctx context.Context, memberID, after string, limit int) ([]*Key, error) {
	const listed = ` WHERE tenant = $1 AND kind IN ('api', 'agent') AND NOT ended`
	if memberID == "" {
		return all(ctx, s, keys.fields, keys.selectSQL+listed+` AND id COLLATE "POSIX" > $2 ORDER BY id COLLATE "POSIX" LIMIT $3`, s.tenant, after, limit)
	}
	// With member_id = $4, an index of everyone's keys would have the right order too.
	return all(ctx, s, keys.fields, keys.selectSQL+listed+` AND (member_id, id) > ($4, $2) AND member_id <= $4 ORDER BY member_id, id LIMIT $3`,
		s.tenant, after, limit, memberID)
}

// KeyExists reports whether a key of any kind has that ID, ended or not.
func (s *Scope) KeyExists(ctx context.Context, id string) (bool, error) {
	return value[bool](ctx, s, `SELECT EXISTS (SELECT FROM keys WHERE tenant = $1 AND id = $2)`, s.tenant, id)
}
