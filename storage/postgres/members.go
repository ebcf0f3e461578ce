package postgres

import (
	"context"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Member is a row of members.
type Member struct {
	ID, Name  string
	Role      icev1.Role
	Duties    []icev1.Duty
	MCPAccess bool
	// Envs are where the member may sign in. Empty means everywhere.
	Envs []icev1.Env
	// Pin names the member's account at the tenant's provider, from their first sign-in there.
	Pin   string
	Ended bool
}

const selectMembers = `SELECT id, name, role, array_to_string(duties, ' '), mcp_access, array_to_string(envs, ' '), pin, ended FROM members`

func (m *Member) fields() []any {
	return []any{&m.ID, &m.Name, word(&m.Role), words(&m.Duties), &m.MCPAccess, words(&m.Envs), &m.Pin, &m.Ended}
}

// PutMember adds a member, or sets all but the name of the one with that ID.
func (c *Change) PutMember(m *Member) {
	c.queue(`
		INSERT INTO members (tenant, id, name, folded_name, role, duties, mcp_access, envs, pin) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (tenant, id) DO UPDATE SET role = $5, duties = $6, mcp_access = $7, envs = $8, pin = $9`,
		c.tenant, m.ID, m.Name, names.Fold(m.Name), icev1.Word(m.Role), icev1.Words(m.Duties), m.MCPAccess, icev1.Words(m.Envs), m.Pin)
}

// EndMember ends members with their keys, sessions, group places and approvals.
func (c *Change) EndMember(ids ...string) {
	c.queue(tailored+`UPDATE members SET ended = true WHERE tenant = $1 AND id = ANY($2::text[])`, c.tenant, ids)
	c.queue(tailored+`UPDATE keys SET ended = true WHERE tenant = $1 AND member_id = ANY($2::text[]) AND NOT ended`, c.tenant, ids)
	c.queue(tailored+`UPDATE memberships SET ended = true WHERE tenant = $1 AND member_id = ANY($2::text[]) AND NOT ended`, c.tenant, ids)
	subjects := make([]Subject, len(ids))
	for i, id := range ids {
		subjects[i] = MemberSubject(id)
	}
	c.endSubject(subjects...)
}

// MemberNamed finds a member by folded name, or returns nil.
func (s *Scope) MemberNamed(ctx context.Context, foldedName string) (*Member, error) {
	return first(ctx, s, (*Member).fields, selectMembers+` WHERE tenant = $1 AND folded_name = $2 AND NOT ended`, s.tenant, foldedName)
}

// MemberPinned finds the ID of the member whom the provider knows by that pin, or returns "".
func (s *Scope) MemberPinned(ctx context.Context, pin string) (string, error) {
	return value[string](ctx, s, `SELECT coalesce(max(id), '') FROM members WHERE tenant = $1 AND pin = $2 AND pin <> '' AND NOT ended`, s.tenant, pin)
}

// PutRoles sets the roles of distinct members and nothing else. Those that are new get MCP access and no duty.
func (c *Change) PutRoles(members []*Member) {
	var ids, written, folded, roles []string
	for _, m := range members {
		ids, roles = append(ids, m.ID), append(roles, icev1.Word(m.Role))
		written, folded = append(written, m.Name), append(folded, names.Fold(m.Name))
	}
	c.queue(`
		INSERT INTO members (tenant, id, name, folded_name, role, duties, mcp_access)
		SELECT $1, m.*, '{}', true FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]) m
		ON CONFLICT (tenant, id) DO UPDATE SET role = excluded.role`, c.tenant, ids, written, folded, roles)
}
