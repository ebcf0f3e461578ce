package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/findings"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Tool is what deciding needs to know of one of a candidate's tools.
type Tool struct {
	Name    string
	Role    icev1.Role
	Consent catalog.Consent
}

// pastNames sorts after every name.
const pastNames = "~"

const manifestColumns = `c.app, c.kind, c.mode, c.url, c.release, c.catalog_digest, c.auth, c.openapi`

func manifestFields(into **icev1.Manifest, more ...any) []any {
	m := &icev1.Manifest{}
	*into = m
	return append([]any{&m.App, word(&m.Kind), word(&m.Mode), &m.Url, &m.Release, &m.CatalogDigest, &m.Auth, &m.Openapi}, more...)
}

// A StoredCandidate is a row of candidates, without its tools.
type StoredCandidate struct {
	*icev1.Candidate
	// OtherRules is set if its findings were counted by another edition of the rules than this program's.
	OtherRules bool
}

// Candidates reads, by ID, those that the tenant owns, oversees or is offered. The version and the purge are left unset.
func (s *Scope) Candidates(ctx context.Context, ids []string) (map[string]StoredCandidate, error) {
	rows, err := all(ctx, s, func(c *StoredCandidate) []any {
		c.Candidate = &icev1.Candidate{}
		return manifestFields(&c.Manifest, &c.Id, &c.ToolCount, &c.CatalogSize, &c.SyncedBy, stamp(&c.SyncTime), &c.GitCommit, &c.HighFindings, &c.NoteFindings, &c.OtherRules)
	}, `SELECT `+manifestColumns+`, id, tool_count, catalog_size, synced_by, synced_at, git_commit, high_findings, note_findings, findings_edition <> $2
		FROM candidates c WHERE id = ANY($1::text[])`, ids, findings.Edition)
	byID := make(map[string]StoredCandidate, len(rows))
	for _, row := range rows {
		byID[row.Id] = *row
	}
	return byID, err
}

// ownIDs selects from candidates, or from a subquery of them. It leaves out what the tenant ($1) reads only as the audience of a version.
func (s *Scope) ownIDs(ctx context.Context, mode icev1.Mode, from, condition string, args ...any) ([]string, error) {
	return value[[]string](ctx, s, `SELECT array(SELECT id::text FROM `+from+` c WHERE $1 IN (owner, 'ice') AND mode = $2 AND `+condition+`)`,
		append([]any{s.tenant, icev1.Word(mode)}, args...)...)
}

// A NewCandidate is one to store. Its commit fails with ErrConflict if the candidate exists,
// its release is taken, its app is missing or of the other kind, or its catalog was purged.
type NewCandidate struct {
	*icev1.Candidate
	Tools []Tool
	// Severities are in the order of the tools.
	Severities []icev1.Severity
	// NewApp is set unless the app is known to be stored.
	NewApp bool
}

