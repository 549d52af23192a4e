package journal

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/werk/werk"
)

// An InboxRow is a request with what has come of it.
type InboxRow struct {
	werk.Request
	Outcome *CallResult `json:"outcome,omitempty"` // nil until the call has ended
	// Unseen says that the call was approved and not carried out, and that its approver has not yet taken note.
	Unseen bool `json:"unseen,omitempty"`
}

// An InboxFilter selects requests. A zero field selects all.
type InboxFilter struct {
	werk.RequestFilter
	IDs  []string
	Kind werk.RequestKind
	// Decided selects decided requests, the latest decision first.
	Decided bool
	// Asker adds that user's own requests to those of Owners and Pools.
	Asker string
	// NotOwn leaves out the approvals that this user has asked of the pools in FourEyes.
	NotOwn   string
	FourEyes []string
	UnseenBy string // an approver
	// AskedBy selects what this user has asked of any pool.
	AskedBy string
}

func (f *InboxFilter) query() *query {
	var q query
	q.match(f.ID, `id = ?`)
	q.and(f.IDs != nil, `id IN (`+q.list(f.IDs)+`)`)
	q.match(f.Thread, `thread = ?`)
	q.match(f.Root, `root = ?`)
	q.and(f.Root != "" && !f.Open, `thread = (SELECT thread FROM werk_runs WHERE id = ?)`, f.Root)
	q.match(string(f.Kind), `kind = ?`)
	q.and(f.Kind != "" && f.Kind != werk.KindApproval, `kind <> 'approval'`) // so that werk_requests_rare is used
	q.match(f.UnseenBy, `approver = ? AND unseen = 1`)
	q.match(f.AskedBy, `owner = ? AND inbox LIKE 'pool:%'`)
	q.and(f.Open, `decision IS NULL`)
	q.and(f.Decided, `decided > 0`)
	if f.Decided {
		q.match(f.After, `(decided, id) < (SELECT decided, id FROM werk_requests WHERE id = ?)`)
	} else {
		q.match(f.After, `(created, seq, id) > (SELECT created, seq, id FROM werk_requests WHERE id = ?)`)
	}
	if inboxes := inboxesOf(f.Owners, f.Pools); len(inboxes) > 0 {
		condition := `inbox IN (` + q.list(inboxes) + `)`
		if f.Asker != "" {
			condition = `(` + condition + ` OR owner = ` + q.arg(f.Asker) + `)`
		}
		q.and(true, condition)
	}
	if f.NotOwn != "" && len(f.FourEyes) > 0 {
		pools := q.list(inboxesOf(nil, f.FourEyes))
		q.match(f.NotOwn, `NOT (owner = ? AND kind = 'approval' AND inbox IN (`+pools+`))`)
	}
	return &q
}

func inboxesOf(owners, pools []string) (inboxes []string) {
	for _, owner := range owners {
		inboxes = append(inboxes, inbox(owner, ""))
	}
	for _, pool := range pools {
		inboxes = append(inboxes, inbox("", pool))
	}
	return inboxes
}

// list returns the placeholders for some values.
func (q *query) list(values []string) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = q.arg(value)
	}
	return strings.Join(placeholders, ", ")
}

// Requests implements [werk.Journal].
func (s *Store) Requests(ctx context.Context, f werk.RequestFilter) ([]werk.Request, error) {
	rows, err := s.Inbox(ctx, InboxFilter{RequestFilter: f})
	var requests []werk.Request
	for i := range rows {
		requests = append(requests, rows[i].Request)
	}
	return requests, err
}

// Inbox is Requests with more filters, and with what has come of each request.
func (s *Store) Inbox(ctx context.Context, f InboxFilter) ([]InboxRow, error) {
	q, order := f.query(), `ORDER BY created, seq, id`
	if f.Decided {
		order = `ORDER BY decided DESC, id DESC`
	}
	text := q.sql(`SELECT body, decision, outcome, unseen FROM werk_requests`, order, f.Limit)
	return collect(ctx, s, func(rows *sql.Rows, row *InboxRow) error {
		var body, decision, outcome sql.RawBytes
		err := rows.Scan(&body, &decision, &outcome, &row.Unseen)
		if err == nil {
			err = json.Unmarshal(body, &row.Request)
		}
		if err == nil && len(decision) > 0 {
			err = json.Unmarshal(decision, &row.Decision)
		}
		if err == nil && len(outcome) > 0 {
			err = json.Unmarshal(outcome, &row.Outcome)
		}
		return err
	}, text, q.args...)
}

// CountInbox returns how many rows Inbox would, without a limit.
func (s *Store) CountInbox(ctx context.Context, f InboxFilter) (int, error) {
	q := f.query()
	scan := func(rows *sql.Rows, count *int) error { return rows.Scan(count) }
	counts, err := collect(ctx, s, scan, q.sql(`SELECT count(*) FROM werk_requests`, ``, 0), q.args...)
	return first(counts, err, "count", "")
}

// MarkSeen notes that an approver knows that a call of theirs was not carried out.
func (s *Store) MarkSeen(ctx context.Context, request, approver string) error {
	const update = `UPDATE werk_requests SET unseen = 0, changed = ` + now + ` WHERE id = $1 AND approver = $2`
	return s.write(ctx, exec(update, request, approver))
}

// A Change names a state of a request. Two of them are equal unless the request has changed between them.
type Change struct {
	Request        string
	Decided, Ended bool
	Unseen         bool
}

// InboxChanges returns the selected requests that have changed within some time before now.
func (s *Store) InboxChanges(ctx context.Context, f InboxFilter, within time.Duration) ([]Change, error) {
	q := f.query()
	q.and(true, `changed >= `+now+` - ?`, within.Milliseconds())
	const selection = `SELECT id, decided > 0, outcome IS NOT NULL, unseen FROM werk_requests`
	return collect(ctx, s, func(rows *sql.Rows, c *Change) error {
		return rows.Scan(&c.Request, &c.Decided, &c.Ended, &c.Unseen)
	}, q.sql(selection, `ORDER BY changed, seq`, 0), q.args...)
}
