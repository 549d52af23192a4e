package werk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A Resolver returns the agent that a name stands for, as this user may have it
// now. It is called before each step and write, so it should return the same
// pointer until the agent changes. ErrNotFound and ErrForbidden fail the run;
// any other error leaves it to be advanced later.
type Resolver func(ctx context.Context, name string, user User) (*Agent, error)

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
	// advanced. Its errors count as a Resolver's do.
	User func(context.Context, User) (User, error)
	// OnEvent sees each event that this Runner appends or streams. It must
	// return quickly, and not call the Runner.
	OnEvent func(Event)
	// Lease is how long a dead process keeps others from its runs. Zero means 6 seconds.
	Lease time.Duration
}

// A Runner starts, advances and decides runs on a journal. It is safe for
// concurrent use, and any number of them may share a journal. It has no
// goroutines of its own: a run moves only while someone advances it.
type Runner struct {
	config   Config
	feeds    feeds
	toolsets *lru.Cache[toolsetKey, *toolset]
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
	return &Runner{config: config, toolsets: toolsets}
}

// Journal returns the journal, for reading the log.
func (r *Runner) Journal() Journal { return r.config.Journal }

func (r *Runner) pool(name string) (Pool, bool) {
	if r.config.Pool == nil {
		return Pool{}, false
	}
	return r.config.Pool(name)
}

func (r *Runner) resolve(ctx context.Context, name string, agent *Agent, user User, last *toolset, needsModel bool) (set *toolset, err error) {
	if agent == nil {
		if agent, err = r.config.Agents(ctx, name, user); err != nil {
			return nil, err
		}
	}
	if last != nil && last.agent == agent {
		return last, nil
	}
	key := toolsetKey{agent, needsModel}
	if set, ok := r.toolsets.Get(key); ok {
		return set, nil
	}
	if set, err = newToolset(agent, needsModel); err == nil {
		r.toolsets.Add(key, set)
	}
	return set, err
}

// A Task is what a run is to do: answer a Message, follow an agent's plan with
// an Input, or call one Tool with an Input and no model.
type Task struct {
	Agent   string
	Message string
	Tool    string
	Input   json.RawMessage
	User    User
	// Thread continues one of the user's threads. Empty starts a new one.
	Thread      string
	Attachments []string // IDs from Runner.Upload
	DryRun      bool     // fixed by a thread's first run
	Interrupt   bool     // cancel the thread's unfinished run, instead of returning ErrBusy
	// Key makes starting idempotent: with the same user and key, the first run is returned.
	Key string
	Now time.Time // fixes the date that the model and the tools are told
}

// MaxMessageBytes is the size of the largest message, and of a Task's largest Input.
const MaxMessageBytes = 4 << 20

// A Summary is a run with what it is waiting for.
type Summary struct {
	Run
	Pending []Request `json:"pending"`
}

// Start records a new run and returns at once. [Runner.Advance] carries it out.
func (r *Runner) Start(ctx context.Context, task Task) (Summary, error) {
	user := task.User.named()
	tools, err := r.resolve(ctx, task.Agent, nil, user, nil, task.Tool == "")
	if err != nil {
		return Summary{}, err
	}
	start := &Start{Agent: cmp.Or(task.Agent, tools.agent.name()), User: user, DryRun: task.DryRun, Now: task.Now, Tool: task.Tool, Root: newID("run_")}
	event := Event{Type: EventRunStarted, Thread: cmp.Or(task.Thread, newID("thr_")), Owner: user.ID, Text: tools.redact.text(task.Message), Start: start}
	if err := start.describe(tools, event.Text, task.Input); err != nil {
		return Summary{}, err
	}
	if task.Key != "" {
		start.Root = "run_" + hash(user.ID, task.Key)
		if first, err := r.started(ctx, task, &event); !errors.Is(err, ErrNotFound) {
			return first, err
		}
	}
	event.Run = start.Root
	if err := r.attach(ctx, task, &event); err != nil {
		return Summary{}, err
	}
	if task.Thread != "" {
		if err := r.continueThread(ctx, task, start); err != nil {
			return Summary{}, err
		}
	}
	if err := r.append(ctx, event); errors.Is(err, ErrBusy) && task.Key != "" {
		if first, firstErr := r.started(ctx, task, &event); !errors.Is(firstErr, ErrNotFound) {
			return first, firstErr
		}
		return Summary{}, err
	} else if err != nil {
		return Summary{}, err
	}
	summary := Summary{Pending: []Request{}}
	event.Time = time.Now().UTC()
	summary.Apply(&event)
	return summary, nil
}

// started returns the run that a task's key has already started.
func (r *Runner) started(ctx context.Context, task Task, event *Event) (Summary, error) {
	first, err := r.Summary(ctx, event.Start.Root)
	if err == nil && (first.Agent != event.Start.Agent || first.Message != event.Text || !selects(task.Thread, first.Thread)) {
		return Summary{}, fmt.Errorf("%w key: it has been used for another message", ErrInvalid)
	}
	return first, err
}

