package postgres_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ice-develop/ice/storage/embedded/pgtest"
	"github.com/ice-develop/ice/storage/postgres"
	. "github.com/ice-develop/ice/test/icetest"
)

// The sizes of the tables, in rows of testdata/fill.sql.
const tiny, large = 10, 10_000

// A connection keeps a statement's plan until the next ANALYZE, so a plan must be good whenever it was made.
func TestQueriesReadOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	t.Run("without statistics", func(t *testing.T) {
		t.Parallel()
		d := newMeteredDatabase(t)
		d.fill(t, 1, tiny)
		early := d.openAndPlan(t)
		d.fill(t, tiny+1, large)
		t.Run("planned when tiny", func(t *testing.T) { d.check(t, early) })
		t.Run("planned when large", func(t *testing.T) { d.check(t, d.open(t)) })
	})
	t.Run("with statistics", func(t *testing.T) {
		t.Parallel()
		d := newMeteredDatabase(t)
		d.fill(t, 1, tiny)
		d.exec(t, `ANALYZE`)
		early := d.openAndPlan(t)
		d.fill(t, tiny+1, large)
		// The barriers save themselves the call of act_as, and scan a table that they know as tiny until the next ANALYZE.
		t.Run("planned when tiny", func(t *testing.T) { d.check(t, early, "Revisions", "RecordCalls") })
		// Enough changes to other databases' schemas also make a connection plan again.
		t.Run("planned when large, but analyzed when tiny", func(t *testing.T) { d.check(t, d.open(t), "Revisions", "RecordCalls") })
		d.exec(t, `ANALYZE`)
		t.Run("planned when large", func(t *testing.T) { d.check(t, d.open(t)) })

		for _, table := range tables(t, d.superuser) {
			var rows int
			require.NoError(t, d.superuser.QueryRow(t.Context(), `SELECT count(*) FROM `+table).Scan(&rows))
			assert.True(t, rows >= smallTenants || table == "compatibility" || table == "late_uses", "add %s to testdata/fill.sql", table)
		}
	})
}

func TestEveryQueryHasALimitOnWhatItReads(t *testing.T) {
	// These only insert, or run no query.
	known := []string{"As", "Busy", "Close", "CreateTenant", "FlushStatistics", "PostMail", "Release"}
	for _, q := range queries() {
		known = append(known, strings.Fields(q.name)[0])
	}
	for _, receiver := range []any{&postgres.DB{}, &postgres.Scope{}, &postgres.Lock{}} {
		for method := range reflect.TypeOf(receiver).Methods() {
			assert.True(t, slices.Contains(known, method.Name), "add %s to queries_test.go", method.Name)
		}
	}
}

// A meteredDatabase counts what is read from its tables.
type meteredDatabase struct {
	runtimeURL string
	superuser  *pgx.Conn
}

func newMeteredDatabase(t *testing.T) *meteredDatabase {
	database := pgtest.Database(t)
	runtime := Must(pgx.ParseConfig(database.RuntimeURL))(t)
	require.NoError(t, postgres.Migrate(t.Context(), database.OwnerURL, runtime.User))
	d := &meteredDatabase{runtimeURL: database.RuntimeURL, superuser: connect(t, pgtest.SuperuserURL(t, database))}
	for _, table := range tables(t, d.superuser) {
		d.exec(t, `ALTER TABLE `+table+` SET (autovacuum_enabled = off)`)
	}
	return d
}

func (d *meteredDatabase) exec(t *testing.T, sql string) {
	Must(d.superuser.Exec(t.Context(), sql))(t)
	Must(d.superuser.Exec(t.Context(), `SELECT pg_stat_force_next_flush()`))(t)
}

func (d *meteredDatabase) fill(t *testing.T, first, last int) {
	script := string(Must(os.ReadFile("testdata/fill.sql"))(t))
	d.exec(t, strings.NewReplacer(":first", strconv.Itoa(first), ":last", strconv.Itoa(last)).Replace(script))
}

func (d *meteredDatabase) open(t *testing.T) *postgres.DB {
	db := Must(postgres.Open(t.Context(), d.runtimeURL+"&pool_max_conns=1"))(t)
	t.Cleanup(db.Close)
	return db
}

// openAndPlan runs each query until PostgreSQL, left to itself, would settle on a plan.
func (d *meteredDatabase) openAndPlan(t *testing.T) *postgres.DB {
	const customPlans = 5
	db := d.open(t)
	for _, q := range queries() {
		for range customPlans + 1 {
			_, err := q.run(t.Context(), db)
			require.NoError(t, err, q.name)
		}
	}
	return db
}

func (d *meteredDatabase) check(t *testing.T, db *postgres.DB, exempt ...string) {
	before := d.reads(t, db)
	for _, q := range queries() {
		found, err := q.run(t.Context(), db)
		require.NoError(t, err, q.name)
		assert.Equal(t, q.finds, found, "what %s finds", q.name)

		after := d.reads(t, db)
		total, sources := 0, ""
		for relation, count := range after {
			if read := count - before[relation]; read > 0 {
				total += read
				sources += fmt.Sprintf(" %s=%d", relation, read)
			}
		}
		assert.GreaterOrEqual(t, total, found, "the reads of %s were not counted", q.name)
		if total > q.limit && !slices.Contains(exempt, q.name) {
			t.Errorf("%s read %d, want at most %d:%s", q.name, total, q.limit, sources)
		}
		before = after
	}
}

// reads counts, by table or index, the rows scanned so far. It adds an index's pages, since
// a scan that cannot use the index's first columns passes over entries without counting them.
func (d *meteredDatabase) reads(t *testing.T, db *postgres.DB) map[string]int {
	require.NoError(t, db.FlushStatistics(t.Context()))
	rows, _ := d.superuser.Query(t.Context(), `
		SELECT relname::text, pg_stat_get_tuples_returned(oid) + CASE relkind WHEN 'i' THEN pg_stat_get_blocks_fetched(oid) ELSE 0 END
		FROM pg_class WHERE relnamespace = 'public'::regnamespace`)
	counts := map[string]int{}
	var relation string
	var count int
	Must(pgx.ForEachRow(rows, []any{&relation, &count}, func() error {
		counts[relation] = count
		return nil
	}))(t)
	return counts
}
