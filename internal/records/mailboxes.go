package records

import (
	"context"
	"time"
)

// A Cursor is how far a mail trigger has read one folder of one account.
type Cursor struct {
	Workflow, Mailbox string
	Since             time.Time // when it was first served; zero if it never was
	Numbering         string    // the server and its UIDVALIDITY
	UID               uint32
	// Rescanning says that the mails have new numbers, and are being read again.
	Rescanning bool
	// Restored says that the cursor comes from a backup, and has not caught up since.
	Restored bool
}

// Cursor returns a trigger's place in a mailbox.
func (r Records) Cursor(ctx context.Context, workflow, mailbox string) (Cursor, error) {
	c := Cursor{Workflow: workflow, Mailbox: mailbox}
	err := r.queryRow(ctx, []any{intoTime{&c.Since}, &c.Numbering, &c.UID, &c.Rescanning, &c.Restored},
		`SELECT since, numbering, uid, rescanning, restored FROM werk_mailboxes WHERE workflow = $1 AND mailbox = $2`,
		workflow, mailbox)
	return c, err
}

// BeginCursor stores a first cursor, unless another node has just done so.
func (r Records) BeginCursor(ctx context.Context, c Cursor) error {
	return r.Store.Exec(ctx, `INSERT INTO werk_mailboxes (workflow, mailbox, since, numbering, uid)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		c.Workflow, c.Mailbox, c.Since.UnixNano(), c.Numbering, int64(c.UID))
}

// sameNumbering keeps a node that is behind from moving a cursor whose numbers have changed.
const sameNumbering = ` WHERE workflow = $1 AND mailbox = $2 AND numbering = $3`

// RewindCursor makes a trigger read its mailbox again, by new numbers.
func (r Records) RewindCursor(ctx context.Context, c Cursor, numbering string) error {
	return r.Store.Exec(ctx, `UPDATE werk_mailboxes SET numbering = $4, uid = 0, rescanning = TRUE`+sameNumbering,
		c.Workflow, c.Mailbox, c.Numbering, numbering)
}

// MoveCursor stores a cursor's UID and flags. It never moves one back.
func (r Records) MoveCursor(ctx context.Context, c Cursor) error {
	const move = `UPDATE werk_mailboxes SET uid = $4, rescanning = rescanning AND $5, restored = restored AND $6`
	return r.Store.Exec(ctx, move+sameNumbering+` AND uid <= $4`,
		c.Workflow, c.Mailbox, c.Numbering, int64(c.UID), c.Rescanning, c.Restored)
}
