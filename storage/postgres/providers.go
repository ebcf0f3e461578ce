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
