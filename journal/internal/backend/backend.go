// Package backend is what the shared SQL of the journal needs from a database.
package backend

import (
	"context"
	"database/sql"

	"github.com/pressly/goose/v3"
)

// Now stands in a statement for the database's clock, in Unix milliseconds.
const Now = "{now}"

// A Statement is one part of a transaction. It cannot depend on what an earlier
// one returns, so a backend may send them all at once.
type Statement struct {
	SQL  string
	Args []any
	Scan []any // for the one integer that it returns, if any
	Else error // if set, touching no row fails the transaction with this error
	// Repeatable, on a transaction's first statement, says that it need not wait
	// for the disk: it is synced soon, and if the power fails first, the work is done again.
	Repeatable bool
}

// A Backend is one kind of database.
type Backend interface {
	DB() *sql.DB
	// Query runs a read.
	Query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	// Write runs the statements in one transaction, and returns when it is on disk.
	Write(ctx context.Context, statements ...Statement) error
	// Goose returns how to migrate this database.
	Goose() (goose.Dialect, []goose.ProviderOption, error)
	// SearchTables makes werk_search (place, thread, words, text), with an index of its words.
	SearchTables() string
	// Matching returns a query for the highest $3 places below $2 whose words have all keys, and its $1.
	Matching(keys []string) (query, expression string)
	// Scrub removes what deleted rows have left in the database's files.
	Scrub(ctx context.Context) error
	Close() error
}
