package identity

import (
	"context"

	"github.com/ice-develop/ice/internal/catalog/findings"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

const maxReason = 1000

// CheckReason is for the reason of any emergency stop, which goes into the audit log.
func CheckReason(reason string) error {
	if err := names.CheckText("reason", reason, maxReason); err != nil || findings.Redact(reason) == reason {
		return err
	}
	return refusal.BadRequest.Errorf("the reason seems to hold a credential, and would be kept for ever: leave that out")
}

func (Tenants) SuspendTenant(ctx context.Context, req *icev1.SuspendTenantRequest) (*icev1.SuspendTenantResponse, error) {
	if req.Tenant == icev1.PlatformTenant {
		return nil, refusal.BadRequest.Errorf("tenant ice cannot be suspended: nobody could resume it")
	}
	if err := CheckReason(req.Reason); err != nil {
		return nil, err
	}
	_, err := From(ctx).setSuspended(ctx, "tenant.suspend", &postgres.TenantSuspension{Tenant: req.Tenant, Reason: req.Reason})
	return &icev1.SuspendTenantResponse{}, err
}

func (Tenants) ResumeTenant(ctx context.Context, req *icev1.ResumeTenantRequest) (*icev1.ResumeTenantResponse, error) {
	resumed, err := From(ctx).setSuspended(ctx, "tenant.resume", &postgres.TenantSuspension{Tenant: req.Tenant, Ended: true})
	return &icev1.ResumeTenantResponse{Resumed: resumed}, err
}

// setSuspended reports whether the row changed anything.
func (c *Caller) setSuspended(ctx context.Context, action string, row *postgres.TenantSuspension) (changed bool, err error) {
	if err := c.Covers([]icev1.Env{icev1.Env_ENV_PROD}); err != nil {
		return false, err
	}
	if err := c.checkTenantExists(ctx, row.Tenant); err != nil {
		return false, err
	}
	err = c.Change(ctx, func(c *Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		before := c.SuspensionOf(row.Tenant)
		newReason := before != nil && row.Reason != "" && row.Reason != before.Reason
		if changed = row.Ended == (before != nil) || newReason; !changed {
			return nil, nil
		}
		change.PutTenantSuspension(row)
		return c.Event(action, row.Tenant, "reason", row.Reason), nil
	})
	return changed, err
}

func (c *Caller) checkTenantExists(ctx context.Context, tenant string) error {
	if err := names.CheckKey("tenant", tenant); err != nil {
		return err
	}
	missing, err := c.DB.MissingTenants(ctx, []string{tenant})
	if len(missing) > 0 {
		return refusal.NotFound.Errorf("there is no tenant %s: see `ice tenant list`", tenant)
	}
	return err
}
