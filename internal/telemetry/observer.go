// Package telemetry turns the events that a node appends into metrics, traces
// and log lines. The loop knows nothing of it.
package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/transcript"
)

const (
	backlogEvents = 8192
	runsKept      = 20_000
)

// An Observer follows one Runner. It drops events, and counts that, rather than hold up a run.
type Observer struct {
	events  atomic.Pointer[chan *werk.Event] // set while it serves
	dropped atomic.Int64
}

// OnEvent is for [werk.Config].
func (o *Observer) OnEvent(e werk.Event) {
	if events := o.events.Load(); events != nil && e.Seq != 0 {
		stored := e
		select {
		case *events <- &stored:
		default:
			o.dropped.Add(1)
		}
	}
}

// A Sink is told of each stored event, one at a time.
type Sink func(*Observation)

// An Observation is an event with what is known of its run.
type Observation struct {
	*werk.Event
	*runFacts
	// Began is when the model request, the call or the run that the event ends began.
	Began time.Time
	Input json.RawMessage // of the call that it ends, if this node saw it made
}

type runFacts struct {
	Agent, Root, Parent, ParentCall, Message string
	started, last                            time.Time
	calls                                    transcript.Calls // of its last reply
}

// Start begins to collect events. The function that it returns passes them to
// the sinks until stop is closed.
func (o *Observer) Start(journal werk.Journal, sinks ...Sink) func(stop <-chan struct{}) {
	events := make(chan *werk.Event, backlogEvents)
	o.events.Store(&events)
	runs, _ := lru.New[string, *runFacts](runsKept)
	pass := func(e *werk.Event) {
		observation := observe(journal, runs, e)
		for _, sink := range sinks {
			sink(observation)
		}
	}
	return func(stop <-chan struct{}) {
		for {
			select {
			case e := <-events:
				pass(e)
			case <-stop:
				for o.events.Store(nil); len(events) > 0; {
					pass(<-events)
				}
				return
			}
		}
	}
}

func observe(journal werk.Journal, runs *lru.Cache[string, *runFacts], e *werk.Event) *Observation {
	run, ok := runs.Get(e.Run)
	if !ok {
		run = learn(journal, e)
		runs.Add(e.Run, run)
	}
	o := &Observation{Event: e, runFacts: run, Began: run.last}
	switch e.Type {
	case werk.EventReply:
		if working := e.Time.Add(-e.Elapsed); working.After(o.Began) { // it was queued before that
			o.Began = working
		}
		run.calls = transcript.Calls{}
	case werk.EventCallEnded:
		call := run.calls.Call(e.Call)
		o.Input, o.Began = call.Input, cmp.Or(call.Started, e.Time)
	case werk.EventRunEnded:
		o.Began = run.started
	}
	run.calls.Add(e)
	// A child that waits is kept, since only its start names its call.
	run.last = e.Time
	if e.Type == werk.EventRunWaiting && run.Parent == "" || e.Type == werk.EventRunEnded {
		runs.Remove(e.Run)
	}
	return o
}

// learn reads the journal only for a run that began on another node or has waited.
func learn(journal werk.Journal, e *werk.Event) *runFacts {
	var row werk.Run
	if e.Type == werk.EventRunStarted {
		row.Apply(e)
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if rows, _ := journal.Runs(ctx, werk.RunFilter{ID: e.Run}); len(rows) > 0 {
			row = rows[0]
		} else {
			row = werk.Run{Root: e.Run, Started: e.Time}
		}
	}
	facts := &runFacts{
		Agent:   row.Agent,
		Root:    row.Root,
		Parent:  row.Parent,
		Message: clip.To(row.Message, maxContentBytes),
		started: row.Started,
		last:    e.Time.Add(-e.Elapsed),
	}
	if e.Start != nil {
		facts.ParentCall = e.Start.ParentCall
	}
	return facts
}

// toolName keeps names that a model made up out of labels.
func (o *Observation) toolName() string {
	if o.Outcome.Status == werk.CallRefused && o.Family == "" ||
		o.Outcome.Status == werk.CallCancelled && o.Family == "" {
		return "other"
	}
	return o.Tool
}

// Log returns a sink that logs how runs end and what needs a person's
// attention, with no content.
func Log(log *slog.Logger) Sink {
	return func(o *Observation) {
		switch {
		case o.Type == werk.EventRunEnded && o.Parent == "":
			log.Info(
				"a run ended",
				"run",
				o.Run,
				"thread",
				o.Thread,
				"agent",
				o.Agent,
				"status",
				o.End.Status,
				"seconds",
				o.Time.Sub(o.Began).Round(time.Millisecond).Seconds(),
			)
		case o.Type == werk.EventRequestOpened && o.Request.Kind == werk.KindUnknownOutcome:
			log.Warn("a write's outcome is unknown", "run", o.Run, "request", o.Request.ID, "tool", o.Request.Tool)
		case o.Type == werk.EventWarning, o.Type == werk.EventFallback:
			log.Warn(o.Text, "run", o.Run, "agent", o.Agent)
		}
	}
}
