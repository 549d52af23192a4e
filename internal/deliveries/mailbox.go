package deliveries

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/integrations/imap"
)

// mailsPerMove is how many mails of a backlog are stored before the cursor follows. A crash only has them read again.
const mailsPerMove = 50

// errEdited ends the reading of a mailbox whose settings may have changed.
var errEdited = errors.New("the project's files have changed")

// A reader takes the mail of one trigger, as one load of the project has it.
type reader struct {
	*Intake
	project *project.Project
	trigger Trigger
	mailbox *imap.Mailbox
	cursor  records.Cursor
	noted   time.Time // when it last said that it works
}

// ReadMailbox takes a trigger's mail as it arrives, until ctx ends, the files
// change or something fails. It reports whether it had caught up before that.
func (in *Intake) ReadMailbox(ctx context.Context, p *project.Project, t Trigger) (caughtUp bool, _ error) {
	r := &reader{Intake: in, project: p, trigger: t}
	err := r.open(ctx)
	if r.mailbox != nil {
		defer r.mailbox.Close()
	}
	for err == nil {
		err = r.catchUp(ctx)
		if err == nil {
			caughtUp = true
			err = r.mailbox.Wait(ctx)
		}
	}
	if errors.Is(err, errEdited) || ctx.Err() != nil {
		return caughtUp, nil
	}
	return caughtUp, err
}

// open connects, and makes the cursor fit the mailbox.
func (r *reader) open(ctx context.Context) error {
	settings := r.trigger.Settings.Mail
	user, server := r.project.Integrations.MailAccount(settings.Via)
	workflow, name, now := r.trigger.Workflow, user+"/"+settings.Folder, time.Now()
	cursor, err := r.Cursor(ctx, workflow, name)
	if err != nil {
		return err
	}
	r.mailbox, err = r.project.Integrations.Mailbox(ctx, settings.Via, settings.Folder)
	if err != nil {
		return err
	}
	numbering := fmt.Sprintf("%s %d", server, r.mailbox.Validity())
	switch {
	case cursor.Since.IsZero():
		cursor.Since, cursor.Numbering, cursor.UID = now, numbering, r.mailbox.Last()
		err = r.BeginCursor(ctx, cursor)
	case cursor.Numbering != numbering || cursor.UID > r.mailbox.Last(): // a server may forget to say so
		r.Log.Warn("a mailbox has new numbers, and is read again; no mail starts a second run", "workflow", workflow)
		err = r.RewindCursor(ctx, cursor, numbering)
	}
	if err == nil {
		r.cursor, err = r.Cursor(ctx, workflow, name)
	}
	if err == nil && r.cursor.Numbering != numbering {
		return imap.ErrRenumbered
	}
	return err
}

// catchUp takes the mails after the cursor. The cursor passes a mail only once that is stored.
func (r *reader) catchUp(ctx context.Context) error {
	var since time.Time
	if r.cursor.Rescanning {
		since = r.cursor.Since
	}
	before, taken := r.cursor, 0
	for message, err := range r.mailbox.After(ctx, r.cursor.UID, since) {
		if err == nil {
			err = r.take(ctx, message)
		}
		taken++
		if err == nil && taken%mailsPerMove == 0 {
			err = errors.Join(r.MoveCursor(ctx, r.cursor), r.noteAlive(ctx))
		}
		if err != nil {
			return err
		}
	}
	r.cursor.UID = max(r.cursor.UID, r.mailbox.Last())
	r.cursor.Rescanning, r.cursor.Restored = false, false
	if r.cursor != before {
		if err := r.MoveCursor(ctx, r.cursor); err != nil {
			return err
		}
	}
	return r.noteAlive(ctx)
}

func (r *reader) take(ctx context.Context, message imap.Message) error {
	if r.Folder.Project() != r.project {
		return errEdited
	}
	_, _, err := r.Take(ctx, mailDelivery(r.trigger, r.cursor, message))
	if err == nil {
		r.cursor.UID = message.UID
	}
	return err
}

func (r *reader) noteAlive(ctx context.Context) error {
	if time.Since(r.noted) < time.Second {
		return nil
	}
	r.noted = time.Now()
	return r.Report(ctx, r.trigger.TriggerID, r.noted, nil)
}
