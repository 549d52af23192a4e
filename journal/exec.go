package journal

import "context"

// Exec runs one statement on a table beside the journal's, and returns once it is on
// disk. Unlike one through [Store.DB], it shares its commit with other writes.
func (s *Store) Exec(ctx context.Context, query string, args ...any) error {
	return s.write(ctx, exec(query, args...))
}
