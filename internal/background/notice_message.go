package background

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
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
				return postJSON(ctx, settings.Webhook, n.webhookBody(to.pool, requests))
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
				subject, body := n.wording(to.pool, requests)
				return smtp.Send(ctx, config, []string{person.Email}, subject, body)
			},
		})
	}
	return members, err
}

func (n *Notifier) webhookBody(pool string, requests []werk.Request) any {
	subject, text := n.wording(pool, requests)
	noticed := make([]noticedRequest, len(requests))
	for i, r := range requests {
		noticed[i] = noticedRequest{r.ID, r.Kind, r.Tool, r.Owner, r.Deadline, n.link(r)}
	}
	return map[string]any{"text": subject + "\n\n" + text, "pool": pool, "requests": noticed}
}

// postJSON keeps the address out of its error, since a webhook's is a credential.
func postJSON(ctx context.Context, address string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return httpclient.WithoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{CheckRedirect: httpclient.NoRedirects}
	response, err := client.Do(request)
	if err != nil {
		return httpclient.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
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
func (n *Notifier) wording(pool string, requests []werk.Request) (subject, body string) {
	words := englishNotice
	if strings.HasPrefix(n.Folder.Project().Locale.Language, "de") {
		words = germanNotice
	}
	subject = fmt.Sprintf(words.many, len(requests), pool)
	if len(requests) == 1 {
		subject = fmt.Sprintf(words.one, pool)
	}
	for _, request := range requests[:min(len(requests), noticeLines)] {
		body += fmt.Sprintf(words.line, request.Tool, request.Owner) + "\n"
		if request.Kind == werk.KindApproval && request.Cause != "" {
			body += words.mayRepeat + "\n"
		}
		body += n.link(request) + "\n\n"
	}
	if len(requests) > noticeLines {
		body += fmt.Sprintf(words.more, len(requests)-noticeLines, n.URL()) + "\n"
	}
	return "werk: " + subject, invisible.Reveal(body)
}

type noticeWords struct{ one, many, line, mayRepeat, more string }

var englishNotice = noticeWords{
	one:       "A request waits for %s",
	many:      "%d requests wait for %s",
	line:      "%s, asked by %s",
	mayRepeat: "Warning: this may have been done already.",
	more:      "And %d more: %s/inbox",
}

var germanNotice = noticeWords{
	one:       "Eine Anfrage wartet auf %s",
	many:      "%d Anfragen warten auf %s",
	line:      "%s, angefragt von %s",
	mayRepeat: "Achtung: Das wurde vielleicht schon ausgeführt.",
	more:      "Und %d weitere: %s/inbox",
}
