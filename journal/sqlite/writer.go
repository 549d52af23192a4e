package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"

	"github.com/werk/werk/journal/internal/backend"
)

// A writer commits in groups: transactions that arrive during one sync to disk
// share the next. The first in line writes for all, so a lone caller hands
// nothing to another goroutine.
type writer struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	relaxed  bool // commits on conn do not wait for the disk
	late     lateSync

	mu      sync.Mutex
	queue   []*transaction
	writing sync.Mutex // held by the one who uses conn
}

type transaction struct {
	statements []backend.Statement
	err        error
	done       chan struct{}
}

func newWriter(conn *sql.Conn) *writer {
	return &writer{conn: conn, prepared: map[string]*sql.Stmt{}}
}

func (w *writer) Write(ctx context.Context, statements ...backend.Statement) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &transaction{statements: statements, done: make(chan struct{})}
	w.mu.Lock()
	w.queue = append(w.queue, t)
	leads := len(w.queue) == 1
	w.mu.Unlock()
	if !leads {
		<-t.done
		return t.err
	}

	w.writing.Lock()
	defer w.writing.Unlock()
	w.mu.Lock()
	group := w.queue
	w.queue = nil
	w.mu.Unlock()
	err := w.commit(group)
	if err != nil {
		_ = w.run(backend.Statement{SQL: "ROLLBACK"}) // SQLite may have done so itself
	} else if w.relaxed {
		w.late.schedule()
	}
	for _, member := range group {
		if err != nil {
			member.err = err
		}
		close(member.done)
	}
	return t.err
}

// commit returns what failed the whole group, and leaves each member's own failure with it.
func (w *writer) commit(group []*transaction) error {
	mustLast := func(t *transaction) bool { return len(t.statements) == 0 || !t.statements[0].Repeatable }
	if err := w.relax(!slices.ContainsFunc(group, mustLast)); err != nil {
		return err
	}
	if len(group) == 1 {
		return w.within("BEGIN IMMEDIATE", group[0].statements, "COMMIT")
	}
	if err := w.run(backend.Statement{SQL: "BEGIN IMMEDIATE"}); err != nil {
		return err
	}
	for _, t := range group {
		t.err = w.within("SAVEPOINT member", t.statements, "RELEASE member")
		if t.err != nil {
			if err := w.within("ROLLBACK TO member", nil, "RELEASE member"); err != nil {
				return t.err
			}
		}
	}
	return w.run(backend.Statement{SQL: "COMMIT"})
}

// relax turns the sync of each commit off or on. The log keeps its order, so
// the next synced commit takes the others to disk too.
func (w *writer) relax(relaxed bool) error {
	if relaxed == w.relaxed {
		return nil
	}
	pragma := "PRAGMA synchronous = FULL" // not kept prepared: it acts when it is parsed
	if relaxed {
		pragma = "PRAGMA synchronous = NORMAL"
	}
	_, err := w.conn.ExecContext(context.Background(), pragma)
	if err == nil {
		w.relaxed = relaxed
	}
	return err
}

func (w *writer) within(before string, statements []backend.Statement, after string) error {
	if err := w.run(backend.Statement{SQL: before}); err != nil {
		return err
	}
	for _, statement := range statements {
		if err := w.run(statement); err != nil {
			return err
		}
	}
	return w.run(backend.Statement{SQL: after})
}

func (w *writer) run(s backend.Statement) (err error) {
	prepared := w.prepared[s.SQL]
	if prepared == nil {
		prepared, err = w.conn.PrepareContext(context.Background(), dialect(s.SQL))
		if err != nil {
			return err
		}
		w.prepared[s.SQL] = prepared
	}
	if s.Scan != nil {
		err = prepared.QueryRow(s.Args...).Scan(s.Scan...)
		if errors.Is(err, sql.ErrNoRows) {
			return s.Else
		}
		return err
	}
	result, err := prepared.Exec(s.Args...)
	if err == nil && s.Else != nil {
		if touched, _ := result.RowsAffected(); touched == 0 {
			return s.Else
		}
	}
	return err
}

func (w *writer) close() error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.late.flush()
	for _, prepared := range w.prepared {
		_ = prepared.Close()
	}
	clear(w.prepared)
	if err := w.conn.Close(); !errors.Is(err, sql.ErrConnDone) {
		return err
	}
	return nil
}
