package records

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/werk/werk/journal/postgres"
)

// spareBytes is the room that a SQLite file needs beside it, which is more than a long reply takes.
const spareBytes = 1 << 20

// CheckWritable returns an error if the database cannot store, as on a full disk.
func (r Records) CheckWritable(ctx context.Context) error {
	_, err := r.exec(ctx, `UPDATE werk_readiness SET filler = $1`, []byte(rand.Text()))
	if err != nil || postgres.Pool(r.Store) != nil {
		return err
	}
	// A small write may still fit into SQLite's log when the disk is full, so a file tries the disk
	// itself. It is deleted before the system would write it out.
	var database string
	const query = `SELECT file FROM pragma_database_list WHERE name = 'main'`
	if err := r.Store.DB().QueryRowContext(ctx, query).Scan(&database); err != nil {
		return err
	}
	trial, err := os.CreateTemp(filepath.Dir(database), ".trial-*")
	if err != nil {
		return err
	}
	_, err = trial.Write(make([]byte, spareBytes))
	return errors.Join(err, trial.Close(), os.Remove(trial.Name()))
}
