package postgres

import (
	"context"
	"math"
	"slices"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Everyone stands for all tenants in an audience.
const Everyone = "*"

// Version is what deciding needs to know of a version.
type Version struct {
	Mode        icev1.Mode
	App         string
	Number      int32
	CandidateID string
	// Audience is sorted, and holds the owner.
	Audience  []string
	Withdrawn bool
}

const (
	audienceColumn = `array(SELECT a.tenant::text FROM audiences a
		WHERE (a.mode, a.app, a.number) = (v.mode, v.app, v.number) ORDER BY a.tenant)`
	selectVersions = `SELECT mode, app, number, candidate_id, ` + audienceColumn + `, withdrawn_at IS NOT NULL FROM versions v`
)

func (v *Version) fields() []any {
	return []any{word(&v.Mode), &v.App, &v.Number, &v.CandidateID, &v.Audience, &v.Withdrawn}
}

// OfferedTo reports whether the tenant is in the version's audience.
func (v *Version) OfferedTo(tenant string) bool {
	_, named := slices.BinarySearch(v.Audience, tenant)
	return named || v.Audience[0] == Everyone
}

// DescribeAudience is a sorted audience as the API has it.
func DescribeAudience(tenants []string) *icev1.Audience {
	if len(tenants) > 0 && tenants[0] == Everyone {
		return &icev1.Audience{Tenants: tenants[1:], All: true}
	}
	return &icev1.Audience{Tenants: tenants}
}

// PutVersion adds a version, or widens the audience and replaces the notes (unless empty) of one that exists.
func (c *Change) PutVersion(v *Version, notes string, now time.Time) {
	c.queue(`
		INSERT INTO versions (mode, app, number, candidate_id, notes, published_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (mode, app, number) DO UPDATE SET notes = coalesce(nullif($5, ''), versions.notes)`,
		icev1.Word(v.Mode), v.App, v.Number, v.CandidateID, notes, now)
	c.queue(`INSERT INTO audiences (mode, app, number, tenant) SELECT $1, $2, $3, unnest($4::text[]) ON CONFLICT DO NOTHING`,
		icev1.Word(v.Mode), v.App, v.Number, v.Audience)
}

// WithdrawVersion ends a version.
func (c *Change) WithdrawVersion(v *Version, reason string, now time.Time) {
	c.queue(`UPDATE versions SET withdrawn_at = $4, withdraw_reason = $5 WHERE mode = $1 AND app = $2 AND number = $3`,
		icev1.Word(v.Mode), v.App, v.Number, now, reason)
}

// describeVersions shows the audience only to ice and the owner; $1 is the tenant.
const describeVersions = `
	SELECT ` + manifestColumns + `, v.number, v.candidate_id, c.tool_count, v.notes, v.published_at, v.withdrawn_at,
	       v.withdraw_reason, CASE WHEN $1 IN (c.owner, 'ice') THEN array_to_string(` + audienceColumn + `, ' ') END
	FROM versions v JOIN candidates c ON c.id = v.candidate_id WHERE v.mode = $2`

func versionFields(v *icev1.Version) []any {
	return manifestFields(&v.Manifest, &v.Number, &v.CandidateId, &v.ToolCount, &v.Notes,
		stamp(&v.PublishTime), stamp(&v.WithdrawTime), &v.WithdrawReason, audience(&v.Audience))
}

// Version describes a version, or returns nil if it is out of sight.
func (s *Scope) Version(ctx context.Context, mode icev1.Mode, app string, number int32) (*icev1.Version, error) {
	return first(ctx, s, versionFields, describeVersions+` AND v.app = $3 AND v.number = $4`, s.tenant, icev1.Word(mode), app, number)
}

// ListVersions lists an app's versions below the given number, or with 0 from the newest.
func (s *Scope) ListVersions(ctx context.Context, mode icev1.Mode, app string, below int32, limit int) ([]*icev1.Version, error) {
	if below == 0 {
		below = math.MaxInt32
	}
	return all(ctx, s, versionFields, describeVersions+` AND v.app = $3 AND v.number < $4 ORDER BY v.number DESC LIMIT $5`,
		s.tenant, icev1.Word(mode), app, below, limit)
}

// Versions describes the given versions, which are of one mode, by app.
func (s *Scope) Versions(ctx context.Context, mode icev1.Mode, versions []*Version) ([]*icev1.Version, error) {
	apps, numbers := make([]string, len(versions)), make([]int32, len(versions))
	for i, v := range versions {
		apps[i], numbers[i] = v.App, v.Number
	}
	return all(ctx, s, versionFields, `
		SELECT found.* FROM unnest($3::text[], $4::int[]) AS wanted (app, number),
		LATERAL (`+describeVersions+` AND (v.app, v.number) = (wanted.app, wanted.number) OFFSET 0) found`,
		s.tenant, icev1.Word(mode), apps, numbers)
}

// ListApps lists by name the apps that have a version in sight.
func (s *Scope) ListApps(ctx context.Context, mode icev1.Mode, search, after string, limit int) ([]string, error) {
	if s.tenant == icev1.PlatformTenant {
		return value[[]string](ctx, s,
			`SELECT array(SELECT DISTINCT app FROM versions WHERE mode = $1 AND app > $2 AND strpos(app, $4) > 0 ORDER BY app LIMIT $3)::text[]`,
			icev1.Word(mode), after, limit, search)
	}
	return value[[]string](ctx, s, `
		SELECT array(
			SELECT DISTINCT app FROM unnest($4::text[]) AS whom (tenant), LATERAL (
				SELECT DISTINCT app FROM audiences WHERE tenant = whom.tenant AND mode = $1 AND app > $2 AND strpos(app, $5) > 0 ORDER BY app LIMIT $3
			) offered ORDER BY app LIMIT $3)::text[]`,
		icev1.Word(mode), after, limit, []string{s.tenant, Everyone}, search)
}
