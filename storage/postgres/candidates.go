package postgres

import (
	"context"
	"time"

	"github.com/ice-develop/ice/internal/catalog"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Tool is what deciding needs to know of one of a candidate's tools.
type Tool struct {
	Name    string
	Role    icev1.Role
	Consent catalog.Consent
}

const manifestColumns = `c.app, c.kind, c.mode, c.url, c.release, c.catalog_digest`

func manifestFields(into **icev1.Manifest, more ...any) []any {
	m := &icev1.Manifest{}
	*into = m
	return append([]any{&m.App, word(&m.Kind), word(&m.Mode), &m.Url, &m.Release, &m.CatalogDigest}, more...)
}

// ownCandidates leaves out what the tenant ($1) reads only as the audience of a version.
const ownCandidates = `
	SELECT ` + manifestColumns + `, id, tool_count, catalog_size, synced_by, synced_at, git_commit, high_findings, note_findings,
	       coalesce((SELECT number FROM versions v WHERE v.candidate_id = c.id AND v.withdrawn_at IS NULL), 0)
	FROM candidates c WHERE $1 IN (owner, 'ice') AND mode = $2`

func candidateFields(c *icev1.Candidate) []any {
	return manifestFields(&c.Manifest, &c.Id, &c.ToolCount, &c.CatalogSize, &c.SyncedBy, stamp(&c.SyncTime), &c.GitCommit,
		&c.HighFindings, &c.NoteFindings, &c.Version)
}

// AddCandidate stores a candidate, and its app if that is new. The change fails with ErrConflict
// if the candidate exists, its release is taken, or the app is of the other kind.
func (c *Change) AddCandidate(candidate *icev1.Candidate, tools []Tool) {
	m := candidate.Manifest
	toolNames, roles, consents := make([]string, len(tools)), make([]string, len(tools)), make([][]byte, len(tools))
	for i := range tools {
		toolNames[i], roles[i], consents[i] = tools[i].Name, icev1.Word(tools[i].Role), tools[i].Consent[:]
	}
	c.queue(`INSERT INTO apps (app, owner, kind) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, m.App, c.tenant, icev1.Word(m.Kind))
	c.queue(`
		INSERT INTO candidates (id, app, owner, kind, mode, url, release, catalog_digest, catalog_size,
			tool_count, tool_names, tool_roles, tool_consents, synced_by, synced_at, git_commit, high_findings, note_findings)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)`,
		candidate.Id, m.App, c.tenant, icev1.Word(m.Kind), icev1.Word(m.Mode), m.Url, m.Release, m.CatalogDigest,
		candidate.CatalogSize, candidate.ToolCount, toolNames, roles, consents,
		candidate.SyncedBy, candidate.SyncTime.AsTime(), candidate.GitCommit, candidate.HighFindings, candidate.NoteFindings)
}

// Precedents is what is stored already that bears on a sync.
type Precedents struct {
	// Same is the candidate with that ID, or nil.
	Same *icev1.Candidate
	// Kind is the app's, unless it is new.
	Kind icev1.AppKind
	// ReleasedAs is the ID of the candidate with that release label, if any.
	ReleasedAs string
}

// Precedents looks up what a new candidate could collide with.
func (s *Scope) Precedents(ctx context.Context, id string, m *icev1.Manifest) (*Precedents, error) {
	var same []*icev1.Candidate
	collect(s, &same, candidateFields, ownCandidates+` AND id = $3`, s.tenant, icev1.Word(m.Mode), id)
	found, err := first(ctx, s, func(p *Precedents) []any { return []any{word(&p.Kind), &p.ReleasedAs} }, `
		SELECT (SELECT kind FROM apps WHERE app = $1),
		       coalesce((SELECT id FROM candidates WHERE app = $1 AND mode = $2 AND release = $3 AND release <> ''), '')`,
		m.App, icev1.Word(m.Mode), m.Release)
	if err == nil && len(same) > 0 {
		found.Same = same[0]
	}
	return found, err
}

// CandidatesByPrefix finds up to two candidates whose IDs start with the prefix.
func (s *Scope) CandidatesByPrefix(ctx context.Context, mode icev1.Mode, prefix string) ([]*icev1.Candidate, error) {
	return all(ctx, s, candidateFields, ownCandidates+` AND id >= $3 AND id < $4 ORDER BY id LIMIT 2`,
		s.tenant, icev1.Word(mode), prefix, prefix+"g")
}

// CandidatesWithCatalog finds an owner's candidates of one mode that have the catalog.
func (s *Scope) CandidatesWithCatalog(ctx context.Context, mode icev1.Mode, owner, digest string) ([]*icev1.Candidate, error) {
	return all(ctx, s, candidateFields, ownCandidates+` AND owner = $3 AND catalog_digest = $4 ORDER BY app, id`,
		s.tenant, icev1.Word(mode), owner, digest)
}

// A Moment is a place in a list that runs from newest to oldest. The zero value is its start.
type Moment struct {
	At time.Time
	ID string
}

// ListCandidates lists candidates newest first: one app's, or with "" all.
func (s *Scope) ListCandidates(ctx context.Context, mode icev1.Mode, app string, after Moment, limit int) ([]*icev1.Candidate, error) {
	const page = ` AND (synced_at, id) < (coalesce($3::timestamptz, 'infinity'), $4) ORDER BY synced_at DESC, id DESC LIMIT $5`
	args := []any{s.tenant, icev1.Word(mode), nullable(&after.At), after.ID, limit}
	switch {
	case app != "":
		return all(ctx, s, candidateFields, ownCandidates+` AND app = $6`+page, append(args, app)...)
	case s.tenant != icev1.PlatformTenant:
		return all(ctx, s, candidateFields, ownCandidates+` AND owner = $1`+page, args...)
	default:
		return all(ctx, s, candidateFields, ownCandidates+page, args...)
	}
}

// Tools reads a candidate's tools in name order, or none if it is out of sight.
func (s *Scope) Tools(ctx context.Context, candidateID string) ([]*Tool, error) {
	return all(ctx, s, func(t *Tool) []any { return []any{&t.Name, word(&t.Role), digest(&t.Consent)} },
		`SELECT unnest(tool_names), unnest(tool_roles), unnest(tool_consents) FROM candidates WHERE id = $1`, candidateID)
}
