package sql

import (
	"context"

	"github.com/werk/werk/tools/integrations"
)

// ReachesFiles reports whether even a SELECT of a DSN's account can reach the
// server's files. Such an account cannot have a free query.
func ReachesFiles(ctx context.Context, env integrations.Env, dsn string) (reaches bool, err error) {
	db, err := openDatabase(dsn, env)
	if err != nil {
		return false, err
	}
	defer func() { _ = db.close() }()
	if db.reachesFiles == nil {
		return false, nil
	}
	err = db.withSession(ctx, db.reads, nil, func(s *session) (err error) {
		reaches, err = s.reachesFiles(ctx, s.conn)
		return err
	})
	return reaches, err
}
