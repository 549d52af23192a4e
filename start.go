package werk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk/internal/reason"
)

// A Task is what a run is to do: answer a Message, follow an agent's plan with
// an Input, or call one Tool with an Input and no model.
type Task struct {
	Agent   string
	Message string
	Tool    string
	Input   json.RawMessage
	User    User
	Origin  Origin // empty means FromPerson
	// Language is the user's, as a tag such as "de". The model is told it, with their name, address and teams.
	Language string
	// NoBriefing leaves out what [Tool.Brief] gives, so that the run depends on nothing that is stored.
	NoBriefing bool
	// OutputSchema takes the place of the agent's for this run.
	OutputSchema json.RawMessage
	// Thread continues one of the user's threads. Empty starts a new one.
	Thread      string
	Attachments []string // IDs from Runner.Upload
	DryRun      bool     // fixed by a thread's first run
	Interrupt   bool     // cancel the thread's unfinished run, instead of returning ErrBusy
	// Key makes starting idempotent: with the same user and key, the first run is returned.
	Key string
	Now time.Time // fixes the date that the model and the tools are told
	// Restored says that the task comes from a backup, and may have been done since. Each write then asks.
	Restored bool

	retries string // set by Runner.Retry
}

// MaxMessageBytes is the size of the largest message, and of a Task's largest Input.
const MaxMessageBytes = 4 << 20

// Start records a new run and returns at once. [Runner.Advance] carries it out.
func (r *Runner) Start(ctx context.Context, task Task) (Summary, error) {
	event, tools, err := r.firstEvent(ctx, &task)
	if err != nil {
		return Summary{}, err
	}
	if task.Key != "" {
		first, err := r.started(ctx, task, event)
		if !errors.Is(err, ErrNotFound) {
			return first, err
		}
	}
	err = r.begin(ctx, &task, tools.agent, event)
	if err != nil && task.Key != "" { // Another start may have taken the thread or the files just now.
		first, firstErr := r.started(ctx, task, event)
		if !errors.Is(firstErr, ErrNotFound) {
			return first, firstErr
		}
	}
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Pending: []Request{}}
	event.Time = time.Now().UTC()
	summary.Apply(event)
	return summary, nil
}

// firstEvent returns the event with which a task starts, as far as nothing stored decides it.
func (r *Runner) firstEvent(ctx context.Context, task *Task) (*Event, *toolset, error) {
	user := task.User.named()
	tools, err := r.resolve(ctx, task.Agent, nil, user, nil, task.Tool == "")
	if err != nil {
		return nil, nil, err
	}
	start := &Start{
		Agent: cmp.Or(task.Agent, tools.agent.name()), Origin: cmp.Or(task.Origin, FromPerson), User: user,
		DryRun: task.DryRun, Now: task.Now, Tool: task.Tool, Root: newID("run_"),
		Retries: task.retries, Restored: task.Restored,
	}
	if task.Key != "" {
		start.Root = "run_" + hash(user.ID, task.Key)
	}
	event := &Event{
		Type: EventRunStarted, Run: start.Root, Thread: cmp.Or(task.Thread, newID("thr_")), Owner: user.ID,
		Text: tools.redact.text(task.Message), Start: start, Model: ChosenModel(ctx),
	}
	if err := start.describe(tools, event.Text, task.Input); err != nil {
		return nil, nil, err
	}
	return event, tools, start.expect(task.OutputSchema, tools.agent)
}

// begin completes a task's first event, and appends it.
func (r *Runner) begin(ctx context.Context, task *Task, agent *Agent, event *Event) error {
	if err := checkAttachments(*task, agent); err != nil {
		return err
	}
	if err := r.introduce(ctx, *task, agent, event.Start); err != nil {
		return err
	}
	if err := r.attach(ctx, *task, event); err != nil {
		return err
	}
	if task.Thread != "" {
		if err := r.continueThread(ctx, *task, event.Start); err != nil {
			return err
		}
	}
	return r.append(ctx, *event)
}

// started returns the run that a task's key has already started.
func (r *Runner) started(ctx context.Context, task Task, event *Event) (Summary, error) {
	first, err := r.Summary(ctx, event.Start.Root)
	if err != nil {
		return first, err
	}
	events, err := r.config.Journal.Events(ctx, first.Thread, 0)
	if err != nil {
		return Summary{}, err
	}
	i := slices.IndexFunc(events, func(e Event) bool { return e.Run == first.ID && e.Start != nil })
	if i < 0 || !selects(task.Thread, first.Thread) || !asksTheSame(task, event, &events[i]) {
		return Summary{}, fmt.Errorf("%w key: it has been used for another message, input or dry run", ErrInvalid)
	}
	return first, nil
}

// asksTheSame compares the event with which a task would start and that of an earlier run.
func asksTheSame(task Task, asked, earlier *Event) bool {
	now, then := asked.Start, earlier.Start
	inheritsDryRun := task.Thread != "" && !task.DryRun
	switch {
	case asked.Text != earlier.Text, now.Agent != then.Agent, now.Tool != then.Tool:
		return false
	case task.OutputSchema != nil && !bytes.Equal(now.OutputSchema, then.OutputSchema):
		return false
	}
	return bytes.Equal(now.Input, then.Input) && (inheritsDryRun || then.DryRun == task.DryRun)
}

// describe fills in what a run is given: the date for a model, or else the input.
func (s *Start) describe(tools *toolset, message string, input json.RawMessage) (err error) {
	if len(message)+len(input) > MaxMessageBytes {
		const text = "%w message: it is larger than %d MiB; attach it as a file"
		return reason.With(fmt.Errorf(text, ErrInvalid, MaxMessageBytes>>20), "message_too_large")
	}
	switch {
	case s.Tool != "":
		s.Kind = CallRun
	case tools.agent.Plan != nil:
		s.Kind = PlanRun
	default:
		s.Kind = ModelRun
	}
	if s.Kind != ModelRun {
		if len(input) == 0 {
			input = json.RawMessage("{}")
		}
		s.Input, err = compact(input)
		if err != nil {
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

// isNowNamed reports whether an agent has been renamed, so that its former name resolves to it.
func (r *Runner) isNowNamed(ctx context.Context, former, name string, user User) bool {
	agent, err := r.config.Agents(ctx, former, user)
	return err == nil && agent.Name == name
}

func (r *Runner) continueThread(ctx context.Context, task Task, start *Start) error {
	thread, err := r.config.Journal.Thread(ctx, task.Thread)
	switch {
	case err != nil:
		return err
	case thread.Owner != start.User.ID:
		return fmt.Errorf("thread %s: %w", task.Thread, ErrNotFound)
	case thread.Agent != start.Agent && !r.isNowNamed(ctx, thread.Agent, start.Agent, start.User):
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

// UploadOnce is [Runner.Upload] for a task that may be started again. With the same user and key it
// gives the same file, so no copy is left behind when the thread is erased.
func (r *Runner) UploadOnce(ctx context.Context, user User, key, name, mediaType string, data []byte) (File, error) {
	owner := user.named().ID
	file := File{ID: "file_" + hash(owner, key), Name: name, MediaType: mediaType}
	return storeFile(ctx, r.config.Journal, StoredFile{File: file, Owner: owner, Data: data})
}
