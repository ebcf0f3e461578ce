package postgres

import (
	"context"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Installation is a row of installations.
type Installation struct {
	Mode    icev1.Mode
	App     string
	Version int32
	Alias   string
	Ended   bool
}

const selectInstallations = `SELECT mode, app, version, alias, ended FROM installations`

func (i *Installation) fields() []any {
	return []any{word(&i.Mode), &i.App, &i.Version, &i.Alias, &i.Ended}
}

// PutInstallation installs an app, or moves its pin.
func (c *Change) PutInstallation(i *Installation) {
	c.queue(`
		INSERT INTO installations (tenant, mode, app, version, alias) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, mode, app) DO UPDATE SET version = $4, alias = $5, ended = false`,
		c.tenant, icev1.Word(i.Mode), i.App, i.Version, i.Alias)
}

// EndInstallation uninstalls an app and ends its approvals.
func (c *Change) EndInstallation(i *Installation) {
	const ofInstallation = ` SET ended = true WHERE tenant = $1 AND mode = $2 AND app = $3 AND NOT ended`
	c.queue(`UPDATE installations`+ofInstallation, c.tenant, icev1.Word(i.Mode), i.App)
	c.queue(`UPDATE approvals`+ofInstallation, c.tenant, icev1.Word(i.Mode), i.App)
}

// Installers groups the tenants in sight that have an app by their version, newest first.
func (s *Scope) Installers(ctx context.Context, mode icev1.Mode, app string) ([]*icev1.Installers, error) {
	return all(ctx, s, func(i *icev1.Installers) []any { return []any{&i.Version, &i.Tenants, &i.TenantCount} }, `
		SELECT version, (array_agg(tenant::text ORDER BY tenant))[:1000], count(*) FROM installations
		WHERE mode = $1 AND app = $2 AND NOT ended GROUP BY version ORDER BY version DESC`, icev1.Word(mode), app)
}
