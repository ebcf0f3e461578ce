package postgres

import (
	"context"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Group is a row of groups.
type Group struct {
	ID, Name string
	Ended    bool
}

// Membership is a member's place in a group.
type Membership struct {
	GroupID, MemberID string
	Ended             bool
}

const (
	selectGroups      = `SELECT id, name, ended FROM groups`
	selectMemberships = `SELECT group_id, member_id, ended FROM memberships`
)

func (g *Group) fields() []any      { return []any{&g.ID, &g.Name, &g.Ended} }
func (m *Membership) fields() []any { return []any{&m.GroupID, &m.MemberID, &m.Ended} }

// AddGroup makes an empty group.
func (c *Change) AddGroup(g *Group) {
	c.queue(`INSERT INTO groups (tenant, id, name, folded_name) VALUES ($1, $2, $3, $4)`,
		c.tenant, g.ID, g.Name, names.Fold(g.Name))
}

// EndGroup ends a group with its memberships and approvals.
func (c *Change) EndGroup(id string) {
	c.queue(`UPDATE groups SET ended = true WHERE tenant = $1 AND id = $2`, c.tenant, id)
	c.queue(`UPDATE memberships SET ended = true WHERE tenant = $1 AND group_id = $2 AND NOT ended`, c.tenant, id)
	c.endSubject(GroupSubject(id))
}

// SetMemberships puts distinct members into a group, or takes them out.
func (c *Change) SetMemberships(groupID string, memberIDs []string, inside bool) {
	c.queue(`
		INSERT INTO memberships (tenant, group_id, member_id, ended) SELECT $1, $2, unnest($3::text[]), $4
		ON CONFLICT (tenant, group_id, member_id) DO UPDATE SET ended = excluded.ended`,
		c.tenant, groupID, memberIDs, !inside)
}

const describeGroups = `
	SELECT id, name, (SELECT count(*) FROM memberships m WHERE (m.tenant, m.group_id) = (g.tenant, g.id) AND NOT m.ended)
	FROM groups g WHERE tenant = $1 AND NOT ended`

func groupFields(g *icev1.Group) []any { return []any{&g.Id, &g.Name, &g.MemberCount} }

// Group describes one group, or returns nil.
func (s *Scope) Group(ctx context.Context, id string) (*icev1.Group, error) {
	return first(ctx, s, groupFields, describeGroups+` AND id = $2`, s.tenant, id)
}

// ListGroups lists groups by folded name.
func (s *Scope) ListGroups(ctx context.Context, after string, limit int) ([]*icev1.Group, error) {
	return all(ctx, s, groupFields, describeGroups+` AND folded_name > $2 ORDER BY folded_name LIMIT $3`, s.tenant, after, limit)
}
