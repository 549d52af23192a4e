package journal

import (
	"context"
	"database/sql"

	"github.com/pressly/goose/v3"
	"github.com/segmentio/encoding/json"

	"github.com/werk/werk"
)

// decisionsMigration fills in the record of decisions for the requests of format 1.
func decisionsMigration() *goose.Migration {
	return goose.NewGoMigration(6, &goose.GoFunc{RunTx: recordDecisions}, nil)
}

func recordDecisions(ctx context.Context, tx *sql.Tx) error {
	var threads []string
	err := eachRow(ctx, tx, func(thread []byte) error {
		threads = append(threads, string(thread))
		return nil
	}, `SELECT DISTINCT thread FROM werk_requests`)
	for _, thread := range threads {
		if err == nil {
			err = recordDecisionsOf(ctx, tx, thread)
		}
	}
	return err
}

func recordDecisionsOf(ctx context.Context, tx *sql.Tx, thread string) error {
	type callKey struct{ run, call string }
	requests := map[callKey][]string{}
	var updates []statement
	err := eachRow(ctx, tx, func(body []byte) error {
		var e werk.Event
		if err := json.Unmarshal(body, &e); err != nil {
			return err
		}
		call := callKey{e.Run, e.Call}
		switch e.Type {
		case werk.EventRequestOpened:
			requests[call] = append(requests[call], e.Request.ID)
			updates = append(updates, exec(`UPDATE werk_requests SET kind = $2, owner = $3 WHERE id = $1`,
				e.Request.ID, string(e.Request.Kind), e.Request.Owner))
		case werk.EventRequestDecided:
			updates = append(updates, exec(`UPDATE werk_requests SET `+setDecided+` WHERE id = $1`,
				e.Decision.Request, e.Decision.Time.UnixNano(), approver(e.Decision)))
		case werk.EventCallEnded:
			for _, id := range requests[call] {
				updates = append(updates, exec(`UPDATE werk_requests SET outcome = $2 WHERE id = $1`, id, resultOf(&e)))
			}
		}
		return nil
	}, `SELECT body FROM werk_events WHERE thread = $1 ORDER BY seq`, thread)
	for _, update := range updates {
		if err == nil {
			_, err = tx.ExecContext(ctx, update.SQL, update.Args...)
		}
	}
	return err
}

// eachRow visits the one column of each row.
func eachRow(ctx context.Context, tx *sql.Tx, visit func([]byte) error, query string, args ...any) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var column sql.RawBytes
		if err := rows.Scan(&column); err != nil {
			return err
		}
		if err := visit(column); err != nil {
			return err
		}
	}
	return rows.Err()
}
