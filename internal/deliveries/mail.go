package deliveries

import (
	"context"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/inmail"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/integrations/imap"
	"github.com/werk/werk/tools/workflows"
)

// MailTask returns the task that runs a workflow for a mail.
// It stores the mail and its attachments as the user's files, once for each key.
func MailTask(
	ctx context.Context, runner *werk.Runner, w *workflows.Workflow,
	user werk.User, key string, raw []byte, verified bool,
) (werk.Task, error) {
	mail, err := inmail.Parse(raw)
	if err != nil {
		return werk.Task{}, fmt.Errorf("%w mail: %w", werk.ErrInvalid, err)
	}
	mail.Input.Verified = verified
	input, err := rawjson.Marshal(mail.Input)
	if err != nil {
		return werk.Task{}, err
	}
	task, err := w.Task(input)
	if err != nil {
		return task, err
	}
	task.User, task.Origin, task.Message = user, werk.FromMail, mailTitle(mail.Input.From, mail.Input.Subject)
	whole := inmail.File{Name: mailhead.FileName, MediaType: "message/rfc822", Data: raw}
	for i, file := range append(mail.Files, whole) {
		stored, err := runner.UploadOnce(ctx, user, fmt.Sprintf("%s/%d", key, i), file.Name, file.MediaType, file.Data)
		if err != nil {
			return task, err
		}
		task.Attachments = append(task.Attachments, stored.ID)
	}
	return task, nil
}

func mailTitle(from, subject string) string { return clip.To(from+": "+subject, 300) }

// mailDelivery decides what becomes of a mail that a trigger has read.
func mailDelivery(t Trigger, cursor records.Cursor, message imap.Message) records.Delivery {
	mail, err := inmail.Parse(message.Raw)
	key := mail.Key
	if key == "" {
		key = fmt.Sprintf("%s %s %d %d %s",
			message.From, message.Subject, message.Size, message.Received.Unix(), message.Raw)
	}
	d := records.NewDelivery(t.TriggerID, key, time.Now())
	d.Title, d.Content, d.Verified = mailTitle(message.From, message.Subject), message.Raw, message.Verified
	d.Restored = cursor.Restored
	switch reason := whyIgnored(t.Settings.Mail, message, mail); {
	case reason != "":
		d.State, d.Reason = records.Ignored, reason
	case message.Size > imap.MaxMailBytes:
		d.State, d.Reason = records.Refused, ReasonTooLarge
		d.Cause = fmt.Sprintf("the mail is larger than %d MiB, and stays in its mailbox", imap.MaxMailBytes>>20)
	case err != nil:
		d.State, d.Reason, d.Cause = records.Refused, ReasonInvalid, err.Error()
	case cursor.Restored:
		d.State, d.Reason = records.Held, ReasonRestored
	case cursor.Rescanning && mayPredate(cursor.Since, message, mail):
		d.State, d.Reason = records.Held, ReasonOld
	}
	return d
}

func whyIgnored(trigger *project.MailTrigger, message imap.Message, mail inmail.Mail) string {
	switch {
	case mail.Automatic != "":
		return mail.Automatic
	case len(trigger.Senders) == 0:
		return ""
	case !trigger.Lists(message.From):
		return ReasonUnlisted
	case !message.Verified:
		return ReasonUnverified
	}
	return ""
}

// mayPredate also asks the mail's own date, since a server that was rebuilt may say that all mail has just come.
func mayPredate(since time.Time, message imap.Message, mail inmail.Mail) bool {
	written, err := time.Parse(time.RFC3339, mail.Input.Date)
	return message.Received.Before(since) || err == nil && written.Before(since.Add(-24*time.Hour))
}
