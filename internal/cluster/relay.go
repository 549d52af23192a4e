// Package cluster lets the nodes of one PostgreSQL database hear from each other
// at once, through LISTEN and NOTIFY. A lost message delays something or shows a
// reply without its deltas; all that counts is in the journal.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgxlisten"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/live"
	"github.com/werk/werk/journal"
)

const (
	channel    = "werk"
	sendEvery  = 40 * time.Millisecond
	greetEvery = 3 * time.Second // a node repeats who it is and what it watches
	forgetIn   = 3 * greetEvery
	// PostgreSQL takes payloads under 8,000 bytes, and sealing adds a third.
	maxPayload, maxDraftBytes, maxDrafts = 5900, 1800, 16
)

// A message holds one piece of news. A payload is a node's name and its messages.
type message struct {
	Files   string      `json:"files,omitempty"`   // the digest of the sender's project files
	Watches string      `json:"watches,omitempty"` // a thread whose deltas it wants
	Live    *live.News  `json:"live,omitempty"`
	Pause   *werk.Pause `json:"pause,omitempty"`
}

type payload struct {
	Node     string            `json:"node"`
	Messages []json.RawMessage `json:"messages"`
}

// A Relay is one node's end. Only threads that another node watches are sent.
type Relay struct {
	node string
	sealer
	presence presence
	arrived  chan struct{} // closed after the first try to show the presence

	mu      sync.Mutex
	serving bool
	outbox  []message
	wanted  map[string]*audience
	peers   map[string]peer
}

// An audience is what other nodes have been sent of a thread.
type audience struct {
	heard time.Time
	seq   int64 // the last event that was appended here
	dirty bool
	sent  map[string]live.Draft // for each run, its reply so far
}

type peer struct {
	files string
	heard time.Time
}

// NewRelay returns a relay that does nothing until it serves.
func NewRelay() *Relay {
	host, _ := os.Hostname()
	return &Relay{
		node:    fmt.Sprintf("%.60s/%d/%s", host, os.Getpid(), rand.Text()[:4]),
		wanted:  map[string]*audience{},
		peers:   map[string]peer{},
		arrived: make(chan struct{}),
	}
}

// Join fetches the key that the nodes share. It comes before Serve.
func (r *Relay) Join(ctx context.Context, store *journal.Store) error {
	secret, err := sharedSecret(ctx, store)
	if err != nil {
		return err
	}
	r.presence = newPresence(secret)
	r.sealer, err = newSealer(secret)
	return err
}

// OnEvent is for [werk.Config].
func (r *Relay) OnEvent(e werk.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.serving {
		return
	}
	if e.Pause != nil {
		r.outbox = append(r.outbox, message{Pause: e.Pause})
	}
	if a := r.wanted[e.Thread]; a != nil {
		a.seq, a.dirty = max(a.seq, e.Seq), true
	} else if e.Type == werk.EventRequestDecided || e.Type == werk.EventCancelRequested { // for whoever holds the lease
		r.outbox = append(r.outbox, message{Live: &live.News{Thread: e.Thread, Seq: e.Seq}})
	}
}

