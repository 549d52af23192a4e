package app

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/knowledge"
)

// backedUp lists the tables beside the journal's that nothing could rebuild.
var backedUp = []string{"werk_accounts", "werk_credentials", "werk_knowledge_uploads"}

// Backup writes one moment of the project's data to a new file, while the
// project stays in use. The file is a SQLite database, whatever the project's is.
func (a *App) Backup(ctx context.Context, path string) (rows int, err error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%w backup file: %s exists already", werk.ErrInvalid, path)
	}
	records, err := a.Records(ctx)
	if err != nil {
		return 0, err
	}
	// It gets its name only when it is whole.
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".werk-backup-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "backup")
	backup, err := openBackup(ctx, draft)
	if err != nil {
		return 0, err
	}
	rows, err = copyData(ctx, records.Store, backup)
	if err = errors.Join(err, backup.Close()); err != nil {
		return 0, err
	}
	return rows, os.Rename(draft, path)
}

func copyData(ctx context.Context, from, to *journal.Store) (int, error) {
	for _, store := range []*journal.Store{from, to} {
		if _, err := store.DB().ExecContext(ctx, knowledge.UploadsTable); err != nil {
			return 0, err
		}
	}
	return to.Copy(ctx, from, backedUp...)
}

func openBackup(ctx context.Context, path string) (*journal.Store, error) {
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if _, err := accounts.Open(ctx, store); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

// Restored says what a restore brought back.
type Restored struct {
	Rows int `json:"rows"`
	// Cancelled lists the runs that were under way, or decided, in the backup. They may have
	// gone on after it, so letting them go on again could repeat a write.
	Cancelled []string `json:"cancelled"`
	Waiting   int      `json:"waiting"` // runs that wait for a person, as they did
}

// Restore fills the project's database, which must be empty, from a backup,
// which it leaves as it is.
func (a *App) Restore(ctx context.Context, path string) (Restored, error) {
	scratch, err := os.MkdirTemp("", "werk-restore-")
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(scratch)
	copied := filepath.Join(scratch, "backup")
	if err := copyBackup(path, copied); err != nil {
		return Restored{}, fmt.Errorf("%w backup file: %w", werk.ErrInvalid, err)
	}
	backup, err := openBackup(ctx, copied)
	if err != nil {
		return Restored{}, fmt.Errorf("%w backup file %s: %w", werk.ErrInvalid, path, errors.Unwrap(err))
	}
	defer backup.Close()
	restored, err := cancelUnderWay(ctx, backup)
	for _, w := range workflowsOf(a.Project()).byName {
		err = errors.Join(err, w.ForgetMissed(ctx, backup))
	}
	if err != nil {
		return restored, err
	}
	records, err := a.Records(ctx)
	if err != nil {
		return restored, err
	}
	if restored.Rows, err = copyData(ctx, backup, records.Store); errors.Is(err, journal.ErrNotEmpty) {
		err = fmt.Errorf("%w target: %w; restore into a new database", werk.ErrInvalid, err)
	}
	if err == nil && postgres.Pool(records.Store) == nil {
		err = a.unpackUploads(ctx, records.Store.DB())
	}
	return restored, err
}

// unpackUploads moves documents that were uploaded to PostgreSQL into
// knowledge/, which is where a project on SQLite keeps them.
func (a *App) unpackUploads(ctx context.Context, db *sql.DB) error {
	for {
		var source, path string
		var data []byte
		err := db.QueryRowContext(ctx, `SELECT source, path, data FROM werk_knowledge_uploads LIMIT 1`).Scan(&source, &path, &data)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		file := filepath.Join("knowledge", source, filepath.FromSlash(path))
		if !filepath.IsLocal(filepath.FromSlash(path)) || !filepath.IsLocal(source) {
			return fmt.Errorf("%w backup file: it names the document %s", werk.ErrInvalid, file)
		}
		file = filepath.Join(a.Project().Dir, file)
		if _, err = os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
		} else if present, _ := os.ReadFile(file); !bytes.Equal(present, data) {
			err = fmt.Errorf("all else is restored, but %s is in the way of an uploaded document", file)
		}
		if err == nil {
			_, err = db.ExecContext(ctx, `DELETE FROM werk_knowledge_uploads WHERE source = $1 AND path = $2`, source, path)
		}
		if err != nil {
			return err
		}
	}
}

// copyBackup refuses any file but a whole backup: opening would make a journal of any SQLite database.
func copyBackup(from, to string) error {
	if _, err := os.Stat(from + "-wal"); err == nil {
		return fmt.Errorf("%s is a database in use; make a file with werk backup", from)
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close()); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", to)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.QueryRow(`SELECT max(version_id) FROM werk_journal_version`).Scan(new(int)); err != nil {
		return fmt.Errorf("%s is damaged, or is not from werk backup", from)
	}
	return nil
}

func cancelUnderWay(ctx context.Context, backup *journal.Store) (Restored, error) {
	restored := Restored{Cancelled: []string{}}
	runner := werk.NewRunner(werk.Config{Journal: backup, Agents: werk.Agents()})
	for _, status := range []werk.Status{werk.Running, werk.Waiting} {
		runs, err := backup.Runs(ctx, werk.RunFilter{Status: status, RootsOnly: true})
		if err != nil {
			return restored, err
		}
		for _, run := range runs {
			events, err := backup.Events(ctx, run.Thread, 0)
			if err != nil {
				return restored, err
			}
			if status == werk.Waiting && !holdsUnusedDecision(events) {
				restored.Waiting++
				continue
			}
			if _, err := runner.Cancel(ctx, run.ID, project.Operator); err != nil {
				return restored, err
			}
			restored.Cancelled = append(restored.Cancelled, run.ID)
		}
	}
	return restored, nil
}

// holdsUnusedDecision reports whether a call has its decision and has yet to go
// on, which it would do with nobody being asked again.
func holdsUnusedDecision(events []werk.Event) bool {
	decided := map[[2]string]bool{} // for each call that has asked and not ended
	for _, e := range events {
		call := [2]string{e.Run, e.Call}
		switch _, asked := decided[call]; {
		case e.Type == werk.EventRequestOpened:
			decided[call] = false
		case e.Type == werk.EventRequestDecided && asked:
			decided[call] = true
		case e.Type == werk.EventCallEnded:
			delete(decided, call)
		}
	}
	return slices.Contains(slices.Collect(maps.Values(decided)), true)
}
