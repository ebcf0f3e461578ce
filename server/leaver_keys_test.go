package server_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
	. "github.com/ice-develop/ice/test/icetest"
)

func idOfKey(key string) string {
	_, id, _ := secret.Parse(key)
	return id
}

func idsOfKeys(keys []*icev1.Key) (ids []string) {
	for _, key := range keys {
		ids = append(ids, key.Id)
	}
	return ids
}

func mintAPIKey(t *testing.T, c *Client, member string) string {
	t.Helper()
	return Must(c.CreateKey(t.Context(), &icev1.CreateKeyRequest{Member: member, Kind: icev1.KeyKind_KEY_KIND_API}))(t).Secret
}

func revokeKeyByID(t *testing.T, c *Client, key string) {
	t.Helper()
	Must(c.RevokeKeys(t.Context(), &icev1.RevokeKeysRequest{Target: &icev1.RevokeKeysRequest_KeyId{KeyId: idOfKey(key)}}))(t)
}

func logsIn(t *testing.T, r *Replica, key string) bool {
	t.Helper()
	_, err := r.With(key).Login(t.Context(), &icev1.LoginRequest{Env: Prod})
	if !refusal.BadCredential.Is(err) {
		require.NoError(t, err)
	}
	return err == nil
}

// plantKeys has an admin named leaver mint a key for the first admin, and then hide a second behind one that is revoked.
func plantKeys(t *testing.T, w *World, admin *Client) (direct, hidden string) {
	leaver := w.Login(admin.Hire("leaver", Admin), Prod)
	step := mintAPIKey(t, leaver, "admin")
	hidden = mintAPIKey(t, w.Login(step, Prod), "admin")
	revokeKeyByID(t, leaver, step)
	return mintAPIKey(t, leaver, "admin"), hidden
}

func TestRemovalEndsTheKeysThatTheMemberMinted(t *testing.T) {
	t.Parallel()
	for route, remove := range map[string]func(admin *Client, keep bool) *icev1.MintedKeys{
		"remove": func(admin *Client, keep bool) *icev1.MintedKeys {
			return Must(admin.RemoveMember(t.Context(), &icev1.RemoveMemberRequest{Name: "leaver", KeepKeys: keep}))(t).MintedKeys
		},
		"import": func(admin *Client, keep bool) *icev1.MintedKeys {
			request := &icev1.ImportMembersRequest{Members: []*icev1.ImportedMember{{Name: "admin"}}, Prune: true, KeepKeys: keep}
			return Must(admin.ImportMembers(t.Context(), request))(t).MintedKeys
		},
	} {
		w := New(t)
		own := w.Tenant("acme")
		admin := w.Login(own, Prod)
		direct, hidden := plantKeys(t, w, admin)
		session := w.Login(direct, Prod)

		require.ElementsMatch(t, []string{idOfKey(direct), idOfKey(hidden)}, idsOfKeys(remove(admin, false).GetEnded()), route)
		require.False(t, logsIn(t, w.Replica, direct) || logsIn(t, w.Replica, hidden), route)
		Refused(session.GetSession(t.Context(), &icev1.GetSessionRequest{}))(t, refusal.BadCredential)
		require.True(t, logsIn(t, w.Replica, own), route)

		direct, hidden = plantKeys(t, w, admin)
		require.Len(t, remove(admin, true).GetKept(), 2, route)
		require.True(t, logsIn(t, w.Replica, direct) && logsIn(t, w.Replica, hidden), route)
		later := &icev1.RevokeKeysRequest{Target: &icev1.RevokeKeysRequest_Member{Member: "Leaver"}, Descendants: true}
		require.Len(t, Must(admin.RevokeKeys(t.Context(), later))(t).Keys, 2, route)
	}
}

func TestDemotionEndsTheKeysThatTheAdminMinted(t *testing.T) {
	t.Parallel()
	for route, demote := range map[string]func(admin *Client, keep bool) *icev1.MintedKeys{
		"update": func(admin *Client, keep bool) *icev1.MintedKeys {
			return Must(admin.UpdateMember(t.Context(), &icev1.UpdateMemberRequest{Name: "leaver", Role: Editor.Enum(), KeepKeys: keep}))(t).MintedKeys
		},
		"import": func(admin *Client, keep bool) *icev1.MintedKeys {
			request := &icev1.ImportMembersRequest{Members: []*icev1.ImportedMember{{Name: "leaver", Role: Editor}}, KeepKeys: keep}
			return Must(admin.ImportMembers(t.Context(), request))(t).MintedKeys
		},
	} {
		w := New(t)
		admin := w.Login(w.Tenant("acme"), Prod)
		direct, hidden := plantKeys(t, w, admin)
		theirOwn := mintAPIKey(t, admin, "leaver")

		require.Len(t, demote(admin, true).GetKept(), 2, route)
		require.True(t, logsIn(t, w.Replica, direct) && logsIn(t, w.Replica, hidden), route)

		Must(admin.UpdateMember(t.Context(), &icev1.UpdateMemberRequest{Name: "leaver", Role: Admin.Enum()}))(t)
		require.ElementsMatch(t, []string{idOfKey(direct), idOfKey(hidden)}, idsOfKeys(demote(admin, false).GetEnded()), route)
		require.False(t, logsIn(t, w.Replica, direct) || logsIn(t, w.Replica, hidden), route)
		require.True(t, logsIn(t, w.Replica, theirOwn), route)
	}
}

