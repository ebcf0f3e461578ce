package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// outcome is classify that also notices a restore. That makes the schema's types anew, so each statement
// that a connection had prepared would fail in its turn. New connections end that at the first failure.
func (db *DB) outcome(err error) error {
	const resultTypeChanged, typeLookupFailed = "0A000", "XX000"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.Code != resultTypeChanged && failure.Code != typeLookupFailed {
		return classify(err)
	}
	db.pool.Reset()
	db.barrier.Reset()
	db.recorder.Reset()
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
