package identity

import (
	"context"
	"errors"
	"time"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

// Bootstrap mints an admin's API key on the authority of the database alone: the first key, or a lost
// one's successor. It makes the tenant and the member if they are missing, and raises the member to admin in every env.
func Bootstrap(ctx context.Context, db *postgres.DB, tenant, adminName string) (string, error) {
	if err := checkFounding(tenant, adminName); err != nil {
		return "", err
	}
	now := time.Now().Truncate(time.Microsecond)
	change, err := db.Begin(ctx, tenant)
	if err != nil {
		return "", err
	}
	defer change.Close(ctx)
	if err = change.Lock(ctx); errors.Is(err, postgres.ErrNoTenant) {
		err = change.Found(ctx, now)
	}
	if err != nil {
		return "", err
	}

	admin, err := change.MemberNamed(ctx, names.Fold(adminName))
	if err != nil {
		return "", err
	}
	if admin == nil {
		admin = newAdmin(tenant, adminName)
	}
	admin.Role, admin.Envs = icev1.Role_ROLE_ADMIN, nil
	change.PutMember(admin)
	key := adminKey(admin, now, "bootstrap")
	token := mint(change, tenant, key)
	change.Record(NewEvent(now, "tenant.bootstrap", tenant, "admin", admin.Name, "member_id", admin.ID, "key", key.ID))
	_, err = change.Commit(ctx, change.Revision)
	return token, err
}
