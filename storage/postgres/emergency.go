package postgres

import (
	"context"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Suspension is a row of suspensions.
type Suspension struct {
	Mode icev1.Mode
	// Tool is empty for the whole app.
	App, Tool, Reason string
	Ended             bool
}

// Purge is a row of purges.
type Purge struct{ Owner, Digest, Reason string }

const (
	selectSuspensions = `SELECT mode, app, tool, reason, ended FROM suspensions`
	selectPurges      = `SELECT owner, catalog_digest, reason FROM purges`
)

func (s *Suspension) fields() []any {
	return []any{word(&s.Mode), &s.App, &s.Tool, &s.Reason, &s.Ended}
}
func (p *Purge) fields() []any { return []any{&p.Owner, &p.Digest, &p.Reason} }

// PutSuspension starts, changes or ends a suspension.
func (c *Change) PutSuspension(s *Suspension) {
	c.queue(`
		INSERT INTO suspensions (mode, app, tool, reason, ended) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (mode, app, tool) DO UPDATE SET reason = $4, ended = $5`, icev1.Word(s.Mode), s.App, s.Tool, s.Reason, s.Ended)
}

// AddPurge leaves a tombstone.
func (c *Change) AddPurge(p *Purge) {
	c.queue(`INSERT INTO purges (owner, catalog_digest, reason) VALUES ($1, $2, $3)`, p.Owner, p.Digest, p.Reason)
}

// Purged reports whether a catalog has a tombstone.
func (s *Scope) Purged(ctx context.Context, owner, digest string) (bool, error) {
	return value[bool](ctx, s, `SELECT EXISTS (SELECT FROM purges WHERE owner = $1 AND catalog_digest = $2)`, owner, digest)
}
