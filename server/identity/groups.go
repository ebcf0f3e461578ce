package identity

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/paging"
	"github.com/ice-develop/ice/storage/postgres"
)

// Groups serves GroupService.
type Groups struct {
	icev1.UnimplementedGroupServiceServer
}

func (Groups) AddGroupMembers(ctx context.Context, req *icev1.AddGroupMembersRequest) (*icev1.AddGroupMembersResponse, error) {
	if err := names.CheckSubject("group", req.Group); err != nil {
		return nil, err
	}
	resp := &icev1.AddGroupMembersResponse{}
	return resp, From(ctx).Change(ctx, func(c *Caller, change *postgres.Change) (event *icev1.AuditEvent, err error) {
		group := c.Tenant.GroupNamed(req.Group)
		if group == nil {
			group = &postgres.Group{ID: secret.NewID(), Name: req.Group}
			change.AddGroup(group)
		}
		if event, err = c.move(change, "group.add", group, req.Members, true); err != nil {
			return nil, err
		}
		resp.Group, err = change.Group(ctx, group.ID)
		return event, err
	})
}

func (Groups) RemoveGroupMembers(ctx context.Context, req *icev1.RemoveGroupMembersRequest) (*icev1.RemoveGroupMembersResponse, error) {
	resp := &icev1.RemoveGroupMembersResponse{}
	return resp, From(ctx).Change(ctx, func(c *Caller, change *postgres.Change) (event *icev1.AuditEvent, err error) {
		group, err := c.GroupNamed(req.Group)
		if err != nil {
			return nil, err
		}
		if event, err = c.move(change, "group.remove", group, req.Members, false); err != nil {
			return nil, err
		}
		resp.Group, err = change.Group(ctx, group.ID)
		return event, err
	})
}

// move puts members inside or outside a group. It returns no event if all are there already.
func (c *Caller) move(change *postgres.Change, action string, group *postgres.Group, members []string, inside bool) (*icev1.AuditEvent, error) {
	if len(members) == 0 {
		return nil, refusal.BadRequest.Errorf("name at least one member")
	}
	moved := map[string]string{}
	for _, name := range members {
		member, err := c.MemberNamed(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(member.GroupIDs, group.ID) != inside {
			moved[member.ID] = member.Name
		}
	}
	if len(moved) == 0 {
		return nil, nil
	}
	change.SetMemberships(group.ID, slices.Collect(maps.Keys(moved)), inside)
	return c.Event(action, group.Name, "group_id", group.ID, "members", strings.Join(slices.Sorted(maps.Values(moved)), ",")), nil
}

func (Groups) DeleteGroup(ctx context.Context, req *icev1.DeleteGroupRequest) (*icev1.DeleteGroupResponse, error) {
	return &icev1.DeleteGroupResponse{}, From(ctx).Change(ctx, func(c *Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		group, err := c.GroupNamed(req.Group)
		if err != nil {
			return nil, err
		}
		change.EndGroup(group.ID)
		return c.Event("group.delete", group.Name, "group_id", group.ID), nil
	})
}

func (Groups) ListGroups(ctx context.Context, req *icev1.ListGroupsRequest) (*icev1.ListGroupsResponse, error) {
	c := From(ctx)
	page, err := PageOf[string](c, req)
	if err != nil {
		return nil, err
	}
	groups, err := c.DB.ListGroups(ctx, page.After, page.Limit)
	resp := &icev1.ListGroupsResponse{}
	resp.Groups, resp.NextPageToken = paging.Cut(page, groups, func(i int) string { return names.Fold(groups[i].Name) })
	return resp, err
}

// GroupNamed finds a group of the caller's tenant.
func (c *Caller) GroupNamed(name string) (*postgres.Group, error) {
	if group := c.Tenant.GroupNamed(name); group != nil {
		return group, nil
	}
	return nil, refusal.NotFound.Errorf("tenant %s has no group %.260q: see `ice group list`", c.Tenant.Key, name)
}
