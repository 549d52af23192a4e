package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/werk/werk/internal/live"
)

// A Resolver returns the agent that a name stands for, as this user may have it
// now. It is called before each step and write, so it should return the same
// pointer until the agent changes. ErrNotFound and ErrForbidden fail the run;
// any other error leaves it to be advanced later.
type Resolver func(ctx context.Context, name string, user User) (*Agent, error)

type modelKey struct{}

// WithModel asks the Resolver for the named model in place of each agent's own.
// A run that is started or advanced in this context keeps the choice, whoever
// advances it later. An empty name changes nothing.
func WithModel(ctx context.Context, name string) context.Context {
	if name == "" {
		return ctx
	}
	return context.WithValue(ctx, modelKey{}, name)
}

// ChosenModel tells a Resolver the name from [WithModel], if there is one.
func ChosenModel(ctx context.Context) string {
	name, _ := ctx.Value(modelKey{}).(string)
	return name
}

// Agents resolves a fixed list by name.
func Agents(agents ...*Agent) Resolver {
	return func(_ context.Context, name string, _ User) (*Agent, error) {
		for _, agent := range agents {
			if agent.name() == cmp.Or(name, agents[0].name()) {
				return agent, nil
			}
		}
		return nil, fmt.Errorf("agent %q: %w", name, ErrNotFound)
	}
}

// Config sets up a [Runner]. Only Agents is required.
type Config struct {
	Agents  Resolver
	Journal Journal // nil means in memory
	// Pool returns the approver pool of a name.
	Pool func(name string) (Pool, bool)
	// User returns the present state of a run's user, each time that the run is
	// advanced and before each write. Its errors count as a Resolver's do.
	User func(context.Context, User) (User, error)
	// OnEvent sees each event that this Runner appends or streams. It must
	// return quickly, and not call the Runner.
	OnEvent func(Event)
	// Lease is how long a dead process keeps others from its runs. Zero means 6 seconds.
	Lease time.Duration
}

// A Runner starts, advances and decides runs on a journal. It is safe for
// concurrent use, and any number of them may share a journal. It has no
// goroutines of its own: a run moves only while someone advances it. It keeps up
// to 64 MiB of the long threads that it advanced last.
type Runner struct {
	config       Config
	hub          live.Hub
	recent       recent
	reservations reservations
	isolation    chan struct{} // has room for one run that may have taken a process down
	suspects     atomic.Int64  // the runs that wait for that room
	storing      sync.Mutex    // held while a large result is stored
	toolsets     *lru.Cache[toolsetKey, *toolset]
}

type toolsetKey struct {
	agent      *Agent
	needsModel bool
}

// NewRunner returns a Runner.
func NewRunner(config Config) *Runner {
	if config.Journal == nil {
		config.Journal = NewMemoryJournal()
	}
	config.Lease = cmp.Or(config.Lease, 6*time.Second)
	toolsets, _ := lru.New[toolsetKey, *toolset](256)
	return &Runner{config: config, toolsets: toolsets, isolation: make(chan struct{}, 1)}
}

// With returns a Runner on another Config that shares the agents which this one
// has checked and arranged, so that many short-lived journals do that work once.
func (r *Runner) With(config Config) *Runner {
	other := NewRunner(config)
	other.toolsets = r.toolsets
	return other
}

// Journal returns the journal, for reading the log.
func (r *Runner) Journal() Journal { return r.config.Journal }

// Hub is for werk's own server, whose nodes pass live text and pauses to each other through it.
func (r *Runner) Hub() *live.Hub { return &r.hub }

func (r *Runner) pool(name string) (Pool, bool) {
	if r.config.Pool == nil {
		return Pool{}, false
	}
	return r.config.Pool(name)
}

// resolve returns the toolset of an agent, which is looked up by name if it is nil. It is last if that still fits.
func (r *Runner) resolve(
	ctx context.Context, name string, agent *Agent, user User, last *toolset, needsModel bool,
) (set *toolset, err error) {
	if agent == nil {
		agent, err = r.config.Agents(ctx, name, user)
		if err != nil {
			return nil, err
		}
	}
	if last != nil && last.first.agent == agent && !last.first.outdated() {
		return last.first, nil
	}
	key := toolsetKey{agent, needsModel}
	if set, ok := r.toolsets.Get(key); ok && !set.outdated() {
		return set, nil
	}
	set, err = newToolset(agent, needsModel)
	if err == nil {
		r.toolsets.Add(key, set)
	}
	return set, err
}

