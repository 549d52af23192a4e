package journal

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

const spendSlots = 16

// slotWithoutRun holds what no run in this journal has spent.
const slotWithoutRun = "-1"

// errStale means that the thread's row is not as the lease's holder knows it.
var errStale = errors.New("stale")

// Append implements [werk.Journal].
func (s *Store) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	head, count := &events[0], int64(len(events))
	var last int64
	var statements []statement
	if lease.Epoch != 0 {
		last = head.Seq + count - 1
		statements = append(statements, guard(errStale,
			`UPDATE werk_threads SET seq = $1, leased_until = `+now+` + $2 WHERE id = $3 AND epoch = $4 AND seq = $5`,
			last, lease.TTL.Milliseconds(), head.Thread, lease.Epoch, head.Seq-1))
	} else {
		statements = arriving(head, count, &last)
	}
	for i := range events {
		e := &events[i]
		body, err := rawjson.Marshal(e)
		if err != nil {
			return err
		}
		if lease.Epoch != 0 {
			statements = append(statements,
				exec(`INSERT INTO werk_events (thread, seq, body) VALUES ($1, $2, $3)`, e.Thread, e.Seq, body))
		} else {
			statements = append(statements, exec(`INSERT INTO werk_events (thread, seq, body)
				SELECT id, seq - $2, $3 FROM werk_threads WHERE id = $1`, e.Thread, count-1-int64(i), body))
		}
		statements, err = index(statements, e)
		if err != nil {
			return err
		}
	}

	statements[0].Repeatable = !slices.ContainsFunc(events, mustLast)
	err := s.write(ctx, statements...)
	if errors.Is(err, errStale) {
		if _, err := s.Renew(ctx, lease); err != nil {
			return err
		}
		return werk.ErrBehind
	}
	if err == nil {
		for i := range events {
			events[i].Seq = last - count + 1 + int64(i)
		}
	}
	return err
}

// mustLast is false for a reply and for the start and end of a read. After a
// power cut the model is asked again and the read is run again; nothing else
// can have come of them, since all else is synced, and syncs them too.
func mustLast(e werk.Event) bool {
	read := e.Effect == werk.Read && (e.Type == werk.EventCallStarted || e.Type == werk.EventCallEnded)
	return !read && e.Type != werk.EventReply
}

// arriving numbers events that come from outside the lease, and makes the thread's run due.
func arriving(head *werk.Event, count int64, last *int64) []statement {
	if head.Type == werk.EventForked {
		return forking(head, count, last)
	}
	if head.Type == werk.EventRunStarted {
		t := werk.NewThread(head)
		return []statement{{
			SQL: `INSERT INTO werk_threads (id, owner, agent, title, dry_run, run, seq, due, created, updated)
				VALUES ($1, $2, $3, $4, $5, $6, $7, ` + now + `, $8, $8)
				ON CONFLICT (id) DO UPDATE SET run = excluded.run, seq = werk_threads.seq + excluded.seq,
					due = excluded.due, updated = excluded.updated,
				changing = 1, title = CASE WHEN length(werk_threads.title) = 0 THEN excluded.title ELSE werk_threads.title END
				WHERE werk_threads.run = '' RETURNING seq`,
			Args: []any{t.ID, t.Owner, t.Agent, blob(t.Title), t.DryRun, head.Run, count, t.Created.UnixNano()},
			Scan: []any{last}, Else: werk.ErrBusy,
		}}
	}
	numbering := statement{
		SQL:  `UPDATE werk_threads SET seq = seq + $2 WHERE id = $1 RETURNING seq`,
		Args: []any{head.Thread, count},
		Scan: []any{last}, Else: fmt.Errorf("thread %s: %w", head.Thread, werk.ErrNotFound),
	}
	if !head.Wakes() {
		return []statement{numbering}
	}
	numbering.SQL = `UPDATE werk_threads SET seq = seq + $2, due = CASE WHEN run <> '' THEN ` + now + ` END
		WHERE id = $1 RETURNING seq`
	running := `UPDATE werk_runs SET status = 'running' WHERE id = (SELECT run FROM werk_threads WHERE id = $1)`
	return []statement{numbering, exec(running, head.Thread)}
}

// forking makes the row of a fork, and gives it its files.
func forking(head *werk.Event, count int64, last *int64) []statement {
	t := werk.NewThread(head)
	statements := []statement{{
		SQL: `INSERT INTO werk_threads (id, owner, agent, title, dry_run, seq, created, updated)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $7) ON CONFLICT DO NOTHING RETURNING seq`,
		Args: []any{t.ID, t.Owner, t.Agent, blob(t.Title), t.DryRun, count, t.Created.UnixNano()},
		Scan: []any{last}, Else: werk.ErrBusy,
	}}
	for _, file := range head.Fork.Files {
		statements = append(statements, attaching(file, t.ID))
	}
	return statements
}

func attaching(file, thread string) statement {
	return exec(`UPDATE werk_files SET thread = $1 WHERE id = $2`, thread, file)
}

