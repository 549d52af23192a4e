package background

import (
	"context"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/integrations/smtp"
)

// noticeLines is how many requests one notice names.
const noticeLines = 20

// recipients returns a pool's webhook, or its members, who each get the requests that they may decide.
func (n *Notifier) recipients(ctx context.Context, to channel, settings project.Notify) ([]recipient, error) {
	if to.way == records.ByWebhook {
		return []recipient{{
			name:  "the webhook",
			wants: func(werk.Request) bool { return true },
			send: func(ctx context.Context, requests []werk.Request) error {
				return post(ctx, settings, n.wording(to.pool, requests), n.webhookFields(to.pool, requests))
			},
		}}, nil
	}
	config, err := n.Folder.Project().Integrations.MailConfig(settings.Via)
	if err != nil {
		return nil, err
	}
	people, err := n.Accounts.List(ctx)
	var members []recipient
	for _, person := range people {
		members = append(members, recipient{
			name: person.ID,
			wants: func(request werk.Request) bool {
				return !person.Disabled && n.Runner.MayDecide(request, person.User()) == nil
			},
			send: func(ctx context.Context, requests []werk.Request) error {
				m := n.wording(to.pool, requests)
				return smtp.Send(ctx, config, []string{person.Email}, m.subject, m.body())
			},
		})
	}
	return members, err
}

func (n *Notifier) webhookFields(pool string, requests []werk.Request) object {
	noticed := make([]noticedRequest, len(requests))
	for i, r := range requests {
		noticed[i] = noticedRequest{r.ID, r.Kind, r.Tool, r.Owner, r.Deadline, n.link(r)}
	}
	return object{"pool": pool, "requests": noticed}
}

type noticedRequest struct {
	ID       string           `json:"id"`
	Kind     werk.RequestKind `json:"kind"`
	Tool     string           `json:"tool"`
	Owner    string           `json:"owner"`
	Deadline time.Time        `json:"deadline,omitzero"`
	URL      string           `json:"url"`
}

func (n *Notifier) link(request werk.Request) string { return n.URL() + "/inbox/" + request.ID }

// wording names the tool and who asks, but nothing of the action: that needs a
// login, and no text from a model reaches a mailbox or a chat room.
func (n *Notifier) wording(pool string, requests []werk.Request) message {
	words := englishNotice
	if n.speaksGerman() {
		words = germanNotice
	}
	m := message{subject: "werk: " + fmt.Sprintf(words.many, len(requests), pool), open: words.open}
	if len(requests) == 1 {
		m.subject = "werk: " + fmt.Sprintf(words.one, pool)
	}
	for _, request := range requests[:min(len(requests), noticeLines)] {
		text := fmt.Sprintf(words.line, request.Tool, request.Owner)
		if request.Kind == werk.KindApproval && request.Cause != "" {
			text += "\n" + words.mayRepeat
		}
		m.entries = append(m.entries, entry{invisible.Reveal(text), n.link(request)})
	}
	if len(requests) > noticeLines {
		m.entries = append(m.entries, entry{fmt.Sprintf(words.more, len(requests)-noticeLines), n.URL() + "/inbox"})
	}
	return m
}

type noticeWords struct{ one, many, line, mayRepeat, more, open string }

var englishNotice = noticeWords{
	one:       "A request waits for %s",
	many:      "%d requests wait for %s",
	line:      "%s, asked by %s",
	mayRepeat: "Warning: this may have been done already.",
	more:      "And %d more:",
	open:      "Open",
}

var germanNotice = noticeWords{
	one:       "Eine Anfrage wartet auf %s",
	many:      "%d Anfragen warten auf %s",
	line:      "%s, angefragt von %s",
	mayRepeat: "Achtung: Das wurde vielleicht schon ausgeführt.",
	more:      "Und %d weitere:",
	open:      "Öffnen",
}