// A Summary is a run with what it is waiting for.
type Summary struct {
	Run
	Pending []Request `json:"pending"`
}

// append adds an event from outside the lease, and lets its holder know if that is us.
func (r *Runner) append(ctx context.Context, event Event) error {
	event.Time = time.Now().UTC()
	events := []Event{event}
	if err := r.config.Journal.Append(ctx, Lease{}, events); err != nil {
		return err
	}
	r.announce(events)
	r.hub.Notify(live.News{Thread: event.Thread, Seq: events[0].Seq})
	return nil
}

func (r *Runner) announce(events []Event) {
	if r.config.OnEvent == nil {
		return
	}
	for i := range events {
		r.config.OnEvent(events[i])
	}
}

func (r *Runner) row(ctx context.Context, id string) (Run, error) {
	if id != "" {
		runs, err := r.config.Journal.Runs(ctx, RunFilter{ID: id})
		if err != nil {
			return Run{}, err
		}
		if len(runs) > 0 {
			return runs[0], nil
		}
	}
	return Run{}, fmt.Errorf("run %s: %w", id, ErrNotFound)
}

// Summary returns a run as it stands, with the open requests of its whole tree.
func (r *Runner) Summary(ctx context.Context, id string) (Summary, error) {
	run, err := r.row(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	pending, err := r.config.Journal.Requests(ctx, RequestFilter{Root: run.Root, Open: true})
	return Summary{Run: run, Pending: append([]Request{}, pending...)}, err
}

// Advance takes a run, with its whole tree, as far as it can go: until it ends
// or waits for a person. How the run ended is in the summary, not the error.
// It returns ErrLeased if someone else is advancing the run.
//
// When ctx ends, Advance lets a running write finish and leaves the run to be
// advanced again. To stop a run for good, use Cancel.
func (r *Runner) Advance(ctx context.Context, id string) (Summary, error) {
	return r.summaryAfter(ctx, id, r.advance)
}

// summaryAfter has a run's root advanced, and returns how it stands then.
func (r *Runner) summaryAfter(
	ctx context.Context, id string, advance func(ctx context.Context, thread, root string) error,
) (Summary, error) {
	thread, root, err := r.locate(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	err = advance(ctx, thread, root)
	summary, readErr := r.Summary(context.WithoutCancel(ctx), root)
	return summary, cmp.Or(err, readErr)
}

func (r *Runner) locate(ctx context.Context, id string) (thread, root string, err error) {
	run, err := r.row(ctx, id)
	return run.Thread, run.Root, err
}

func (r *Runner) advance(ctx context.Context, thread, root string) error {
	asked := time.Now()
	lease, err := r.config.Journal.Acquire(ctx, thread, root, r.config.Lease)
	if errors.Is(err, ErrNotFound) { // it has ended
		return nil
	}
	if err != nil {
		return err
	}
	s, working := r.newSession(ctx, root)
	s.lease, s.renewed = lease, asked
	return s.hold(working)
}

// Resume is Advance, but waits its turn if someone else holds the lease, as a
// process does for a few seconds after it has died.
func (r *Runner) Resume(ctx context.Context, id string) (Summary, error) {
	return r.summaryAfter(ctx, id, r.resume)
}

func (r *Runner) resume(ctx context.Context, thread, root string) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := r.advance(ctx, thread, root)
		if !errors.Is(err, ErrLeased) {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Cancel stops a run, with its whole tree, wherever it is being advanced, and
// returns when it has ended. Cancelling an ended run changes nothing.
func (r *Runner) Cancel(ctx context.Context, id string, by User) (Summary, error) {
	if err := r.requestCancel(ctx, id, by); err != nil {
		return Summary{}, err
	}
	return r.Resume(ctx, id)
}

func (r *Runner) requestCancel(ctx context.Context, id string, by User) error {
	run, err := r.row(ctx, id)
	if err == nil && run.Parent != "" {
		run, err = r.row(ctx, run.Root)
	}
	if err != nil || run.Status.Ended() {
		return err
	}
	by = by.named()
	return r.append(ctx, Event{Type: EventCancelRequested, Run: run.ID, Thread: run.Thread, Owner: run.Owner, By: &by})
}