// index adds the statements that keep the rows in step with an event.
func index(statements []statement, e *werk.Event) ([]statement, error) {
	if e.Copied {
		return statements, nil
	}
	var change werk.Run
	change.Apply(e)
	switch e.Type {
	case werk.EventRunStarted:
		statements = append(statements, guard(werk.ErrBusy,
			`INSERT INTO werk_runs (id, thread, root, parent, owner, agent, dry_run, status, started, message, origin)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
			change.ID, change.Thread, change.Root, change.Parent, change.Owner, change.Agent, change.DryRun,
			string(change.Status), change.Started.UnixNano(), blob(change.Message),
			string(change.Origin)))
		for _, file := range e.Start.Attachments {
			statements = append(statements, attaching(file.ID, e.Thread))
		}
	case werk.EventRequestOpened, werk.EventRequestDecided, werk.EventCallEnded:
		changes, err := indexRequests(e)
		if err != nil {
			return nil, err
		}
		statements = append(statements, changes...)
	case werk.EventRunWaiting, werk.EventRunEnded:
		stopped, err := stopping(e, &change)
		if err != nil {
			return nil, err
		}
		statements = append(statements, stopped...)
	case werk.EventRestored:
		statements = append(statements, exec(`UPDATE werk_threads SET restored = 0 WHERE id = $1`, e.Thread))
	case werk.EventReply:
		statements = append(statements,
			exec(`UPDATE werk_runs SET status = 'running' WHERE id = $1 AND status = 'waiting'`, e.Run))
	}
	if e.Claim != nil {
		statements = append(statements, claiming(*e.Claim))
	}
	if e.Release != nil {
		statements = append(statements, releasing(*e.Release))
	}
	return append(statements, counting(e, &change)...), nil
}

// stopping records that a run waits or has ended. For a root run it frees the lease.
func stopping(e *werk.Event, change *werk.Run) ([]statement, error) {
	var due any
	if !e.Until.IsZero() {
		due = e.Until.UnixMilli() + 1 // never before the deadline itself
	}
	run := e.Run
	row := exec(`UPDATE werk_runs SET status = 'waiting', text = $2 WHERE id = $1`, e.Run, blob(change.Text))
	if change.Status.Ended() {
		ending, err := rawjson.Marshal(change.End)
		if err != nil {
			return nil, err
		}
		run, row = "", exec(`UPDATE werk_runs SET status = $2, text = $3, ending = $4, ended = $5 WHERE id = $1`,
			e.Run, string(change.Status), blob(change.Text), ending, change.Ended.UnixNano())
	}
	return []statement{row, exec(`UPDATE werk_threads SET run = $3, due = $4,
		updated = $5, epoch = epoch + 1, leased_until = 0 WHERE id = $1 AND run = $2`,
		e.Thread, e.Run, run, due, e.Time.UnixNano())}, nil
}

const addUsage = `input_tokens = input_tokens + $2, cache_read_tokens = cache_read_tokens + $3, cache_write_tokens = cache_write_tokens + $4,
	output_tokens = output_tokens + $5, cost_usd = cost_usd + $6`

// counting adds an event's steps, time and usage to its run, its root and its day.
func counting(e *werk.Event, change *werk.Run) []statement {
	if change.Steps == 0 && change.Elapsed == 0 && e.Usage == nil {
		return nil
	}
	u := change.Usage
	with := func(first any, rest ...any) []any {
		return append([]any{first, u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens, u.CostUSD},
			rest...)
	}
	statements := []statement{exec(`UPDATE werk_runs SET `+addUsage+`,
		steps = steps + CASE WHEN id = $1 THEN $7 ELSE CAST(0 AS BIGINT) END,
		elapsed = elapsed + CASE WHEN id = $1 THEN $8 ELSE CAST(0 AS BIGINT) END
		WHERE id IN ($1, (SELECT root FROM werk_runs WHERE id = $1))`,
		with(e.Run, change.Steps, int64(change.Elapsed))...)}
	if e.Usage == nil {
		return statements
	}
	return append(statements,
		exec(insertSpend+`SELECT $2, $3, $4, $5, $6, $7, $8, agent, owner FROM werk_threads WHERE id = $1`+orAddSpend,
			with(e.Thread, e.Day, int64(crc32.ChecksumIEEE([]byte(e.Thread))%spendSlots))...))
}

const (
	insertSpend = `INSERT INTO werk_spend
		(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost_usd, day, slot, agent, owner) `
	orAddSpend = ` ON CONFLICT (day, agent, owner, slot) DO UPDATE SET
		input_tokens = werk_spend.input_tokens + excluded.input_tokens,
		cache_read_tokens = werk_spend.cache_read_tokens + excluded.cache_read_tokens,
		cache_write_tokens = werk_spend.cache_write_tokens + excluded.cache_write_tokens,
		output_tokens = werk_spend.output_tokens + excluded.output_tokens,
		cost_usd = werk_spend.cost_usd + excluded.cost_usd`
)

// AddSpend adds to a day's totals, and so to its budgets, what no run in this journal has spent.
func (s *Store) AddSpend(ctx context.Context, spent werk.Spend) error {
	u := spent.Usage
	return s.write(ctx, exec(insertSpend+`VALUES ($1, $2, $3, $4, $5, $6, `+slotWithoutRun+`, $7, $8)`+orAddSpend,
		u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens, u.CostUSD, spent.Day, spent.Agent, spent.Owner))
}

// blob holds any text, also with the NUL that PostgreSQL's text type refuses.
func blob(text string) []byte { return append([]byte{}, text...) }
