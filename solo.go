package werk

import (
	"context"
	"errors"
	"iter"
)

// Run answers one message in memory. It returns an error if the run failed or
// ctx ended, which cancels it. Reaching a limit is no error: see the Status.
// The run keeps the agent's fields and tools as they are at its start.
func (a *Agent) Run(ctx context.Context, message string) (Summary, error) {
	solo := &soloRun{agent: a}
	err := solo.finish(ctx, message, solo.advance)
	return solo.summary, err
}

// Stream is Run as a sequence of events. Leaving the loop cancels the run.
func (a *Agent) Stream(ctx context.Context, message string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var seen int64
		listening := true
		pass := func(e *Event) bool {
			seen = max(seen, e.Seq)
			listening = listening && yield(*e, nil)
			if !listening {
				cancel()
			}
			return true // The run is followed to its end, which the cancel brings about.
		}
		solo := &soloRun{agent: a}
		err := solo.finish(ctx, message, func(ctx context.Context) error {
			if err := solo.runner.stream(ctx, solo.id, seen, pass); err != nil {
				return err
			}
			return solo.readSummary(ctx)
		})
		if err != nil && listening {
			yield(Event{}, err)
		}
	}
}

// A soloRun is a run with a Runner and a journal of its own. Its summary is a field, and
// not a result, because each copy would enlarge the stack of a caller who waits.
type soloRun struct {
	agent   *Agent
	runner  *Runner
	id      string
	summary Summary
}

// finish starts the run, and has it advanced until it ends or nobody decides what it waits for.
func (s *soloRun) finish(ctx context.Context, message string, advance func(context.Context) error) error {
	use := useAgent(s.agent)
	defer use.release()
	s.agent = &use.copy
	s.runner = use.runner.With(Config{Agents: Agents(s.agent)})
	if err := s.start(ctx, message); err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { _ = s.runner.requestCancel(lasting, s.id, User{}) })()
	for {
		err := advance(lasting)
		switch {
		case ctx.Err() != nil && s.summary.Status != Completed:
			s.cancel(lasting)
			return ctx.Err()
		case err == nil && s.summary.Status == Failed:
			return errors.New(s.summary.Text)
		case err != nil || s.summary.Status != Waiting || s.agent.Decide == nil:
			return err
		}
		if err := s.decide(ctx); err != nil {
			return err
		}
	}
}

func (s *soloRun) start(ctx context.Context, message string) error {
	task := &Task{Agent: s.agent.name(), Message: message}
	event, tools, err := s.runner.firstEvent(ctx, task)
	if err != nil {
		return err
	}
	s.id = event.Run
	return s.runner.begin(ctx, task, tools.agent, event)
}

func (s *soloRun) advance(ctx context.Context) (err error) {
	s.summary, err = s.runner.Advance(ctx, s.id)
	return err
}

func (s *soloRun) readSummary(ctx context.Context) (err error) {
	s.summary, err = s.runner.Summary(ctx, s.id)
	return err
}

func (s *soloRun) cancel(ctx context.Context) {
	s.summary, _ = s.runner.Cancel(ctx, s.id, User{})
}

func (s *soloRun) decide(ctx context.Context) error {
	for _, request := range s.summary.Pending {
		decision, err := s.agent.Decide(ctx, request)
		if err == nil {
			decision.By.Operator = true
			_, err = s.runner.Decide(context.WithoutCancel(ctx), request.ID, decision)
		}
		if err != nil && !errors.Is(err, ErrDecided) {
			return err
		}
	}
	return nil
}
