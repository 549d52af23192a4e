package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"time"
)

func (s *store) uploads(ctx context.Context, source string) (map[string]file, error) {
	files := map[string]file{}
	return files, s.each(ctx, `SELECT path, size, modified FROM werk_knowledge_uploads WHERE source = $1`,
		[]any{source}, func(rows *sql.Rows) error {
			var f file
			err := rows.Scan(&f.path, &f.size, &f.modified)
			files[f.path] = f
			return err
		})
}

func (s *store) upload(ctx context.Context, source, path string) (data []byte, err error) {
	missing := fs.ErrNotExist
	err = s.each(ctx, `SELECT data FROM werk_knowledge_uploads WHERE source = $1 AND path = $2`,
		[]any{source, path}, func(rows *sql.Rows) error {
			missing = nil
			return rows.Scan(&data)
		})
	return data, cmp.Or(err, missing)
}

func (s *store) addUpload(ctx context.Context, source, path string, data []byte, replace bool) error {
	onConflict := "NOTHING"
	if replace {
		onConflict = "UPDATE SET size = excluded.size, modified = excluded.modified, data = excluded.data"
	}
	return s.changeOne(ctx, fmt.Errorf("document %q: %w", path, fs.ErrExist),
		`INSERT INTO werk_knowledge_uploads (source, path, size, modified, data)
			VALUES ($1, $2, $3, $4, $5) ON CONFLICT (source, path) DO `+onConflict,
		source, path, len(data), time.Now().UnixNano(), data)
}

func (s *store) removeUpload(ctx context.Context, source, path string) error {
	return s.changeOne(ctx, fs.ErrNotExist,
		`DELETE FROM werk_knowledge_uploads WHERE source = $1 AND path = $2`, source, path)
}

// changeOne returns ifNone if the statement changes no row.
func (s *store) changeOne(ctx context.Context, ifNone error, statement string, args ...any) error {
	if err := s.create(ctx); err != nil {
		return err
	}
	result, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return ifNone
}
