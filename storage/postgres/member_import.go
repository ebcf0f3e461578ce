package postgres

import (
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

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
