package journal

import (
	"context"
	"database/sql"
	"time"

	"github.com/werk/werk"
)

// SaveFile implements [werk.Journal].
func (s *Store) SaveFile(ctx context.Context, file werk.StoredFile) error {
	return s.write(ctx, exec(`INSERT INTO werk_files (id, owner, thread, name, media_type, created, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO NOTHING`,
		file.ID, file.Owner, file.Thread, blob(file.Name), blob(file.MediaType), time.Now().UnixNano(), file.Data))
}

// File implements [werk.Journal].
func (s *Store) File(ctx context.Context, id string) (werk.StoredFile, error) {
	var q query
	q.and(true, `id = ?`, id)
	files, err := collect(ctx, s, func(rows *sql.Rows, file *werk.StoredFile) error {
		err := rows.Scan(&file.ID, &file.Owner, &file.Thread, &file.Name, &file.MediaType, &file.Data)
		file.Size = len(file.Data)
		return err
	}, q.sql(`SELECT id, owner, thread, name, media_type, data FROM werk_files`, ``, 0), q.args...)
	return first(files, err, "file", id)
}

// FileBytes returns the size of an owner's uploads and of the files that their calls have made.
func (s *Store) FileBytes(ctx context.Context, owner string) (int64, error) {
	sums, err := collect(ctx, s, func(rows *sql.Rows, sum *int64) error { return rows.Scan(sum) },
		`SELECT coalesce(sum(length(data)), 0) FROM werk_files WHERE owner = $1`, owner)
	return first(sums, err, "files of", owner)
}

// ThreadFileBytes is FileBytes for one thread.
func (s *Store) ThreadFileBytes(ctx context.Context, thread string) (int64, error) {
	sums, err := collect(ctx, s, func(rows *sql.Rows, sum *int64) error { return rows.Scan(sum) },
		`SELECT coalesce(sum(length(data)), 0) FROM werk_files WHERE thread = $1 AND owner <> ''`, thread)
	return first(sums, err, "files of", thread)
}

// EraseUnattached erases an owner's uploads from before a time that no message has taken.
func (s *Store) EraseUnattached(ctx context.Context, owner string, before time.Time) error {
	return s.write(ctx, exec(`DELETE FROM werk_files WHERE owner = $1 AND thread = '' AND created < $2`, owner, before.UnixNano()))
}
