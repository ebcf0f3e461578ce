// Package postgres is all of ICE's SQL. Reads go through a Scope and writes through a Change,
// each bound to one tenant by row-level security.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultConnections = 16
	connectTimeout     = 5 * time.Second
	genericPlans       = "force_generic_plan"
)

var (
	// ErrUnavailable means that the database gave no answer. A change may still have been committed.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrConflict means that a change met a row that it did not expect, and was rolled back.
	ErrConflict = errors.New("conflict")
)

// DB is a connection pool to the primary.
type DB struct {
	pool *pgxpool.Pool
	// The barrier and the call log have a connection each, so that no busy tenant can starve them.
	barrier, recorder *pgxpool.Pool
	writers           turns
}

// Open connects as the runtime role. It refuses a role that row-level security does not bind,
// a schema of another version, and a database that acknowledges commits before they are durable.
func Open(ctx context.Context, url string) (*DB, error) {
	return open(ctx, url, (*DB).checkSchema, (*DB).checkRowSecurity, (*DB).checkDurability)
}

// OpenAsOwner connects as the role that owns the tables, for an operator's commands.
func OpenAsOwner(ctx context.Context, url string) (*DB, error) {
	return open(ctx, url, (*DB).checkSchema)
}

func open(ctx context.Context, url string, checks ...func(*DB, context.Context) error) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	// Planning a query anew would cost more than running it, so all but the tailored ones keep one plan, on their index.
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET plan_cache_mode = `+genericPlans+`; SET enable_seqscan = off; SET jit = off`)
		return err
	}
	single := config.Copy()
	single.MinConns, single.MinIdleConns, single.MaxConns = 0, 0, 1

	db := &DB{}
	for pool, config := range map[**pgxpool.Pool]*pgxpool.Config{&db.pool: config, &db.barrier: single, &db.recorder: single.Copy()} {
		// It fails only on a bad size, and connects later.
		if *pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
			return nil, err
		}
	}
	for _, check := range checks {
		if err := check(db, ctx); err != nil {
			db.Close()
			return nil, err
		}
	}
	return db, nil
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the database URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// A standby may lag behind a revoke.
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	return config, nil
}

// Busy counts the connections in use, apart from the barrier's and the call log's.
func (db *DB) Busy() int { return int(db.pool.Stat().AcquiredConns()) }

// Close waits for queries in flight.
func (db *DB) Close() {
	db.pool.Close()
	db.barrier.Close()
	db.recorder.Close()
}

func (db *DB) checkRowSecurity(ctx context.Context) error {
	var role string
	var bound bool
	err := db.pool.QueryRow(ctx, `
		SELECT current_user, bool_and(row_security_active(oid)) FROM pg_class
		WHERE oid IN (SELECT polrelid FROM pg_policy)
		  AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'members'::regclass)`).Scan(&role, &bound)
	if err == nil && !bound {
		return fmt.Errorf("database role %q bypasses row-level security: "+
			"serve as a role that is no superuser, has no BYPASSRLS and does not own the tables", role)
	}
	return err
}

func (db *DB) checkDurability(ctx context.Context) error {
	var setting string
	err := db.pool.QueryRow(ctx, `SHOW synchronous_commit`).Scan(&setting)
	if err == nil && setting == "off" {
		return errors.New("synchronous_commit is off, so a crash could undo a revoke: turn it on for the runtime role")
	}
	return err
}
