package identity

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/paging"
	"github.com/ice-develop/ice/storage/postgres"
)

// Tenants serves TenantService.
type Tenants struct {
	icev1.UnimplementedTenantServiceServer
}

func (Tenants) CreateTenant(ctx context.Context, req *icev1.CreateTenantRequest) (*icev1.CreateTenantResponse, error) {
	if err := checkFounding(req.Tenant, req.Admin); err != nil {
		return nil, err
	}
	resp := &icev1.CreateTenantResponse{}
	return resp, From(ctx).Change(ctx, func(c *Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		admin := newAdmin(req.Tenant, req.Admin)
		key := adminKey(admin, c.Now, "first key")
		key.ExpiresAt = c.Key.ExpiresAt
		if err := c.Covers(key.Envs); err != nil {
			return nil, err
		}
		// The act is on record in both tenants' logs.
		event := func() *icev1.AuditEvent {
			return c.Event("tenant.create", req.Tenant, "by_tenant", c.Tenant.Key, "admin", admin.Name, "member_id", admin.ID, "key", key.ID)
		}
		err := change.AddTenant(ctx, req.Tenant, c.Now, func(founding *postgres.Change) {
			founding.PutMember(admin)
			resp.Secret = mint(founding, req.Tenant, key)
			founding.Record(event())
		})
		if errors.Is(err, postgres.ErrConflict) {
			return nil, refusal.NameTaken.Errorf("tenant %s exists already: choose another key", req.Tenant)
		}
		resp.Tenant = &icev1.Tenant{Key: req.Tenant, CreateTime: timestamppb.New(c.Now)}
		resp.Key = describeKey(key, admin.Name)
		return event(), err
	})
}

func (Tenants) ListTenants(ctx context.Context, req *icev1.ListTenantsRequest) (*icev1.ListTenantsResponse, error) {
	c := From(ctx)
	page, err := PageOf[string](c, req)
	if err != nil {
		return nil, err
	}
	tenants, err := c.DB.ListTenants(ctx, page.After, page.Limit)
	for _, tenant := range tenants {
		if suspension := c.SuspensionOf(tenant.Key); suspension != nil {
			tenant.Suspended, tenant.SuspensionReason = true, suspension.Reason
		}
	}
	resp := &icev1.ListTenantsResponse{}
	resp.Tenants, resp.NextPageToken = paging.Cut(page, tenants, func(i int) string { return tenants[i].Key })
	return resp, err
}

func checkFounding(tenant, admin string) error {
	if err := names.CheckKey("tenant", tenant); err != nil {
		return err
	}
	return names.CheckSubject("member", admin)
}

func newAdmin(tenant, name string) *postgres.Member {
	return &postgres.Member{ID: secret.NewID(), Name: name, Role: icev1.Role_ROLE_ADMIN, Duties: dutiesIn(tenant), MCPAccess: true}
}

func adminKey(admin *postgres.Member, now time.Time, label string) *postgres.Key {
	return &postgres.Key{Kind: icev1.KeyKind_KEY_KIND_API, MemberID: admin.ID, Label: label, Envs: icev1.Values[icev1.Env](), CreatedAt: now}
}
