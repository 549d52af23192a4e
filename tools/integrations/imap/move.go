package imap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/emersion/go-imap/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/mailhead"
)

func (t *mailTool) describeMove(ctx context.Context, call *werk.Call) (werk.Action, error) {
	if call.DryRun { // A mail that is tried from a file lies in no mailbox.
		args, err := t.arguments(call)
		if err != nil {
			return werk.Action{}, err
		}
		id, _ := mailhead.ParseID(args.MessageID)
		incoming, err := mailhead.Incoming(ctx, call)
		if err != nil || incoming != nil && incoming.ID() == id {
			return moveAction(incoming, args), err
		}
	}
	c, args, err := t.begin(ctx, call, readOnly)
	if err != nil {
		return werk.Action{}, err
	}
	defer c.close()
	found, err := c.find(ctx, call, args)
	if err == nil {
		_, err = t.checkTarget(ctx, c, args)
	}
	if err != nil {
		return werk.Action{}, err
	}
	return moveAction(found.Header, args), nil
}

func moveAction(mail *mailhead.Header, args arguments) werk.Action {
	if mail == nil {
		return werk.Action{}
	}
	return werk.Action{Title: "Move a mail", TitleKey: "move_mail", Data: []byte(mail.Key()), Fields: []werk.Field{
		{Key: "mail_from", Name: "From", Value: mail.From()},
		{Key: "mail_subject", Name: "Subject", Value: clip.To(mail.Subject(), 300)},
		{Key: "mail_date", Name: "Date", Value: mail.Date()},
		{Key: "mail_folder", Name: "Folder", Value: args.Folder},
		{Key: "mail_new_folder", Name: "New folder", Value: args.To},
	}}
}

// checkTarget reports whether the folder to move to exists. Only one that the configuration names may be missing.
func (t *mailTool) checkTarget(ctx context.Context, c *connection, args arguments) (exists bool, err error) {
	names, err := c.folders(ctx)
	switch {
	case err != nil:
		return false, err
	case !c.client.Caps().Has(imap.CapMove):
		// To copy and then delete could leave two mails, or delete others.
		return false, errors.New("the mail server lacks the MOVE command")
	case args.To == args.Folder:
		return false, fmt.Errorf("the mail is in %s already", args.To)
	case !hasFolder(names, args.To) && t.to == nil:
		return false, errNoFolder(args.To, names)
	}
	return hasFolder(names, args.To), nil
}

func (t *mailTool) move(ctx context.Context, call *werk.Call) (werk.Result, error) {
	c, args, err := t.begin(ctx, call, writable)
	if err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	defer c.close()
	found, err := t.prepareMove(ctx, c, call, args)
	if err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	if err := call.MayAct(); err != nil {
		return werk.Result{}, err
	}
	err = c.do(ctx, commandTimeout, func() error {
		_, err := c.client.Move(imap.UIDSetNum(found.uids...), args.To).Wait()
		return err
	})
	if refusal, refused := errors.AsType[*imap.Error](err); refused {
		return werk.Result{}, werk.NotDone(fmt.Errorf("the mail server did not move the mail: %s", refusal.Text))
	}
	if err != nil {
		return werk.Result{}, werk.Unknown(fmt.Errorf("the mail server did not confirm the move: %w", err))
	}
	value, err := json.Marshal(map[string]any{"moved": true, "folder": args.To})
	return werk.Result{Value: value}, err
}

// prepareMove finds the mail that was approved, and makes the folder for it if need be.
func (t *mailTool) prepareMove(ctx context.Context, c *connection, call *werk.Call, args arguments) (match, error) {
	found, err := c.find(ctx, call, args)
	if err != nil {
		return match{}, err
	}
	if found.Key() != string(call.Action.Data) {
		return match{}, errors.New("another mail has taken the place of the one that was approved")
	}
	exists, err := t.checkTarget(ctx, c, args)
	if err != nil || exists {
		return found, err
	}
	if err := call.MayAct(); err != nil {
		return match{}, err
	}
	// Another call may be making the folder too. If it is still missing, the move says so.
	_ = c.do(ctx, commandTimeout, func() error { return c.client.Create(args.To, nil).Wait() })
	_ = c.do(ctx, commandTimeout, func() error { return c.client.Subscribe(args.To).Wait() })
	return found, ctx.Err()
}
