// Package ops is what an operator does with a project beside running it: backups,
// evals, tuning and lint.
package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/atomicfile"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/knowledge"
)

// Backup writes one moment of a project's data to a new file, while the project stays
// in use. The file is a SQLite database, whatever the project's is, followed by its checksum.
func Backup(ctx context.Context, from records.Records, path string) (rows int, err error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%w backup file: %s exists already", werk.ErrInvalid, path)
	}
	err = atomicfile.ReplacePath(path, func(draft string) error {
		backup, err := openBackup(ctx, draft)
		if err != nil {
			return err
		}
		rows, err = copyData(ctx, from.Store, backup.Store)
		if err := errors.Join(err, markAsSealed(ctx, backup.Store.DB()), backup.Store.Close()); err != nil {
			return err
		}
		return appendChecksum(draft)
	})
	return rows, err
}

func copyData(ctx context.Context, from, to *journal.Store) (int, error) {
	for _, store := range []*journal.Store{from, to} {
		if err := knowledge.Migrate(ctx, store.DB()); err != nil {
			return 0, err
		}
	}
	return to.Copy(ctx, from, records.Tables()...)
}

func openBackup(ctx context.Context, path string) (records.Records, error) {
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return records.Records{}, err
	}
	backup, err := records.Open(ctx, store)
	if err != nil {
		return backup, errors.Join(err, store.Close())
	}
	return backup, nil
}
