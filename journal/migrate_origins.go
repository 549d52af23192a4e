package journal

import (
	"bytes"
	"context"
	"database/sql"
	"regexp"

	"github.com/pressly/goose/v3"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/werk/werk"
)

// originsMigration gives each run of format 1 its kind and origin as fields.
func originsMigration() *goose.Migration {
	return goose.NewGoMigration(4, &goose.GoFunc{RunTx: addOrigins}, nil)
}

type eventKey struct {
	thread string
	seq    int64
}

func addOrigins(ctx context.Context, tx *sql.Tx) error {
	starts, err := findStarts(ctx, tx)
	if err != nil {
		return err
	}
	scheduled := regexp.MustCompile(`^Scheduled for \d{4}-\d\d-\d\d`)
	for _, key := range starts {
		var body []byte
		row := tx.QueryRowContext(ctx,
			`SELECT body FROM werk_events WHERE thread = $1 AND seq = $2`, key.thread, key.seq)
		if err := row.Scan(&body); err != nil {
			return err
		}
		kind, origin := kindAndOrigin(gjson.ParseBytes(body), scheduled)
		body, _ = sjson.SetBytes(body, "start.kind", kind) // it fails only for an empty path
		body, _ = sjson.SetBytes(body, "start.origin", origin)
		_, err := tx.ExecContext(ctx, `UPDATE werk_events SET body = $3 WHERE thread = $1 AND seq = $2`,
			key.thread, key.seq, body)
		if err == nil && origin != werk.FromPerson {
			_, err = tx.ExecContext(ctx, `UPDATE werk_runs SET origin = $2 WHERE id = $1`,
				gjson.GetBytes(body, "run").Str, string(origin))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findStarts reads only the head of each event, where format 1 has its type.
func findStarts(ctx context.Context, tx *sql.Tx) ([]eventKey, error) {
	rows, err := tx.QueryContext(ctx, `SELECT thread, seq, substr(body, 1, 200) FROM werk_events`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var starts []eventKey
	for rows.Next() {
		var key eventKey
		var head sql.RawBytes
		if err := rows.Scan(&key.thread, &key.seq, &head); err != nil {
			return nil, err
		}
		if bytes.Contains(head, []byte(`,"type":"run_started","time":`)) {
			starts = append(starts, key)
		}
	}
	return starts, rows.Err()
}

// kindAndOrigin reads what format 1 said only through other fields and through the message.
func kindAndOrigin(event gjson.Result, scheduled *regexp.Regexp) (werk.RunKind, werk.Origin) {
	message, start := event.Get("text").Str, event.Get("start")
	tool := start.Get("tool").Str
	kind := werk.PlanRun
	if start.Get("date").Str != "" {
		kind = werk.ModelRun
	} else if tool != "" {
		kind = werk.CallRun
	}
	switch {
	case start.Get("parent").Str != "":
		return kind, werk.FromParent
	case kind == werk.CallRun && message == tool+" (MCP)":
		return kind, werk.FromMCP
	case kind == werk.PlanRun && scheduled.MatchString(message):
		return kind, werk.FromSchedule
	}
	return kind, werk.FromPerson
}
