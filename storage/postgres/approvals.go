package postgres

import (
	"context"
	"time"

	"github.com/ice-develop/ice/internal/catalog"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A Subject is whom an approval is for. It holds an ID, so that a reused name inherits nothing.
type Subject string

// MemberSubject is one member.
func MemberSubject(id string) Subject { return Subject("member:" + id) }

// GroupSubject is whoever is in the group.
func GroupSubject(id string) Subject { return Subject("group:" + id) }

// RoleSubject is whoever has that role or a higher one.
func RoleSubject(role icev1.Role) Subject { return roleSubjects[role] }

// All members in memory share these.
var roleSubjects = [...]Subject{icev1.Role_ROLE_VIEWER: "role:viewer", icev1.Role_ROLE_EDITOR: "role:editor", icev1.Role_ROLE_ADMIN: "role:admin"}

// ApprovalKey identifies an approval in a tenant and mode, and is a place in their list.
type ApprovalKey struct {
	App     string
	Subject Subject
	Tool    string
	Consent catalog.Consent
}

// Approval is a row of approvals.
type Approval struct {
	ApprovalKey
	Mode       icev1.Mode
	Version    int32
	GrantEvent int64
	GrantedBy  string
	// ExpiresAt is zero for an approval that does not expire.
	ExpiresAt time.Time
	Ended     bool
}

const selectApprovals = `
	SELECT app, subject, tool, consent, mode, version, grant_event, granted_by, expires_at, ended FROM approvals`

func (a *Approval) fields() []any {
	return []any{
		&a.App, &a.Subject, &a.Tool, digest(&a.Consent), word(&a.Mode), &a.Version, &a.GrantEvent, &a.GrantedBy,
		nullable(&a.ExpiresAt), &a.Ended,
	}
}

// Approve approves distinct tools of a version for distinct subjects, under the change's next audit event,
// and gives the subjects' other approvals of those tools the same expiry.
func (c *Change) Approve(v *Version, subjects []Subject, tools []*Tool, by string, expiresAt time.Time) {
	toolNames, consents := make([]string, len(tools)), make([][]byte, len(tools))
	for i, tool := range tools {
		toolNames[i], consents[i] = tool.Name, tool.Consent[:]
	}
	args := []any{c.tenant, icev1.Word(v.Mode), v.App, subjects, toolNames, c.Revision.Number + 1, by, nullable(&expiresAt)}
	c.queue(tailored+`
		UPDATE approvals SET grant_event = $6, granted_by = $7, expires_at = $8
		WHERE tenant = $1 AND mode = $2 AND app = $3 AND subject = ANY($4::text[]) AND tool = ANY($5::text[]) AND NOT ended
		  AND expires_at IS DISTINCT FROM $8`, args...)
	c.queue(`
		INSERT INTO approvals (tenant, mode, app, subject, tool, grant_event, granted_by, expires_at, consent, version)
		SELECT $1, $2, $3, subject, tool, $6, $7, $8, consent, $10
		FROM unnest($4::text[]) AS subject, unnest($5::text[], $9::bytea[]) AS form (tool, consent)
		ON CONFLICT (tenant, mode, app, subject, tool, consent)
		DO UPDATE SET grant_event = $6, granted_by = $7, expires_at = $8, version = $10, ended = false`,
		append(args, consents, v.Number)...)
}

// EndApprovals ends a subject's approvals of the tools, for every version.
func (c *Change) EndApprovals(i *Installation, subject Subject, tools []string) {
	c.queue(tailored+`
		UPDATE approvals SET ended = true
		WHERE tenant = $1 AND mode = $2 AND app = $3 AND subject = $4 AND tool = ANY($5::text[]) AND NOT ended`,
		c.tenant, icev1.Word(i.Mode), i.App, subject, tools)
}

func (c *Change) endSubject(subjects ...Subject) {
	c.queue(tailored+`UPDATE approvals SET ended = true WHERE tenant = $1 AND subject = ANY($2::text[]) AND NOT ended`, c.tenant, subjects)
}

// ListApprovals lists approvals in key order. An empty app, or no subjects, means all.
func (s *Scope) ListApprovals(ctx context.Context, mode icev1.Mode, app string, subjects []Subject, after ApprovalKey, limit int) ([]*Approval, error) {
	lastApp := pastNames
	if app != "" {
		after.App, lastApp = app, app
	}
	const page = ` AND tenant = $1 AND mode = $2 AND NOT ended AND (app, subject, tool, consent) > ($3, $4, $5, $6) AND app <= $7
		ORDER BY app, subject, tool, consent LIMIT $8`
	args := []any{s.tenant, icev1.Word(mode), after.App, after.Subject, after.Tool, after.Consent[:], lastApp, limit}
	if subjects == nil {
		return all(ctx, s, (*Approval).fields, selectApprovals+` WHERE true`+page, args...)
	}
	return all(ctx, s, (*Approval).fields, tailored+selectApprovals+` WHERE subject = ANY($9::text[])`+page, append(args, subjects)...)
}
