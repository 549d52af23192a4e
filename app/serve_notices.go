package app

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/integrations/smtp"
)

func init() {
	project.RegisterCheck(checkNotices)
	siteSetup = append(siteSetup, func(s *site) {
		n := &notifier{site: s, holder: rand.Text(), channels: map[string]*channel{}}
		s.every(2*time.Second, "a notice to a pool", n.notify)
	})
}

func checkNotices(p *project.Project) error {
	var errs []error
	for name, pool := range p.Pools() {
		if pool.Notify == nil {
			continue
		}
		node := p.Node.At("pools", name, "notify")
		if _, err := mailConfig(p, pool.Notify.Via); pool.Notify.Via != "" && err != nil {
			errs = append(errs, node.At("via").Locate(err))
		}
		if pool.Notify.Via == "" && !node.At("webhook").Exists() {
			errs = append(errs, node.Errorf("notify needs via, with the name of an smtp integration, or webhook"))
		}
	}
	return errors.Join(errs...)
}

const (
	// noticeWindow is the age up to which a request is worth a notice.
	noticeWindow  = 7 * 24 * time.Hour
	noticeTimeout = 30 * time.Second
	noticeBatch   = 500
	noticeLines   = 20
)

// A notifier tells pools of their open requests, whichever process opened them.
// A claim in the journal marks each notice as sent, so it goes out once across
// restarts and machines; only a crash right after sending repeats it.
type notifier struct {
	*site
	holder   string
	channels map[string]*channel
}

// A channel is one way to reach one pool.
type channel struct {
	after    string // the last request that needs no further look
	failures int
	retry    time.Time
}

type sender func(ctx context.Context, pool string, requests []werk.Request) error

