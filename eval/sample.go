package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
)

// The values of Sample.ErrorKind.
const (
	providerError = "provider"
	gradingError  = "grading"
)

// sample runs a case once and scores it.
func (e *evaluation) sample(ctx context.Context, c *ready) (s Sample) {
	started := time.Now()
	defer func() { s.Seconds = time.Since(started).Round(time.Millisecond).Seconds() }()
	s = Sample{Status: Errored, Calls: []Call{}}

	run, events, err := e.converse(ctx, c, &s.Usage)
	if err != nil {
		s.ErrorKind, s.Error = providerError, err.Error()
		return s
	}
	s.Steps, s.Answer = run.Steps, run.Text
	s.Calls = callsOf(events, run.ID, c.wants)
	if c.scored {
		s.Faults = diagnose(c.wants, s.Calls, c.Ordered)
	}
	cutShort := c.cutShort && run.Limit == "steps"
	if cutShort {
		s.Answer = ""
	} else if run.Status == werk.Limit && s.Faults == nil {
		s.Faults = []Fault{newFault(NoEnd, "", "", "the run ended at its "+run.Limit+" limit")}
	}
	if !cutShort || !c.scored { // a run that the suite ended has no answer yet; its calls are the verdict
		s.Faults = append(s.Faults, c.checkAnswer(s.Answer)...)
		if s.Faults == nil && c.Answer.Judge != "" {
			s.Faults, err = e.grade(ctx, c, &s)
			if err != nil {
				s.ErrorKind, s.Error = gradingError, err.Error()
				return s
			}
		}
	}
	s.Status = Passed
	if s.Faults != nil {
		s.Status = Failed
	}
	return s
}

// converse sends the case's messages in a new thread, and returns the last run with the thread's events.
func (e *evaluation) converse(ctx context.Context, c *ready, usage *werk.Usage) (werk.Run, []werk.Event, error) {
	name := cmp.Or(c.agent.Name, "agent")
	ctx = context.WithValue(ctx, caseKey{}, c)
	runner := e.runner.With(werk.Config{
		Agents: func(ctx context.Context, wanted string, user werk.User) (*werk.Agent, error) {
			if wanted == name || e.Agents == nil {
				return werk.Agents(c.agent)(ctx, wanted, user)
			}
			return e.Agents(ctx, wanted, user)
		},
		Pool: func(string) (werk.Pool, bool) { return werk.Pool{}, true }, // nobody is ever asked
		OnEvent: func(event werk.Event) {
			if event.Usage != nil {
				e.charge(ctx, *event.Usage)
			}
		},
	})
	var last werk.Summary
	var events []werk.Event
	for _, message := range append(slices.Clip(c.Before), c.Ask) {
		next, err := runner.Start(ctx, werk.Task{Agent: name, Message: message, User: e.User, Thread: last.Thread, DryRun: true, Interrupt: true, NoBriefing: true, Now: c.now()})
		if err == nil {
			last, err = runner.Advance(ctx, next.ID)
			usage.Add(last.Usage)
		}
		if err == nil {
			events, err = runner.Journal().Events(context.WithoutCancel(ctx), last.Thread, 0)
		}
		if err != nil {
			return last.Run, nil, err
		}
		if last.Status == werk.Failed && !declined(events, last.ID) || last.Limit == "time" {
			return last.Run, nil, errors.New(last.Text)
		}
	}
	return last.Run, events, nil
}

// declined tells a model's refusal, which is its answer, from a provider's failure.
func declined(events []werk.Event, run string) bool {
	return slices.ContainsFunc(events, func(e werk.Event) bool { return e.Run == run && e.Reply != nil && e.Reply.Stop == werk.StopRefusal })
}

// callsOf returns the calls that a run's model made. Finding a deferred tool and
// reading on in a long result are the loop's housekeeping, so they are left out
// unless they failed or are expected. So is a program, whose own calls stand in its place.
func callsOf(events []werk.Event, run string, wants []expectation) []Call {
	var made transcript.Calls
	programs := map[string]string{} // the run of each call that is a program
	for i := range events {
		if start := events[i].Start; start != nil && start.Borrows && start.Parent == run {
			programs[start.ParentCall] = events[i].Run
		}
		// What counts is the call as the model made it, whatever an approver has made of it.
		if events[i].Run == run && events[i].Decision == nil {
			made.Add(&events[i])
		}
	}
	calls := []Call{}
	for _, call := range made.InOrder {
		program := programs[call.ID]
		if program != "" {
			calls = append(calls, callsOf(events, program, wants)...)
		}
		isHousekeeping := program != "" || slices.Contains([]string{"read_result", "find_tools", "program.save"}, call.Name)
		isWanted := slices.ContainsFunc(wants, func(w expectation) bool { return w.Tool == call.Name })
		if isHousekeeping && call.Status == werk.CallDone && !isWanted {
			continue
		}
		if call.Text != "" { // arguments that were no JSON object
			call.Input = json.RawMessage(show(call.Text))
		}
		calls = append(calls, Call{call.Name, call.Input})
	}
	return calls
}
