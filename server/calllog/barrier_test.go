package calllog_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/calllog"
	"github.com/ice-develop/ice/storage/embedded/pgtest"
	"github.com/ice-develop/ice/storage/postgres"
	. "github.com/ice-develop/ice/test/icetest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A rig is a log of its own beside a server, where acme has granted a tool.
type rig struct {
	*World
	t     *testing.T
	acme  *Client
	db    *postgres.DB
	log   *calllog.Log
	owner *pgx.Conn
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{World: New(t), t: t}
	r.acme = r.Login(r.Tenant("acme"), Prod)
	r.acme.Adopt(r.acme.Release(r.ICE(Prod), App("shop", Tool("get", Viewer, ""))), "role:viewer")
	r.db = Must(postgres.Open(t.Context(), r.Database.RuntimeURL))(t)
	t.Cleanup(r.db.Close)
	r.log = calllog.New(r.db, slog.New(slog.DiscardHandler), time.Now)
	t.Cleanup(r.log.Close)
	r.owner = Must(pgx.Connect(t.Context(), r.Database.OwnerURL))(t)
	t.Cleanup(func() { _ = r.owner.Close(context.Background()) })
	return r
}

// A decision is a call, and the revisions that allowed it.
type decision struct {
	call          *postgres.Call
	own, platform postgres.Revision
}

func (r *rig) decide(tenant, id string) decision {
	revisions := Must(r.db.Revisions(r.t.Context(), []string{tenant, "ice"}))(r.t)
	key := postgres.CallKey{Tenant: tenant, Mode: Prod.Mode(), Moment: postgres.Moment{At: time.Unix(4e9, 0), ID: id}}
	return decision{&postgres.Call{CallKey: key}, revisions[tenant], revisions["ice"]}
}

func (r *rig) begin(d decision) bool {
	return Must(r.log.BeginAt(r.t.Context(), d.call, d.own, d.platform))(r.t)
}

// beginAside returns once the call waits for its commit. The function that it returns waits for the answer.
func (r *rig) beginAside(d decision) func() bool {
	waiting, answer := make(chan struct{}), make(chan bool, 1)
	ctx := watchedContext{r.t.Context(), sync.OnceFunc(func() { close(waiting) })}
	go func() {
		current, err := r.log.BeginAt(ctx, d.call, d.own, d.platform)
		assert.NoError(r.t, err)
		answer <- current
	}()
	<-waiting
	return func() bool { return <-answer }
}

type watchedContext struct {
	context.Context
	onWait func()
}

func (c watchedContext) Done() <-chan struct{} {
	c.onWait()
	return c.Context.Done()
}

func (r *rig) revoke() {
	Must(r.acme.Revoke(r.t.Context(), &icev1.RevokeRequest{App: "acme/shop", Subject: "role:viewer"}))(r.t)
}

func (r *rig) exec(sql string, arguments ...any) {
	Must(r.owner.Exec(r.t.Context(), sql, arguments...))(r.t)
}

func (r *rig) stored() []string {
	rows, _ := r.owner.Query(r.t.Context(), `SELECT id FROM calls ORDER BY id`)
	return Must(pgx.CollectRows(rows, pgx.RowTo[string]))(r.t)
}

func TestARecordCommitsOnlyAtTheRevisionsDecidedOn(t *testing.T) {
	r := newRig(t)
	assert.True(t, r.begin(r.decide("acme", "current")))

	revoked := r.decide("acme", "revoked")
	r.revoke()
	assert.False(t, r.begin(revoked))

	publisher := r.ICE(Prod)
	suspended := r.decide("acme", "suspended")
	Must(publisher.SuspendTenant(t.Context(), &icev1.SuspendTenantRequest{Tenant: "acme", Reason: "Its contract has ended."}))(t)
	suspended.own = r.decide("acme", "").own
	assert.False(t, r.begin(suspended), "only ice has changed")

	restored := r.decide("acme", "restored")
	restored.own.Head = revoked.own.Head
	assert.False(t, r.begin(restored), "the same number in another history")
	assert.False(t, r.begin(decision{call: r.decide("acme", "no revisions").call}))
	assert.False(t, r.begin(r.decide("nobody", "no tenant")))

	assert.True(t, r.begin(r.decide("acme", "suspended again")))
	assert.Equal(t, []string{"current", "suspended again"}, r.stored())
}

func TestARecordIsNoBarrierForAProgramThatMayNotServe(t *testing.T) {
	r := newRig(t)
	outdated, plain := r.decide("acme", "outdated"), r.decide("acme", "plain")
	r.exec(`UPDATE compatibility SET oldest_program = (SELECT max(version_id) + 1 FROM goose_db_version)`)
	assert.False(t, r.begin(outdated))
	require.NoError(t, r.log.Begin(t.Context(), plain.call))
	assert.Equal(t, []string{"plain"}, r.stored())
}

func TestACallNeverJoinsTheCommitInFlight(t *testing.T) {
	r := newRig(t)
	r.Tenant("globex")
	early, late, other := r.decide("acme", "early"), r.decide("acme", "late"), r.decide("globex", "other")

	// An uncommitted row with the same key holds the first statement up, after it has read the revisions.
	r.exec(`BEGIN`)
	r.exec(`INSERT INTO calls VALUES ('acme', 'production', $1, 'early', '', '', '', '', 0, '', '', 0)`, early.call.At)
	earlyAnswer := r.beginAside(early)
	require.Eventually(t, func() (blocked bool) {
		const query = `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`
		return r.owner.QueryRow(t.Context(), query).Scan(&blocked) == nil && blocked
	}, time.Minute, time.Millisecond)

	r.revoke()
	otherAnswer, lateAnswer, freshAnswer := r.beginAside(other), r.beginAside(late), r.beginAside(r.decide("acme", "fresh"))
	r.exec(`ROLLBACK`)
	assert.Equal(t, []bool{true, true, false, true}, []bool{earlyAnswer(), otherAnswer(), lateAnswer(), freshAnswer()})
	assert.Equal(t, []string{"early", "fresh", "other"}, r.stored())

	var commits int
	require.NoError(t, r.owner.QueryRow(t.Context(), `SELECT count(DISTINCT xmin::text) FROM calls`).Scan(&commits))
	assert.Equal(t, 2, commits)
}

func TestARecordThatFailedIsWrittenLaterAtAnyRevision(t *testing.T) {
	r := newRig(t)
	d := r.decide("acme", "failed")
	r.exec(`ALTER TABLE calls ADD CONSTRAINT full_disk CHECK (false)`)
	current, err := r.log.BeginAt(t.Context(), d.call, d.own, d.platform)
	require.Error(t, err)
	assert.False(t, current)

	r.revoke()
	r.exec(`ALTER TABLE calls DROP CONSTRAINT full_disk`)
	require.NoError(t, r.log.Flush(t.Context()))
	assert.Equal(t, []string{"failed"}, r.stored())
}
