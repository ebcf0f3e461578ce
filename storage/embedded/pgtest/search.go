package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ice-develop/ice/storage/embedded"
)

// Holds reports whether any row of any table has the text, plain or as bytes.
func Holds(t testing.TB, database embedded.Database, text string) (found bool) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database.OwnerURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	err = conn.QueryRow(t.Context(), `
		SELECT bool_or(strpos(content, $1) > 0 OR strpos(content, encode(convert_to($1, 'UTF8'), 'hex')) > 0)
		FROM pg_tables, LATERAL (SELECT query_to_xml(format('SELECT t::text FROM %I t', tablename), false, true, '')::text) dump (content)
		WHERE schemaname = current_schema()`, text).Scan(&found)
	if err != nil {
		t.Fatal(err)
	}
	return found
}
