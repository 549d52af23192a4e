package knowledge

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Migrate brings the tables of the index and the uploads up to date, in SQLite or
// PostgreSQL. A Base does that by itself when it is first used.
func Migrate(ctx context.Context, db *sql.DB) error {
	dialect := goose.DialectSQLite3
	if db.QueryRowContext(ctx, `SELECT version()`).Scan(new(string)) == nil { // SQLite has no such function
		dialect = goose.DialectPostgres
	}
	files, _ := fs.Sub(migrations, "migrations")
	provider, err := goose.NewProvider(dialect, db, files,
		goose.WithTableName("werk_knowledge_version"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	// Of two processes that migrate at once, one fails, and finds the work done when it looks again.
	const attempts = 4
	for attempt := 1; ; attempt++ {
		have, want, err := provider.GetVersions(ctx)
		switch {
		case err == nil && have > want:
			return errors.New("it was written by a newer version of werk; upgrade werk to open it")
		case err == nil && have < want:
			_, err = provider.Up(ctx)
		}
		if err == nil || attempt == attempts || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
