package postgres

// TenantSuspension is a row of tenant_suspensions.
type TenantSuspension struct {
	Tenant, Reason string
	Ended          bool
}

const selectTenantSuspensions = `SELECT suspended, reason, ended FROM tenant_suspensions`

func (s *TenantSuspension) fields() []any { return []any{&s.Tenant, &s.Reason, &s.Ended} }

// PutTenantSuspension starts, changes or ends a tenant's suspension.
func (c *Change) PutTenantSuspension(s *TenantSuspension) {
	c.queue(`
		INSERT INTO tenant_suspensions (suspended, reason, ended) VALUES ($1, $2, $3)
		ON CONFLICT (suspended) DO UPDATE SET reason = $2, ended = $3`, s.Tenant, s.Reason, s.Ended)
}
