package records

import (
	"context"
	"database/sql"
	"errors"
)

// NamedThread returns the thread for which an AG-UI front end has this name,
// or "" if there is none or it has been erased.
func (r Records) NamedThread(ctx context.Context, name string) (thread string, _ error) {
	const query = `SELECT id FROM werk_agui_threads JOIN werk_threads ON id = thread WHERE name = $1`
	err := r.Store.DB().QueryRowContext(ctx, query, name).Scan(&thread)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return thread, err
}

// NameThread gives a thread a name, and reports false if another thread has it.
func (r Records) NameThread(ctx context.Context, name, thread string) (bool, error) {
	return r.exec(ctx, `INSERT INTO werk_agui_threads VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET thread = excluded.thread
		WHERE werk_agui_threads.thread = excluded.thread
		OR NOT EXISTS (SELECT 1 FROM werk_threads WHERE id = werk_agui_threads.thread)`, name, thread)
}
