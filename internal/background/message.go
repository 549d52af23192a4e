package background

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/project"
)

// A message is a notice or an alert, ready for a mail or a chat room. All its text is plain.
type message struct {
	subject string
	entries []entry
	open    string // the label of a link
}

type entry struct{ text, link string }

func (m message) body() string {
	var body strings.Builder
	for _, e := range m.entries {
		fmt.Fprintf(&body, "%s\n%s\n\n", e.text, e.link)
	}
	return body.String()
}

func (j *Jobs) speaksGerman() bool {
	return strings.HasPrefix(j.Folder.Project().Locale.Language, "de")
}

type object = map[string]any

// post sends a message to a webhook. The fields go with werk's own format.
func post(ctx context.Context, to project.Notify, m message, fields object) error {
	switch to.Format {
	case "slack":
		return postJSON(ctx, to.Webhook, slackBody(m))
	case "teams":
		return postJSON(ctx, to.Webhook, teamsBody(m))
	}
	fields["text"] = slackEscaper.Replace(m.subject + "\n\n" + m.body()) // Slack takes this body too
	if mayBeTeams(to.Webhook) {
		maps.Copy(fields, teamsBody(m))
	}
	return postJSON(ctx, to.Webhook, fields)
}

// mayBeTeams is true of Microsoft's webhooks, which report success for a body without a card, and show nothing.
func mayBeTeams(address string) bool {
	parsed, err := url.Parse(address)
	domains := []string{".logic.azure.com", ".api.powerplatform.com", ".webhook.office.com"}
	holdsIt := func(domain string) bool { return strings.HasSuffix(parsed.Hostname(), domain) }
	return err == nil && slices.ContainsFunc(domains, holdsIt)
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackBody uses plain_text, in which a cause can neither mention people nor hold a link.
func slackBody(m message) object {
	section := func(text string) object {
		return object{"type": "section", "text": object{"type": "plain_text", "text": slackEscaper.Replace(text)}}
	}
	blocks := []object{section(m.subject)}
	for _, e := range m.entries {
		link := object{"type": "mrkdwn", "text": "<" + slackEscaper.Replace(e.link) + "|" + m.open + ">"}
		blocks = append(blocks, section(e.text), object{"type": "context", "elements": []object{link}})
	}
	return object{"text": slackEscaper.Replace(m.subject), "blocks": blocks, "unfurl_links": false}
}

// teamsBody is an Adaptive Card. Unlike a TextBlock, a TextRun is not read as Markdown.
func teamsBody(m message) object {
	paragraph := func(runs ...object) object { return object{"type": "RichTextBlock", "inlines": runs} }
	body := []object{paragraph(object{"type": "TextRun", "text": m.subject, "weight": "Bolder"})}
	for _, e := range m.entries {
		body = append(body, paragraph(
			object{"type": "TextRun", "text": e.text + " "},
			object{"type": "TextRun", "text": m.open, "selectAction": object{"type": "Action.OpenUrl", "url": e.link}},
		))
	}
	card := object{
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2",
		"body": body,
	}
	attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}
	return object{"type": "message", "attachments": []object{attachment}}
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
