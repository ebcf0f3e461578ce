package identity

import (
	"slices"

	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/storage/postgres"
)

func mayEnter(member *postgres.Member, env icev1.Env) bool {
	return len(member.Envs) == 0 || slices.Contains(member.Envs, env)
}

func outsideEnvs(kind refusal.Kind, member *access.Member) error {
	return kind.Errorf("%s may sign in to %s only: ask an admin", member.Name, list(member.Envs))
}

// within narrows a key to the envs of its member, so that a limit binds keys made before it too.
func within(member *access.Member, key *postgres.Key) *postgres.Key {
	if len(member.Envs) == 0 {
		return key
	}
	narrowed := *key
	narrowed.Envs = slices.DeleteFunc(slices.Clone(key.Envs), func(env icev1.Env) bool { return !mayEnter(member.Member, env) })
	return &narrowed
}

// limitEnvs sets where a member may sign in. An admin keeps prod, without which they could not undo it.
func (c *Caller) limitEnvs(member *postgres.Member, envs []icev1.Env) (err error) {
	if member.Envs, err = known("env", envs...); err != nil {
		return err
	}
	switch {
	case len(member.Envs) == 0:
		return refusal.BadRequest.Errorf("name at least one env; to stop a member's tools, use `ice member revoke-mcp`")
	case member.ID == c.Member.ID && !mayEnter(member, icev1.Env_ENV_PROD):
		return refusal.LastAdmin.Errorf("without prod you could not manage members, nor undo this: ask another admin")
	}
	if err = c.Covers(member.Envs); len(member.Envs) == len(icev1.Values[icev1.Env]()) {
		member.Envs = nil
	}
	return err
}
