package ops

import (
	"bytes"
	"cmp"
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
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
)

// Restored says what a restore brought back.
type Restored struct {
	Rows int `json:"rows"`
	// Cancelled lists the runs that were under way, or decided, in the backup. They may have
	// gone on after it, so letting them go on again could repeat a write.
	Cancelled []string `json:"cancelled"`
	Waiting   int      `json:"waiting"` // how many runs are in Held
	// Held lists the runs that waited for a person. They stay until one acts, even past their deadline.
	Held []string `json:"held"`
	// Verified says that the backup had a checksum, which those of the first release lack.
	Verified bool `json:"verified"`
}

// Restore fills a project's database, which must be empty, from a backup, which it leaves as it is.
// Nothing in it moves by itself afterwards. The target is opened only for a sound backup.
func Restore(
	ctx context.Context, p *project.Project, path string, target func(context.Context) (records.Records, error),
) (Restored, error) {
	scratch, err := os.MkdirTemp("", "werk-restore-")
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(scratch)
	backup, verified, err := openCopy(ctx, path, filepath.Join(scratch, "backup"))
	if err != nil {
		return Restored{}, fmt.Errorf("%w backup file %s: %w", werk.ErrInvalid, path, err)
	}
	defer backup.Store.Close()
	// All of this happens in the copy, so the target gets it in one transaction.
	restored, err := bringToRest(ctx, p, backup)
	if err != nil {
		return restored, err
	}
	restored.Verified = verified
	to, err := target(ctx)
	if err != nil {
		return restored, err
	}
	restored.Rows, err = copyData(ctx, backup.Store, to.Store)
	if errors.Is(err, journal.ErrNotEmpty) {
		return restored, fmt.Errorf("%w target: %w; restore into a new database", werk.ErrInvalid, err)
	}
	if err == nil && postgres.Pool(to.Store) == nil {
		err = unpackUploads(ctx, p.Dir, to.Store.DB())
	}
	return restored, err
}

// openCopy refuses any file but a whole backup: opening would make a journal of any SQLite database.
func openCopy(ctx context.Context, path, copied string) (backup records.Records, verified bool, err error) {
	if _, err := os.Stat(path + "-wal"); err == nil {
		return backup, false, errors.New("it is a database in use; make a file with werk backup")
	}
	if err := copyFile(path, copied); err != nil {
		return backup, false, err
	}
	verified, damage := verify(copied)
	if err := checkStructure(ctx, copied); err != nil {
		return backup, false, cmp.Or(damage, err)
	}
	backup, err = openBackup(ctx, copied)
	switch {
	case errors.Is(err, journal.ErrNewer): // it may have another kind of checksum
		return backup, false, journal.ErrNewer
	case err != nil:
		return backup, false, cmp.Or(damage, err)
	case damage != nil:
		return backup, false, errors.Join(damage, backup.Store.Close())
	}
	return backup, verified, nil
}

func copyFile(from, to string) error {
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
	return errors.Join(err, out.Close())
}

func checkStructure(ctx context.Context, path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer db.Close()
	var verdict string
	err = errors.Join(
		db.QueryRowContext(ctx, `SELECT max(version_id) FROM werk_journal_version`).Scan(new(int)),
		db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict),
	)
	if err != nil || verdict != "ok" {
		return cmp.Or(ctx.Err(), errNoBackup)
	}
	return nil
}

// bringToRest stops all that would go on by itself: runs, triggers, schedules and notices.
// The backup cannot know which of them have gone on since it was made.
func bringToRest(ctx context.Context, p *project.Project, backup records.Records) (Restored, error) {
	cancelled, err := runsUnderWay(ctx, backup.Store)
	if err != nil {
		return Restored{}, err
	}
	// These are held first too, so that they do not end with the claim that their calls changed nothing.
	held, err := backup.Store.Hold(ctx)
	if err != nil {
		return Restored{}, err
	}
	runner := werk.NewRunner(werk.Config{Journal: backup.Store, Agents: werk.Agents()})
	for _, run := range cancelled {
		if _, err := runner.Cancel(ctx, run, project.Operator); err != nil {
			return Restored{}, err
		}
	}
	held = slices.DeleteFunc(held, func(run string) bool { return slices.Contains(cancelled, run) })
	open, err := backup.Store.Requests(ctx, werk.RequestFilter{Open: true})
	return Restored{Cancelled: cancelled, Waiting: len(held), Held: append([]string{}, held...)}, errors.Join(
		err,
		backup.MarkTold(ctx, open, records.ByMail, records.Everyone),
		backup.MarkTold(ctx, open, records.ByWebhook, records.Everyone),
		backup.HoldTriggers(ctx, cancelled...),
		backup.RestartSchedules(ctx, p.Workflows.Names()),
	)
}

func runsUnderWay(ctx context.Context, backup *journal.Store) ([]string, error) {
	underWay := []string{}
	for _, status := range []werk.Status{werk.Running, werk.Waiting} {
		runs, err := backup.Runs(ctx, werk.RunFilter{Status: status, RootsOnly: true})
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			events, err := backup.Events(ctx, run.Thread, 0)
			if err != nil {
				return nil, err
			}
			if status == werk.Running || holdsUnusedDecision(events) {
				underWay = append(underWay, run.ID)
			}
		}
	}
	return underWay, nil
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

// unpackUploads moves documents that were uploaded to PostgreSQL into
// knowledge/, which is where a project on SQLite keeps them.
func unpackUploads(ctx context.Context, dir string, db *sql.DB) error {
	for {
		var source, path string
		var data []byte
		err := db.QueryRowContext(ctx, `SELECT source, path, data FROM werk_knowledge_uploads LIMIT 1`).
			Scan(&source, &path, &data)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		file := filepath.Join("knowledge", source, filepath.FromSlash(path))
		if !filepath.IsLocal(filepath.FromSlash(path)) || !filepath.IsLocal(source) {
			return fmt.Errorf("%w backup file: it names the document %s", werk.ErrInvalid, file)
		}
		file = filepath.Join(dir, file)
		_, err = os.Lstat(file)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
		} else if present, _ := os.ReadFile(file); !bytes.Equal(present, data) {
			err = fmt.Errorf("all else is restored, but %s is in the way of an uploaded document", file)
		}
		if err == nil {
			_, err = db.ExecContext(
				ctx,
				`DELETE FROM werk_knowledge_uploads WHERE source = $1 AND path = $2`,
				source,
				path,
			)
		}
		if err != nil {
			return err
		}
	}
}
