package identity

import (
	"context"
	"strconv"
	"time"

	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/storage/postgres"
)

// refreshInterval is how long one secret of an agent key from OAuth works. Revoking does not wait for it.
const refreshInterval = 12 * time.Hour

// Issue mints what a sign-in was for: a session, a console link or an agent key. The caller sets the key's ID, kind, label
// and alias. An ID is spent once, so that it can stand for a code.
func (s SignIn) Issue(ctx context.Context, replica *access.Replica, key *postgres.Key) (token string, err error) {
	return s.act(ctx, replica, key, func(c *Caller, change *postgres.Change) (string, *icev1.AuditEvent, error) {
		if spent, err := c.DB.KeyExists(ctx, key.ID); err != nil || spent {
			return "", revokeSpent(c, change, "code"), err
		}
		key.MemberID, key.Envs, key.CreatedAt, key.ExpiresAt = s.MemberID, []icev1.Env{s.Env}, c.Now, c.Now.Add(sessionLifetime)
		action := "session.login"
		switch key.Kind {
		case icev1.KeyKind_KEY_KIND_AGENT:
			action, key.ExpiresAt, key.RefreshBy = "key.create", c.Now.Add(agentKeyLifetime), c.Now.Add(refreshInterval)
		case icev1.KeyKind_KEY_KIND_LINK:
			action = "session.link"
		}
		return mint(change, s.Tenant, key), c.Event(action, key.ID, "kind", icev1.Word(key.Kind), "by", "sso",
			"expires", ExpiryText(key.ExpiresAt), "label", key.Label, "alias", key.Alias), nil
	})
}

// Refresh gives an agent key its next secret, and ends the last. The caller sets the key's ID and how often it was refreshed.
func (s SignIn) Refresh(ctx context.Context, replica *access.Replica, key *postgres.Key) (token string, err error) {
	presented := key.Refreshes
	return s.act(ctx, replica, key, func(c *Caller, change *postgres.Change) (string, *icev1.AuditEvent, error) {
		stored := c.Tenant.Credential(key.ID)
		if stored == nil || Expired(stored.ExpiresAt, c.Now) {
			return "", nil, refusal.BadCredential.Errorf("the key has expired or was revoked")
		}
		if stored.Refreshes != presented {
			return "", revokeSpent(c, change, "refresh token"), nil
		}
		*key = *stored
		token := secret.New(key.Kind, s.Tenant, key.ID)
		key.Hash, key.Refreshes, key.RefreshBy = secret.Hash(token), presented+1, earliest(c.Now.Add(refreshInterval), key.ExpiresAt)
		change.RotateKey(key)
		return token, c.Event("key.refresh", key.ID, "count", strconv.Itoa(int(key.Refreshes))), nil
	})
}

// act commits a step in the member's name. One that gives no token found its proof spent.
func (s SignIn) act(ctx context.Context, replica *access.Replica, key *postgres.Key,
	step func(*Caller, *postgres.Change) (string, *icev1.AuditEvent, error),
) (token string, err error) {
	view, err := replica.View(ctx, s.Tenant)
	if err != nil {
		return "", err
	}
	_, err = view.Change(ctx, func(view *access.View, change *postgres.Change) (event *icev1.AuditEvent, err error) {
		c, err := s.caller(view, key)
		if err == nil {
			token, event, err = step(c, change)
		}
		return event, err
	})
	if err == nil && token == "" {
		err = ErrSpent
	}
	return token, err
}

func revokeSpent(c *Caller, change *postgres.Change, proof string) *icev1.AuditEvent {
	if c.Tenant.Credential(c.Key.ID) == nil {
		return nil
	}
	change.EndKeys([]string{c.Key.ID})
	return c.Event("key.revoke", c.Key.ID, "keys", c.Key.ID, "reason", "its "+proof+" was used twice")
}
