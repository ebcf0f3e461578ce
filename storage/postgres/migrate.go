package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/ice-develop/ice/migrations"
)

// Migrate brings the schema up to date as the owner role, and gives the runtime role its privileges.
// Any number may run at once.
func Migrate(ctx context.Context, ownerURL, runtimeRole string) error {
	config, err := parseURL(ownerURL)
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	defer func() { _ = db.Close() }()

	// One lock covers goose's own table, the steps and the grants; none of them is safe to run twice at once.
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, lock.DefaultLockID); err != nil {
		return err
	}

	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	version, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	if err := compareSchema(version); err != nil {
		return err
	}
	privileges := strings.ReplaceAll(migrations.Privileges, ":runtime", pgx.Identifier{runtimeRole}.Sanitize())
	if _, err := conn.ExecContext(ctx, privileges); err != nil {
		return fmt.Errorf("granting privileges to the runtime role %q (create it first, or name another): %w", runtimeRole, err)
	}
	return nil
}

func (db *DB) checkSchema(ctx context.Context) error {
	var version int64
	err := db.pool.QueryRow(ctx, `SELECT max(version_id) FROM goose_db_version`).Scan(&version)
	// Class 42 is a missing table or a missing privilege.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failure.Code, "42") {
		return fmt.Errorf("the database is not set up for this role: run `ice migrate` (%w)", err)
	}
	if err != nil {
		return err
	}
	return compareSchema(version)
}

func compareSchema(version int64) error {
	steps, err := fs.ReadDir(migrations.Files, ".")
	if err != nil {
		return err
	}
	switch known := int64(len(steps)); {
	case version < known:
		return fmt.Errorf("the database has schema %d and this program needs %d: run `ice migrate`", version, known)
	case version > known:
		return fmt.Errorf("the database has schema %d, newer than this program's %d: run a newer ice", version, known)
	}
	return nil
}
