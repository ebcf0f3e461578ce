// Package migrations holds the database schema, as SQL that only moves forward.
package migrations

import "embed"

// Files are the numbered steps, in goose's format.
//
//go:embed 0*.sql
var Files embed.FS

// Privileges is all that the runtime role may do. It is applied anew after every migration,
// with the role's name in place of :runtime.
//
//go:embed privileges.sql
var Privileges string