func (n *notifier) notify(ctx context.Context, now time.Time) error {
	var errs []error
	for name, pool := range n.app.Project().Pools() {
		if pool.Notify != nil && pool.Notify.Via != "" {
			errs = append(errs, n.serve(ctx, now, name, "mail", n.mailer(pool.Notify.Via)))
		}
		if pool.Notify != nil && pool.Notify.Webhook != "" {
			errs = append(errs, n.serve(ctx, now, name, "webhook", n.webhook(pool.Notify.Webhook)))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return errors.New(n.app.redact(err.Error()))
	}
	return nil
}

func (n *notifier) serve(ctx context.Context, now time.Time, pool, way string, send sender) error {
	key := "notice:" + way + ":" + pool
	c := cmp.Or(n.channels[key], &channel{})
	if n.channels[key] = c; now.Before(c.retry) {
		return nil
	}
	if _, err := n.Runner.Request(ctx, c.after); err != nil { // it was erased, and marks no place any more
		c.after = ""
	}
	for filter := (werk.RequestFilter{Open: true, Pools: []string{pool}, After: c.after, Limit: noticeBatch}); ; {
		requests, err := n.Store.Requests(ctx, filter)
		if err == nil {
			err = n.sendOnce(ctx, key, requests, now, func(ctx context.Context, fresh []werk.Request) error { return send(ctx, pool, fresh) })
		}
		if errors.Is(err, werk.ErrClaimed) { // another machine is at it
			return nil
		} else if err != nil {
			c.failures++
			c.retry = now.Add(dispatch.Backoff(c.failures))
			return fmt.Errorf("%s to %s: %w", way, pool, err)
		}
		for _, request := range requests {
			// An older request may still be committed after a newer one.
			if filter.After = request.ID; now.Sub(request.Created) > 30*time.Second {
				c.after = request.ID
			}
		}
		if c.failures = 0; len(requests) < noticeBatch {
			return nil
		}
	}
}

func (n *notifier) sendOnce(ctx context.Context, key string, requests []werk.Request, now time.Time, send func(context.Context, []werk.Request) error) error {
	unsent := func() (fresh []werk.Request, _ error) {
		for _, request := range requests {
			if now.Sub(request.Created) > noticeWindow {
				continue
			}
			if _, err := n.Store.Claimed(ctx, key+":"+request.ID); errors.Is(err, werk.ErrNotFound) {
				fresh = append(fresh, request)
			} else if err != nil {
				return nil, err
			}
		}
		return fresh, nil
	}
	if fresh, err := unsent(); err != nil || len(fresh) == 0 {
		return err
	}
	turn, steady := werk.Claim{Key: key, Holder: n.holder, For: 2 * noticeTimeout}, context.WithoutCancel(ctx)
	if err := n.Store.Claim(steady, turn); err != nil {
		return err
	}
	defer func() { _ = n.Store.Release(steady, turn) }() // else it runs out
	fresh, err := unsent()
	if err != nil || len(fresh) == 0 {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	err = send(sending, fresh)
	for i := 0; err == nil && i < len(fresh); i++ {
		err = n.Store.Claim(steady, werk.Claim{Key: key + ":" + fresh[i].ID, Holder: "sent", For: noticeWindow + time.Hour})
	}
	return err
}

// mailer sends each member one mail, with the requests that they may decide.
// One that gets through counts, or a dead address would repeat the others' mails.
func (n *notifier) mailer(integration string) sender {
	return func(ctx context.Context, pool string, requests []werk.Request) error {
		config, configErr := mailConfig(n.app.Project(), integration)
		people, err := n.Accounts.List(ctx)
		if err = errors.Join(configErr, err); err != nil {
			return err
		}
		sent := false
		for _, person := range people {
			var theirs []werk.Request
			for _, request := range requests {
				if !person.Disabled && n.Runner.MayDecide(request, person.User()) == nil {
					theirs = append(theirs, request)
				}
			}
			if len(theirs) > 0 {
				subject, body := n.wording(pool, theirs)
				failure := smtp.Send(ctx, config, []string{person.Email}, subject, body)
				sent, err = sent || failure == nil, errors.Join(err, failure)
			}
		}
		if sent && err != nil {
			n.Log.Warn("a notice did not reach every member", "pool", pool, "error", n.app.redact(err.Error()))
			return nil
		}
		return err
	}
}

type noticedRequest struct {
	ID       string           `json:"id"`
	Kind     werk.RequestKind `json:"kind"`
	Tool     string           `json:"tool"`
	Owner    string           `json:"owner"`
	Deadline time.Time        `json:"deadline,omitzero"`
	URL      string           `json:"url"`
}

func (n *notifier) webhook(address string) sender {
	return func(ctx context.Context, pool string, requests []werk.Request) error {
		subject, text := n.wording(pool, requests)
		noticed := make([]noticedRequest, len(requests))
		for i, r := range requests {
			noticed[i] = noticedRequest{r.ID, r.Kind, r.Tool, r.Owner, r.Deadline, n.link(r)}
		}
		body, _ := json.Marshal(map[string]any{"text": subject + "\n\n" + text, "pool": pool, "requests": noticed})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		var response *http.Response
		if err == nil {
			request.Header.Set("Content-Type", "application/json")
			client := http.Client{CheckRedirect: httpclient.NoRedirects}
			response, err = client.Do(request)
		}
		if err != nil {
			return httpclient.WithoutURL(err)
		}
		if response.Body.Close(); response.StatusCode/100 != 2 {
			return fmt.Errorf("it answered %s", response.Status)
		}
		return nil
	}
}

func (n *notifier) link(request werk.Request) string { return n.app.URL("") + "/inbox/" + request.ID }

// wording names the tool and who asks, but nothing of the action: that needs a
// login, and no text from a model reaches a mailbox or a chat room.
func (n *notifier) wording(pool string, requests []werk.Request) (subject, body string) {
	one, many, line, more := "A request waits for %[2]s", "%d requests wait for %s", "%s, asked by %s\n%s\n\n", "And %d more: %s/inbox\n"
	if strings.HasPrefix(n.app.Project().Locale.Language, "de") {
		one, many, line, more = "Eine Anfrage wartet auf %[2]s", "%d Anfragen warten auf %s", "%s, angefragt von %s\n%s\n\n", "Und %d weitere: %s/inbox\n"
	}
	if len(requests) == 1 {
		many = one
	}
	for _, request := range requests[:min(len(requests), noticeLines)] {
		body += fmt.Sprintf(line, request.Tool, request.Owner, n.link(request))
	}
	if len(requests) > noticeLines {
		body += fmt.Sprintf(more, len(requests)-noticeLines, n.app.URL(""))
	}
	return "werk: " + fmt.Sprintf(many, len(requests), pool), body
}
