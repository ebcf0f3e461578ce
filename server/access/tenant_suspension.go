package access

import (
	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/storage/postgres"
)

// SuspensionOf finds a tenant's suspension, or returns nil.
func (v *View) SuspensionOf(tenant string) *postgres.TenantSuspension {
	return get(&v.platform.tenantSuspensions, tenant)
}

// TenantSuspension is the refusal for the view's tenant while it is suspended, and otherwise nil.
// It holds the reason, so it is only for someone who has proved to be a member.
func (v *View) TenantSuspension() error {
	suspension := v.SuspensionOf(v.Tenant.Key)
	if suspension == nil {
		return nil
	}
	reason := ""
	if suspension.Reason != "" {
		reason = " (" + suspension.Reason + ")"
	}
	return refusal.TenantSuspended.Errorf("tenant %s is suspended%s: nothing is lost; ask an admin of ice to resume it", v.Tenant.Key, reason)
}