func (s *Scope) queueCandidate(c *NewCandidate) {
	m := c.Manifest
	if c.NewApp {
		s.queue(`INSERT INTO apps (app, owner, kind) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, m.App, s.tenant, icev1.Word(m.Kind))
	}
	s.queue(`
		INSERT INTO candidates (id, app, owner, kind, mode, url, release, catalog_digest, catalog_size,
			tool_count, tool_names, tool_roles, tool_consents, synced_by, synced_at, git_commit, high_findings, note_findings, auth, openapi,
			findings_edition, tool_severities)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)`,
		c.Id, m.App, s.tenant, icev1.Word(m.Kind), icev1.Word(m.Mode), m.Url, m.Release, m.CatalogDigest, c.CatalogSize, c.ToolCount,
		gather(c.Tools, func(t Tool) string { return t.Name }), gather(c.Tools, func(t Tool) string { return icev1.Word(t.Role) }),
		gather(c.Tools, func(t Tool) []byte { return t.Consent[:] }),
		c.SyncedBy, c.SyncTime.AsTime(), c.GitCommit, c.HighFindings, c.NoteFindings, m.Auth, m.Openapi,
		findings.Edition, gather(c.Severities, icev1.Word))
}

// Precedents is what is stored already that bears on a sync.
type Precedents struct {
	// Exists is whether the candidate itself does.
	Exists bool
	// Kind is the app's, unless it is new.
	Kind icev1.AppKind
	// ReleasedAs is the ID of the candidate with that release label, if any.
	ReleasedAs string
	// NewestID is what the app's last sync gave, if any.
	NewestID string
}

// Precedents looks up what a new candidate could collide with.
func (s *Scope) Precedents(ctx context.Context, id string, m *icev1.Manifest) (*Precedents, error) {
	return first(ctx, s, func(p *Precedents) []any { return []any{&p.Exists, word(&p.Kind), &p.ReleasedAs, &p.NewestID} }, `
		SELECT EXISTS (SELECT FROM candidates WHERE id = $4), (SELECT kind FROM apps WHERE app = $1),
		       coalesce((SELECT id FROM candidates WHERE $3 <> '' AND app = $1 AND mode = $2 AND release = $3 AND release <> ''), ''),
		       coalesce((SELECT candidate_id FROM newest_candidates WHERE mode = $2 AND app = $1), '')`,
		m.App, icev1.Word(m.Mode), m.Release, id)
}

// CandidatesByPrefix finds up to two IDs that start with the prefix.
func (s *Scope) CandidatesByPrefix(ctx context.Context, mode icev1.Mode, prefix string) ([]string, error) {
	return s.ownIDs(ctx, mode, `candidates`, `id >= $3 AND id < $4 ORDER BY c.id LIMIT 2`, prefix, prefix+"g")
}

// CandidatesWithCatalog finds the IDs of an owner's candidates of one mode that have the catalog.
func (s *Scope) CandidatesWithCatalog(ctx context.Context, mode icev1.Mode, owner, digest string) ([]string, error) {
	const owned = `(SELECT id, app, owner, mode, catalog_digest FROM candidates WHERE owner = $3 AND mode = $2 OFFSET 0)`
	return s.ownIDs(ctx, mode, owned, `catalog_digest = $4 ORDER BY app, c.id`, owner, digest)
}

// A Moment is a place in a list that runs from newest to oldest. The zero value is its start.
type Moment struct {
	At time.Time
	ID string
}

// time is computed here because row-level security lets no coalesce into an index condition: each page would scan all before it.
func (m Moment) time() pgtype.Timestamptz {
	if m.At.IsZero() {
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	}
	return pgtype.Timestamptz{Time: m.At, Valid: true}
}

const (
	// newestOfApps has the newest candidate of each app from $6 to $7.
	newestOfApps = `(
		SELECT newest.* FROM newest_candidates n, LATERAL (
			SELECT id, owner, mode, catalog_digest, synced_at FROM candidates WHERE id = n.candidate_id OFFSET 0) newest
		WHERE n.mode = $2 AND n.app BETWEEN $6 AND $7)`
	// undecided holds for a candidate that was never published, and is neither rejected nor purged.
	undecided = `NOT EXISTS (SELECT FROM versions WHERE candidate_id = c.id OFFSET 0)
		AND NOT EXISTS (SELECT FROM rejections WHERE candidate_id = c.id AND NOT ended OFFSET 0)
		AND NOT EXISTS (SELECT FROM purges p WHERE (p.owner, p.catalog_digest) = (c.owner, c.catalog_digest) OFFSET 0)`
)

// ListCandidates lists IDs, the last made first.
func (s *Scope) ListCandidates(ctx context.Context, mode icev1.Mode, filter *icev1.ListCandidatesRequest, after Moment, limit int) ([]string, error) {
	const page = `(synced_at, id) < ($3, $4) ORDER BY synced_at DESC, c.id DESC LIMIT $5`
	app := filter.GetApp()
	first, last := s.appRange()
	if app != "" {
		if app < first || app > last {
			return nil, nil
		}
		first, last = app, app
	}
	switch at := after.time(); {
	case filter.GetQueued():
		return s.ownIDs(ctx, mode, newestOfApps, undecided+` AND `+page, at, after.ID, limit, first, last)
	case filter.GetNewest():
		return s.ownIDs(ctx, mode, newestOfApps, page, at, after.ID, limit, first, last)
	case app != "":
		return s.ownIDs(ctx, mode, `candidates`, `app = $6 AND `+page, at, after.ID, limit, app)
	case s.tenant != icev1.PlatformTenant:
		return s.ownIDs(ctx, mode, `candidates`, `owner = $1 AND `+page, at, after.ID, limit)
	default:
		return s.ownIDs(ctx, mode, `candidates`, page, at, after.ID, limit)
	}
}

// appRange bounds the names of the apps that the tenant owns or oversees.
func (s *Scope) appRange() (first, last string) {
	if s.tenant == icev1.PlatformTenant {
		return "", pastNames
	}
	return s.tenant + "/", s.tenant + "/" + pastNames
}

// Tools reads a candidate's tools in name order, or none if it is out of sight.
func (s *Scope) Tools(ctx context.Context, candidateID string) ([]*Tool, error) {
	return all(ctx, s, func(t *Tool) []any { return []any{&t.Name, word(&t.Role), digest(&t.Consent)} },
		`SELECT unnest(tool_names), unnest(tool_roles), unnest(tool_consents) FROM candidates WHERE id = $1`, candidateID)
}

// Severities reads those of a candidate's tools in name order, or none if they were judged by other rules than this program's.
func (s *Scope) Severities(ctx context.Context, candidateID string) ([]icev1.Severity, error) {
	rows, err := all(ctx, s, func(severity *icev1.Severity) []any { return []any{word(severity)} },
		`SELECT unnest(tool_severities) FROM candidates WHERE id = $1 AND findings_edition = $2`, candidateID, findings.Edition)
	return gather(rows, func(severity *icev1.Severity) icev1.Severity { return *severity }), err
}
