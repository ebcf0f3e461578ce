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
	Ended     bool
}

const selectMembers = `SELECT id, name, role, array_to_string(duties, ' '), mcp_access, ended FROM members`

func (m *Member) fields() []any {
	return []any{&m.ID, &m.Name, word(&m.Role), words(&m.Duties), &m.MCPAccess, &m.Ended}
}

// PutMember adds a member, or sets the role, duties and MCP access of the one with that ID.
func (c *Change) PutMember(m *Member) {
	c.queue(`
		INSERT INTO members (tenant, id, name, folded_name, role, duties, mcp_access) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (tenant, id) DO UPDATE SET role = $5, duties = $6, mcp_access = $7`,
		c.tenant, m.ID, m.Name, names.Fold(m.Name), icev1.Word(m.Role), icev1.Words(m.Duties), m.MCPAccess)
}

// EndMember ends members with their keys, sessions, group places and approvals.
func (c *Change) EndMember(ids ...string) {
	c.queue(`UPDATE members SET ended = true WHERE tenant = $1 AND id = ANY($2::text[])`, c.tenant, ids)
	c.queue(`UPDATE keys SET ended = true WHERE tenant = $1 AND member_id = ANY($2::text[]) AND NOT ended`, c.tenant, ids)
	c.queue(`UPDATE memberships SET ended = true WHERE tenant = $1 AND member_id = ANY($2::text[]) AND NOT ended`, c.tenant, ids)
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