func TestAnImportEndsTheKeysThatWereMintedForTheDemoted(t *testing.T) {
	t.Parallel()
	w := New(t)
	admin := w.Login(w.Tenant("acme"), Prod)
	leaver, first, second := admin.Hire("leaver", Admin), admin.Hire("first", Admin), admin.Hire("second", Admin)
	byLeaver, byFirst := mintAPIKey(t, w.Login(leaver, Prod), "first"), mintAPIKey(t, w.Login(first, Prod), "second")
	Must(admin.ImportMembers(t.Context(), &icev1.ImportMembersRequest{Prune: true, Members: []*icev1.ImportedMember{
		{Name: "admin"}, {Name: "first", Role: Editor}, {Name: "second", Role: Editor},
	}}))(t)
	require.False(t, logsIn(t, w.Replica, byLeaver) || logsIn(t, w.Replica, byFirst))
	require.True(t, logsIn(t, w.Replica, first) && logsIn(t, w.Replica, second))
}

func TestRemovalKeepsTheLastAdminsWayIn(t *testing.T) {
	t.Parallel()
	w := New(t)
	founder := w.Login(w.Tenant("acme"), Prod)
	inUse, spare := founder.Hire("successor", Admin), mintAPIKey(t, founder, "successor")
	keys := Must(w.Login(inUse, Prod).RemoveMember(t.Context(), &icev1.RemoveMemberRequest{Name: "admin"}))(t).MintedKeys
	require.Equal(t, []string{idOfKey(inUse)}, idsOfKeys(keys.Kept))
	require.True(t, logsIn(t, w.Replica, inUse))
	require.False(t, logsIn(t, w.Replica, spare))

	successor := w.Login(inUse, Prod)
	third, viewer := successor.Hire("third", Admin), successor.Hire("viewer", Viewer)
	Must(successor.RemoveMember(t.Context(), &icev1.RemoveMemberRequest{Name: "successor"}))(t)
	require.True(t, logsIn(t, w.Replica, third))
	require.False(t, logsIn(t, w.Replica, viewer))
}

func TestRevokingWhatAFormerAdminMintedKeepsTheLastAdminsWayIn(t *testing.T) {
	t.Parallel()
	for route, dismiss := range map[string]func(successor *Client){
		"removed": func(successor *Client) {
			Must(successor.RemoveMember(t.Context(), &icev1.RemoveMemberRequest{Name: "admin", KeepKeys: true}))(t)
		},
		"lowered": func(successor *Client) {
			Must(successor.UpdateMember(t.Context(), &icev1.UpdateMemberRequest{Name: "admin", Role: Editor.Enum()}))(t)
		},
	} {
		w := New(t)
		founder := w.Login(w.Tenant("acme"), Prod)
		inUse, spare := founder.Hire("successor", Admin), mintAPIKey(t, founder, "successor")
		successor := w.Login(inUse, Prod)
		dismiss(successor)

		request := &icev1.RevokeKeysRequest{Target: &icev1.RevokeKeysRequest_Member{Member: "admin"}, Descendants: true}
		response := Must(successor.RevokeKeys(t.Context(), request))(t)
		require.True(t, logsIn(t, w.Replica, inUse), route)
		require.False(t, logsIn(t, w.Replica, spare), route)
		require.Equal(t, []string{idOfKey(inUse)}, idsOfKeys(response.Kept), route)
	}
}

func TestSweepingDeadKeysLosesNothing(t *testing.T) {
	t.Parallel()
	w := New(t)
	w.Advance(-8 * 24 * time.Hour)
	own := w.Tenant("acme")
	admin := w.Login(own, Prod)
	_, hidden := plantKeys(t, w, admin)
	expired := Must(admin.CreateKey(t.Context(), &icev1.CreateKeyRequest{
		Member: "leaver", Kind: icev1.KeyKind_KEY_KIND_AGENT, Ttl: durationpb.New(time.Hour),
	}))(t).Secret
	revoked, idle := mintAPIKey(t, admin, "admin"), w.AddReplica()
	require.True(t, logsIn(t, idle, revoked))
	revokeKeyByID(t, admin, revoked)
	w.Advance(8 * 24 * time.Hour)

	db := Must(postgres.Open(t.Context(), w.Database.RuntimeURL))(t)
	defer db.Close()
	require.NoError(t, db.Sweep(t.Context(), time.Hour))
	for _, key := range []string{expired, revoked} {
		require.False(t, Must(db.As("acme").KeyExists(t.Context(), idOfKey(key)))(t))
	}
	require.False(t, logsIn(t, idle, revoked), "a replica that was idle must not miss the end of a swept key")
	Must(w.AddReplica().Login(own, Prod).RemoveMember(t.Context(), &icev1.RemoveMemberRequest{Name: "leaver"}))(t)
	require.False(t, logsIn(t, w.Replica, hidden))
}

func TestAMembersKeysAndSessionsAreBounded(t *testing.T) {
	Slow(t)
	t.Parallel()
	const quota = 1000
	w := New(t)
	own := w.Tenant("acme")
	admin := w.Login(own, Prod)
	brief := &icev1.CreateKeyRequest{Kind: icev1.KeyKind_KEY_KIND_AGENT, Ttl: durationpb.New(time.Hour)}
	for range quota - 1 {
		Must(admin.CreateKey(t.Context(), brief))(t)
	}
	Refused(admin.CreateKey(t.Context(), brief))(t, refusal.QuotaExceeded)
	admin.Hire("another", Viewer)

	w.Advance(2 * time.Hour)
	Must(admin.CreateKey(t.Context(), brief))(t)
	require.Len(t, Must(admin.ListKeys(t.Context(), &icev1.ListKeysRequest{Member: "admin"}))(t).Keys, 2)

	second := w.Login(own, Prod)
	for range quota - 1 {
		w.Login(own, Prod)
	}
	Refused(admin.GetSession(t.Context(), &icev1.GetSessionRequest{}))(t, refusal.BadCredential)
	Must(second.GetSession(t.Context(), &icev1.GetSessionRequest{}))(t)
}