// describe fills in what a run is given: the date for a model, or else the input.
func (s *Start) describe(tools *toolset, message string, input json.RawMessage) (err error) {
	if len(message)+len(input) > MaxMessageBytes {
		return fmt.Errorf("%w message: it is larger than %d MiB; attach it as a file", ErrInvalid, MaxMessageBytes>>20)
	}
	if s.Tool != "" || tools.agent.Plan != nil {
		if len(input) == 0 {
			input = json.RawMessage("{}")
		}
		if s.Input, err = compact(input); err != nil {
			return fmt.Errorf("%w input: it is not JSON: %w", ErrInvalid, err)
		}
		return nil
	}
	if isBlank(message) {
		return fmt.Errorf("%w message: it is empty", ErrInvalid)
	}
	now := s.Now
	if now.IsZero() {
		now = time.Now()
	}
	s.Date = now.In(tools.location).Format("Monday, 2006-01-02 15:04 -07:00")
	return nil
}

func (r *Runner) attach(ctx context.Context, task Task, event *Event) error {
	for _, id := range task.Attachments {
		file, err := r.config.Journal.File(ctx, id)
		if err == nil && (file.Owner != event.Owner || !selects(file.Thread, event.Thread)) {
			err = fmt.Errorf("file %s: %w", id, ErrNotFound)
		}
		if err != nil {
			return err
		}
		event.Start.Attachments = append(event.Start.Attachments, file.File)
	}
	return nil
}

func (r *Runner) continueThread(ctx context.Context, task Task, start *Start) error {
	thread, err := r.config.Journal.Thread(ctx, task.Thread)
	switch {
	case err != nil:
		return err
	case thread.Owner != start.User.ID:
		return fmt.Errorf("thread %s: %w", task.Thread, ErrNotFound)
	case thread.Agent != start.Agent:
		return fmt.Errorf("%w agent: thread %s belongs to %s", ErrInvalid, thread.ID, thread.Agent)
	case task.DryRun && !thread.DryRun:
		return fmt.Errorf("%w dry run: thread %s is real, and that is fixed; start a new thread", ErrInvalid, thread.ID)
	case thread.Run != "" && task.Interrupt:
		_, err = r.Cancel(ctx, thread.Run, start.User)
	case thread.Run != "":
		err = fmt.Errorf("%w, %s; decide, resume or cancel it first", ErrBusy, thread.Run)
	}
	start.DryRun = thread.DryRun
	return err
}

// Upload stores a file for a user to attach to a [Task].
func (r *Runner) Upload(ctx context.Context, user User, name, mediaType string, data []byte) (File, error) {
	return saveFile(ctx, r.config.Journal, user.named().ID, "", name, mediaType, data)
}

// append adds an event from outside the lease, and lets its holder know if that is us.
func (r *Runner) append(ctx context.Context, event Event) error {
	event.Time = time.Now().UTC()
	events := []Event{event}
	if err := r.config.Journal.Append(ctx, Lease{}, events); err != nil {
		return err
	}
	r.publish(nil, events)
	r.Notify(events[0])
	return nil
}

func (r *Runner) row(ctx context.Context, id string) (Run, error) {
	if id != "" {
		if runs, err := r.config.Journal.Runs(ctx, RunFilter{ID: id}); err != nil {
			return Run{}, err
		} else if len(runs) > 0 {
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
	run, err := r.row(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	asked := time.Now()
	lease, err := r.config.Journal.Acquire(ctx, run.Thread, run.Root, r.config.Lease)
	if err == nil {
		s := r.newSession(run.Root)
		s.lease, s.renewed = lease, asked
		err = s.hold(ctx)
	} else if errors.Is(err, ErrNotFound) { // it has ended
		err = nil
	}
	summary, readErr := r.Summary(context.WithoutCancel(ctx), run.Root)
	return summary, cmp.Or(err, readErr)
}

// Resume is Advance, but waits its turn if someone else holds the lease, as a
// process does for a few seconds after it has died.
func (r *Runner) Resume(ctx context.Context, id string) (Summary, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		summary, err := r.Advance(ctx, id)
		if !errors.Is(err, ErrLeased) {
			return summary, err
		}
		if err := sleep(ctx, pause); err != nil {
			return summary, err
		}
	}
}

// Cancel stops a run, with its whole tree, wherever it is being advanced, and
// returns when it has ended. Cancelling an ended run changes nothing.
func (r *Runner) Cancel(ctx context.Context, id string, by User) (Summary, error) {
	run, err := r.row(ctx, id)
	if err == nil && run.Parent != "" {
		run, err = r.row(ctx, run.Root)
	}
	if err == nil && !run.Status.Ended() {
		err = r.append(ctx, Event{Type: EventCancelRequested, Run: run.ID, Thread: run.Thread, Owner: run.Owner, By: new(by.named())})
	}
	if err != nil {
		return Summary{}, err
	}
	return r.Resume(ctx, run.ID)
}