// Differing returns the live nodes whose project files are not these.
func (r *Relay) Differing(files string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var nodes []string
	for node, p := range r.peers {
		if time.Since(p.heard) > forgetIn {
			delete(r.peers, node)
		} else if p.files != files {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// Serve sends and receives until ctx ends, and is called once. files returns the digest of this node's project.
func (r *Relay) Serve(
	ctx context.Context, pool *pgxpool.Pool, runner *werk.Runner, files func() string, log *slog.Logger,
) {
	arrive := sync.OnceFunc(func() { close(r.arrived) })
	defer arrive()
	listener := pgxlisten.Listener{
		Connect: func(ctx context.Context) (*pgx.Conn, error) {
			defer arrive()
			pooled, err := pool.Acquire(ctx) // the pool may have hooks that fetch a password
			if err != nil {
				return nil, err
			}
			conn := pooled.Hijack()
			if err := r.presence.show(ctx, conn); err != nil {
				return nil, errors.Join(err, conn.Close(ctx))
			}
			return conn, nil
		},
		ReconnectDelay: time.Second,
		LogError: func(_ context.Context, err error) {
			log.Debug("listening to other nodes failed", "error", err)
		},
	}
	listener.Handle(channel, pgxlisten.HandlerFunc(func(_ context.Context, n *pgconn.Notification, _ *pgx.Conn) error {
		return r.receive(runner, n.Payload)
	}))
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() { _ = listener.Listen(ctx) })
	r.setServing(true)
	defer r.setServing(false)

	ticker := time.NewTicker(sendEvery)
	defer ticker.Stop()
	var greeted time.Time
	for announced := map[string]bool{}; ctx.Err() == nil; <-ticker.C {
		messages := r.news(runner)
		if time.Since(greeted) >= greetEvery {
			greeted, messages = time.Now(), append(messages, message{Files: files()})
			clear(announced)
		}
		for _, thread := range runner.Hub().Watched() {
			if !announced[thread] {
				announced[thread], messages = true, append(messages, message{Watches: thread})
			}
		}
		if err := r.send(ctx, pool, messages); err != nil {
			log.Debug("telling other nodes failed", "error", err)
		}
	}
}

func (r *Relay) setServing(serving bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.serving = serving
}

// news returns what has happened since the last call.
func (r *Relay) news(runner *werk.Runner) []message {
	r.mu.Lock()
	defer r.mu.Unlock()
	messages := r.outbox
	r.outbox = nil
	for thread, a := range r.wanted {
		if time.Since(a.heard) > forgetIn {
			delete(r.wanted, thread)
		}
		if !a.dirty {
			continue
		}
		news, here := runner.Hub().News(thread)
		if !here {
			news = live.News{Thread: thread}
		}
		news.Seq, a.dirty = max(news.Seq, a.seq), false
		if news.Seq > 0 {
			news.Drafts = a.unsent(news.Drafts)
			messages = append(messages, message{Live: &news})
		}
	}
	return messages
}

// unsent cuts drafts down to what is new and fits one message.
func (a *audience) unsent(drafts []live.Draft) []live.Draft {
	drafts = drafts[:min(len(drafts), maxDrafts)]
	sent := make(map[string]live.Draft, len(drafts))
	for i := range drafts {
		d := &drafts[i]
		before, ok := a.sent[d.Run]
		if ok && d.Call == "" && before.After == d.After && before.Offset <= len(d.Text) {
			d.Offset = before.Offset
		}
		end := min(len(d.Text), d.Offset+maxDraftBytes/len(drafts))
		for end < len(d.Text) && end > d.Offset && !utf8.RuneStart(d.Text[end]) {
			end--
		}
		if d.Call == "" {
			a.dirty = a.dirty || end < len(d.Text)
			sent[d.Run] = live.Draft{After: d.After, Offset: end}
		}
		d.Text = d.Text[d.Offset:end]
	}
	a.sent = sent
	return drafts
}

func (r *Relay) send(ctx context.Context, pool *pgxpool.Pool, messages []message) error {
	var payloads []string
	next, size := payload{Node: r.node}, 0
	flush := func() {
		if len(next.Messages) > 0 {
			encoded, _ := json.Marshal(next)
			payloads, next.Messages, size = append(payloads, r.seal(encoded)), nil, 0
		}
	}
	const envelope = 200
	for _, m := range messages {
		encoded, _ := json.Marshal(m)
		if size+len(encoded) >= maxPayload-envelope {
			flush()
		}
		if len(encoded) < maxPayload-envelope {
			next.Messages, size = append(next.Messages, encoded), size+len(encoded)+1
		}
	}
	flush()
	if len(payloads) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, greetEvery)
	defer cancel()
	_, err := pool.Exec(ctx, `SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload`, channel, payloads)
	return err
}

func (r *Relay) receive(runner *werk.Runner, text string) error {
	var got struct {
		Node     string
		Messages []message
	}
	plain, err := r.open(text)
	if err == nil {
		err = json.Unmarshal(plain, &got)
	}
	if err != nil || got.Node == r.node {
		return err
	}
	for _, m := range got.Messages {
		switch {
		case m.Live != nil:
			runner.Hub().Notify(*m.Live)
		case m.Pause != nil:
			runner.Hub().Pause(m.Pause.Model, m.Pause.For)
		default:
			r.hear(got.Node, m)
		}
	}
	return nil
}

func (r *Relay) hear(node string, m message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.Files != "" {
		r.peers[node] = peer{m.Files, time.Now()}
	}
	if m.Watches != "" { // it is sent each draft from its start, which also mends a lost message
		fresh := &audience{heard: time.Now(), dirty: true}
		if known := r.wanted[m.Watches]; known != nil && known.dirty {
			fresh.seq = known.seq
		}
		r.wanted[m.Watches] = fresh
	}
}

// DifferenceWarning words what it means that these nodes have other files.
func DifferenceWarning(nodes []string) string {
	return "the project files differ from those of the node " + strings.Join(nodes, ", ") +
		"; an approval is void on a node whose tool differs"
}
