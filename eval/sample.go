package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk"
)

// The values of Sample.ErrorKind.
const (
	providerError = "provider"
	gradingError  = "grading"
	accountError  = "account"
)

// sample runs a case once and scores it.
func (e *evaluation) sample(ctx context.Context, c *ready) (s Sample) {
	started := time.Now()
	defer func() { s.Seconds = time.Since(started).Round(time.Millisecond).Seconds() }()
	s = Sample{Status: Errored, Calls: []Call{}}

	run, runs, err := e.converse(ctx, c, &s.Usage)
	if err != nil {
		s.ErrorKind, s.Error = providerError, err.Error()
		return s
	}
	if connection := runs.missingAccount(); connection != "" {
		s.ErrorKind = accountError
		s.Error = fmt.Sprintf("%s has not connected an account for %s; connect one, or give the call a result",
			e.User.ID, connection)
		return s
	}
	s.Steps, s.Answer = run.Steps, run.Text
	if run.Status == werk.Completed {
		s.Output = run.Output
	}
	c.judgeCalls(runs[run.ID], &s)
	cutShort := c.cutShort && run.Limit == "steps"
	if cutShort {
		s.Answer = ""
	} else if run.Status == werk.Limit && s.Faults == nil {
		s.Faults = []Fault{newFault(NoEnd, "", "", "the run ended at its "+run.Limit+" limit")}
	}
	s.Faults = append(s.Faults, c.checkEnding(run)...)
	if !cutShort || !c.scored { // a run that the suite ended has no answer yet; its calls are the verdict
		s.Faults = append(s.Faults, c.checkAnswer(s.Answer)...)
		c.judgeOutput(&s)
		if s.Faults == nil && c.Answer.Judge != "" {
			s.Faults, err = e.grade(ctx, c, &s)
			if err != nil {
				s.ErrorKind, s.Error, s.Fields = gradingError, err.Error(), nil
				return s
			}
		}
	}
	if s.Answer == string(s.Output) {
		s.Answer = ""
	}
	s.Status = Passed
	if s.Faults != nil {
		s.Status = Failed
	}
	return s
}

// converse sends the case's messages in a new thread, and returns the last run with all that the thread has.
func (e *evaluation) converse(ctx context.Context, c *ready, usage *werk.Usage) (werk.Run, trace, error) {
	ctx = context.WithValue(ctx, caseKey{}, c)
	runner := e.runnerFor(ctx, c)
	var last werk.Summary
	var runs trace
	for message := range len(c.Before) + 1 {
		task, err := c.task(ctx, runner, e.User, message)
		if err == nil {
			task.Thread = last.Thread
			last, err = runner.Start(ctx, task)
		}
		if err == nil {
			last, err = runner.Advance(ctx, last.ID)
			usage.Add(last.Usage)
		}
		var events []werk.Event
		if err == nil {
			events, err = runner.Journal().Events(context.WithoutCancel(ctx), last.Thread, 0)
		}
		if err == nil {
			runs = traceOf(events)
			err = runs[last.ID].outage()
		}
		if err != nil {
			return last.Run, nil, err
		}
	}
	return last.Run, runs, nil
}

// runnerFor returns a runner with a journal of its own, which nobody else reads. So no request reaches a person.
func (e *evaluation) runnerFor(ctx context.Context, c *ready) *werk.Runner {
	return e.runner.With(werk.Config{
		Agents: func(ctx context.Context, wanted string, user werk.User) (*werk.Agent, error) {
			if wanted == cmp.Or(c.agent.Name, "agent") {
				return c.agent, nil
			}
			resolve := e.Agents
			if resolve == nil {
				resolve = werk.Agents(append([]*werk.Agent{c.agent}, c.suite.Plan.Agents...)...)
			}
			other, err := resolve(ctx, wanted, user)
			if err == nil && c.isPlan() {
				other = c.withCans(other)
			}
			return other, err
		},
		Pool: func(string) (werk.Pool, bool) { return werk.Pool{}, true },
		OnEvent: func(event werk.Event) {
			if event.Usage != nil {
				e.charge(ctx, *event.Usage)
			}
		},
	})
}

// outage returns the error of a model provider that failed in a run, or in one of a workflow's steps.
func (r *tracedRun) outage() error {
	if r.end == nil {
		return nil
	}
	if r.end.Limit == "time" || !r.isPlan() && r.end.Status == werk.Failed && !r.declined {
		return errors.New(r.text)
	}
	if !r.isPlan() {
		return nil
	}
	for _, call := range r.calls.InOrder {
		if child := r.factsOf(call.ID).child; child != nil && child.outage() != nil {
			return child.outage()
		}
	}
	return nil
}

// missingAccount names a system at which a call has lacked the user's account. That is no fault of the agent.
func (t trace) missingAccount() string {
	var connections []string
	for _, run := range t {
		for _, call := range run.made(false) {
			if call.refusedAs("not_connected") {
				connections = append(connections, call.outcome.Reason.Params["connection"])
			}
		}
	}
	if connections == nil {
		return ""
	}
	return slices.Min(connections)
}
