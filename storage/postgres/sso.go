package postgres

import "context"

// Provider is a row of providers.
type Provider struct {
	Issuer, ClientID, Claim string
	// Secret is sealed.
	Secret []byte
}

// Provider returns nil if the tenant has none.
func (s *Scope) Provider(ctx context.Context) (*Provider, error) {
	return first(ctx, s, func(p *Provider) []any { return []any{&p.Issuer, &p.ClientID, &p.Claim, &p.Secret} },
		`SELECT issuer, client_id, claim, client_secret FROM providers WHERE tenant = $1 AND issuer <> ''`, s.tenant)
}

// PutProvider sets the tenant's provider. The zero value removes it.
func (c *Change) PutProvider(p Provider) {
	c.queue(`
		INSERT INTO providers (tenant, issuer, client_id, claim, client_secret) VALUES ($1, $2, $3, $4, coalesce($5::bytea, ''))
		ON CONFLICT (tenant) DO UPDATE SET issuer = $2, client_id = $3, claim = $4, client_secret = excluded.client_secret`,
		c.tenant, p.Issuer, p.ClientID, p.Claim, p.Secret)
}

// MemberPinned finds the ID of the member whom the provider knows by that pin, or returns "".
func (s *Scope) MemberPinned(ctx context.Context, pin string) (string, error) {
	return value[string](ctx, s, `SELECT coalesce(max(id), '') FROM members WHERE tenant = $1 AND pin = $2 AND pin <> '' AND NOT ended`, s.tenant, pin)
}

// KeyExists reports whether a key of any kind has that ID, ended or not.
func (s *Scope) KeyExists(ctx context.Context, id string) (bool, error) {
	return value[bool](ctx, s, `SELECT EXISTS (SELECT FROM keys WHERE tenant = $1 AND id = $2)`, s.tenant, id)
}

// RotateKey gives an agent key from OAuth its next secret.
func (c *Change) RotateKey(k *Key) {
	c.queue(`UPDATE keys SET hash = $3, refreshes = $4, refresh_by = $5 WHERE tenant = $1 AND id = $2`, c.tenant, k.ID, k.Hash[:], k.Refreshes, k.RefreshBy)
}
