// Package office is the project that werk demo runs: invoices, reminders,
// appointments and deals of a small firm.
package office

import (
	"database/sql"
	"embed"
	"errors"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // registers "sqlite"
)

//go:embed *.yaml */*.yaml data/*.sql
var files embed.FS

// Create writes the project and its SQLite database into dir. It overwrites no file.
func Create(dir string) error {
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "data", "office.db"))
	if err != nil {
		return err
	}
	tables, tablesErr := files.ReadFile("data/office.sql")
	appointments, appointmentsErr := files.ReadFile("data/appointments.sql")
	_, err = db.Exec("BEGIN;" + string(tables) + string(appointments) + "COMMIT")
	return errors.Join(tablesErr, appointmentsErr, err, db.Close())
}
