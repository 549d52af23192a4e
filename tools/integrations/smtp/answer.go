package smtp

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/internal/reason"
)

const maxReferences = 20

// place puts a letter into its conversation, and applies the rules for unattended mail.
func (l *letter) place(ctx context.Context, call *werk.Call) error {
	origin := mailhead.Cause(call).Origin
	if slices.Contains([]werk.Origin{werk.FromSchedule, werk.FromMail, werk.FromWebhook}, origin) {
		l.origin = string(origin)
	}
	answered, err := l.answeredMail(ctx, call)
	if err != nil || answered == nil {
		return err
	}
	if answered.ID() == l.inReplyTo {
		l.references = answered.References()
		if len(l.references) > maxReferences { // The first one names the conversation.
			l.references = slices.Delete(l.references, 1, len(l.references)-maxReferences+1)
		}
	}
	l.isAnswer = true
	if l.origin == "" {
		return nil // A person has asked for this mail.
	}
	l.withheld = whyNoAnswer(answered, l.addresses[mail.HeaderFrom][0].Address)
	for _, recipient := range l.recipients() {
		isArgument := bytes.Contains(bytes.ToLower(call.Input), []byte(recipient))
		isAskedFor := answered.ID() == l.inReplyTo || slices.Contains(answered.Addresses("Reply-To"), recipient)
		if recipient != answered.From() && isArgument && isAskedFor {
			l.diverted = &remark{
				fmt.Sprintf("The answer goes to %s, but the mail came from %s.", recipient, answered.From()),
				reason.New("answer_diverted", "to", recipient, "from", answered.From()),
			}
		}
	}
	return nil
}

// answeredMail returns the mail of the thread that a letter answers: the one that it names,
// or the one that started the run, if the letter goes to whoever sent that.
func (l *letter) answeredMail(ctx context.Context, call *werk.Call) (*mailhead.Header, error) {
	incoming, err := mailhead.Incoming(ctx, call)
	if err != nil {
		return nil, err
	}
	if incoming != nil {
		senders := incoming.Addresses("From", "Reply-To", "Return-Path")
		isSender := func(address string) bool { return slices.Contains(senders, address) }
		if incoming.ID() == l.inReplyTo || slices.ContainsFunc(l.recipients(), isSender) {
			return incoming, nil
		}
	}
	if l.inReplyTo == "" {
		return nil, nil
	}
	for _, file := range slices.Backward(call.Files()) {
		if !strings.HasSuffix(strings.ToLower(file.Name), ".eml") {
			continue
		}
		raw, err := call.ReadFile(ctx, file.ID)
		if err != nil {
			return nil, err
		}
		if header, err := mailhead.Read(raw); err == nil && header.ID() == l.inReplyTo {
			return header, nil
		}
	}
	return nil, nil
}

func whyNoAnswer(answered *mailhead.Header, sender string) *remark {
	switch kind := answered.Automatic(); {
	case kind == mailhead.Own || strings.EqualFold(answered.From(), sender):
		return &remark{"werk does not answer its own mail.", reason.New("answers_own_mail")}
	case kind != "":
		return &remark{
			"A program wrote the mail that this would answer, and two programs could answer each other for ever.",
			reason.New("answers_program"),
		}
	}
	return nil
}

// A remark is a sentence about a letter, with the reason by which a page translates it.
type remark struct {
	text   string
	reason *werk.Reason
}

// recipients returns the addresses that get the letter, in lower case.
func (l *letter) recipients() (addresses []string) {
	for _, header := range []mail.AddrHeader{mail.HeaderTo, mail.HeaderCc, mail.HeaderBcc} {
		for _, address := range l.addresses[header] {
			addresses = append(addresses, strings.ToLower(address.Address))
		}
	}
	return addresses
}

// mark adds the fields by which programs thread a mail, and know not to answer it (RFC 3834).
func (l *letter) mark(message *mail.Msg) {
	if l.inReplyTo != "" && !mailhead.IsStandIn(l.inReplyTo) {
		references := append(slices.Clone(l.references), l.inReplyTo)
		message.SetGenHeaderPreformatted(mail.HeaderInReplyTo, "<"+l.inReplyTo+">")
		message.SetGenHeaderPreformatted(mail.HeaderReferences, "<"+strings.Join(references, ">\r\n <")+">")
	}
	if l.origin == "" {
		return
	}
	submitted := "auto-generated"
	if l.isAnswer || l.inReplyTo != "" {
		submitted = "auto-replied"
	}
	message.SetGenHeader("Auto-Submitted", submitted)
	message.SetGenHeader("X-Auto-Response-Suppress", "OOF, AutoReply") // which Exchange heeds
	message.SetGenHeader(mailhead.OriginField, l.origin)
}
