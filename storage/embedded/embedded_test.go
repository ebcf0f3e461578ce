package embedded_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/ice-develop/ice/storage/embedded"
)

func TestDatabases(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"PGHOST": t.TempDir(), "PGPORT": "1", "PGUSER": "other", "PGDATABASE": "other", "PGDATA": t.TempDir(),
		"PGSSLMODE": "require", "PGTARGETSESSIONATTRS": "standby", "PGREQUIREAUTH": "scram-sha-256",
		"PGCHANNELBINDING": "require", "PGOPTIONS": "-c synchronous_commit=off",
	} {
		t.Setenv(name, value)
	}
	p := start(t, "relative")

	var callers errgroup.Group
	for i := range 8 {
		callers.Go(func() error {
			_, err := p.Database(t.Context(), fmt.Sprint("db", i%2))
			return err
		})
	}
	require.NoError(t, callers.Wait())
	database, err := p.Database(t.Context(), "db0")
	require.NoError(t, err)

	const who = `SELECT concat_ws(' ', rolname, rolsuper OR rolbypassrls OR rolcreaterole OR rolcreatedb, datname, datdba = r.oid)
		FROM pg_roles r, pg_database WHERE rolname = current_user AND datname = current_database()`
	wantAnswer(t, database.OwnerURL, who, "ice_owner f db0 t")
	wantAnswer(t, database.RuntimeURL, who, "ice_runtime f db0 f")
	wantAnswer(t, p.SuperuserURL("db1"), who, "postgres t db1 f")
	for setting, want := range map[string]string{
		"server_encoding": "UTF8", "fsync": "on", "synchronous_commit": "on", "listen_addresses": "", "max_connections": "300",
	} {
		wantAnswer(t, database.RuntimeURL, "SHOW "+setting, want)
	}
	wantPrivate(t, socketDir(t, database.OwnerURL))

	_, err = p.Database(t.Context(), strings.Repeat("x", 64))
	assert.ErrorContains(t, err, "1 to 63")
}

func TestRestarts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	data := filepath.Join(dir, "data")
	pidFile := filepath.Join(data, "postmaster.pid")
	// What a crash during initdb leaves.
	write(t, filepath.Join(dir, "data.new", "PG_VERSION"), "15\n")

	p := start(t, dir)
	wantAnswer(t, p.SuperuserURL("postgres"), visit, "1")
	pidLines := strings.Split(read(t, pidFile), "\n")

	t.Log("PostgreSQL itself is killed")
	var pid int
	_, err := fmt.Sscan(pidLines[0], &pid)
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	<-p.Exited()
	assert.ErrorContains(t, p.Stop(), "killed")

	t.Log("an unrelated process of the same user has its ID")
	info, err := os.Stat(data)
	require.NoError(t, err)
	unrelated := exec.CommandContext(t.Context(), "sleep", "600")
	if os.Geteuid() == 0 {
		unrelated.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: info.Sys().(*syscall.Stat_t).Uid}}
	}
	require.NoError(t, unrelated.Start())
	t.Cleanup(func() { _ = unrelated.Wait() })
	pidLines[0] = fmt.Sprint(unrelated.Process.Pid)
	write(t, pidFile, strings.Join(pidLines, "\n"))
	p = start(t, dir)
	wantAnswer(t, p.SuperuserURL("postgres"), visit, "2")
	require.NoError(t, p.Stop())

	t.Log("a predecessor is still shutting down")
	predecessor, err := os.Open(data)
	require.NoError(t, err)
	require.NoError(t, syscall.Flock(int(predecessor.Fd()), syscall.LOCK_EX))
	brief, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err = embedded.Start(brief, dir)
	assert.ErrorContains(t, err, "still runs")
	require.NoError(t, predecessor.Close())

	t.Log("the configuration is broken")
	overrides := filepath.Join(data, "postgresql.auto.conf")
	write(t, overrides, "no_such_setting = 1\n")
	_, err = embedded.Start(t.Context(), dir)
	assert.ErrorContains(t, err, "no_such_setting")
	write(t, overrides, "")

	if os.Geteuid() == 0 {
		t.Log("root has copied the data")
		require.NoError(t, exec.Command("chown", "-R", "0:0", data).Run())
	}
	wantAnswer(t, start(t, dir).SuperuserURL("postgres"), visit, "3")
}

func TestDataOfAnotherVersionIsKept(t *testing.T) {
	for version, want := range map[string]string{"99\n": "made by PostgreSQL 99", "": "no valid PG_VERSION"} {
		dir := t.TempDir()
		name := filepath.Join(dir, "data", "PG_VERSION")
		write(t, name, version)
		_, err := embedded.Start(t.Context(), dir)
		assert.ErrorContains(t, err, want)
		if got := read(t, name); got != version {
			t.Errorf("PG_VERSION became %q", got)
		}
	}
}

// visit counts how often it has been run.
const visit = `CREATE TABLE IF NOT EXISTS visits (); INSERT INTO visits DEFAULT VALUES; SELECT count(*) FROM visits`

// ask returns the first value of the last statement.
func ask(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func start(t *testing.T, dir string) *embedded.Postgres {
	t.Helper()
	p, err := embedded.Start(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = p.Stop() })
	return p
}

func socketDir(t *testing.T, databaseURL string) string {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	require.NoError(t, err)
	return parsed.Query().Get("host")
}

func write(t *testing.T, name, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func wantAnswer(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := ask(t.Context(), url, sql); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", sql, got, err, want)
	}
}

func wantPrivate(t *testing.T, dir string) {
	t.Helper()
	info, err := os.Stat(dir)
	require.NoError(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("%s has mode %v", dir, info.Mode())
	}
}
