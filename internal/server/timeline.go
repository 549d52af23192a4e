package server

import (
	"cmp"
	"context"
	"math"

	"github.com/werk/werk"
)

type timeline struct {
	Run    AuditedRun   `json:"run"`
	Runs   []AuditedRun `json:"runs" doc:"The runs below it"`
	Events []werk.Event `json:"events"`
}

// A span is the part of a thread that holds all events of a root run and the runs below it.
type span struct{ after, last int64 }

// spans keeps an export from reading a long thread again for each page: the first
// reading notes where the thread's other runs are, by their IDs.
type spans map[string]span

func (known spans) note(events []werk.Event) {
	roots := map[string]string{}
	for _, e := range events {
		if e.Start != nil {
			roots[e.Run] = e.Start.Root
			if e.Start.Parent == "" {
				known[e.Run] = span{after: e.Seq - 1}
			}
		}
		known[roots[e.Run]] = span{known[roots[e.Run]].after, e.Seq}
	}
}

// timelines returns one for each root run. It reads from each of their threads once.
func (s *Server) timelines(ctx context.Context, roots []AuditedRun, known spans) ([]timeline, error) {
	whole := span{0, math.MaxInt64}
	all, byRoot, threads := make([]timeline, len(roots)), map[string]*timeline{}, map[string]span{}
	for i, root := range roots {
		all[i] = timeline{Run: root, Runs: []AuditedRun{}, Events: []werk.Event{}}
		own := cmp.Or(known[root.ID], whole)
		others := cmp.Or(threads[root.Thread], own)
		byRoot[root.ID], threads[root.Thread] = &all[i], span{min(own.after, others.after), max(own.last, others.last)}
	}
	for thread, part := range threads {
		events, err := s.Store.EventsUpTo(ctx, thread, part.after, part.last)
		if err != nil {
			return all, err
		}
		distribute(ctx, events, byRoot)
		if part == whole {
			known.note(events)
		}
	}
	for id := range byRoot {
		delete(known, id)
	}
	return all, nil
}

// distribute adds each of a thread's events and child runs to the timeline of its root run, if there is one.
func distribute(ctx context.Context, events []werk.Event, byRoot map[string]*timeline) {
	runs, children := map[string]*werk.Run{}, []*werk.Run{}
	for _, event := range events {
		if event.Start != nil && byRoot[event.Start.Root] != nil {
			runs[event.Run] = (&werk.Run{})
			if event.Start.Parent != "" {
				children = append(children, runs[event.Run])
			}
		}
		run := runs[event.Run]
		if run == nil {
			continue
		}
		run.Apply(&event)
		t := byRoot[run.Root]
		if t.Run.Private {
			event = forAuditor(event)
		}
		t.Events = append(t.Events, forClient(event))
	}
	for _, child := range children {
		byRoot[child.Root].Runs = append(byRoot[child.Root].Runs, audit(ctx, *child))
	}
}

// forAuditor keeps of someone else's event what happened, when, at what cost
// and on whose word, and what a write did. It names what it keeps, so that a
// new field is private.
func forAuditor(e werk.Event) werk.Event {
	shown := werk.Event{
		Run:     e.Run,
		Thread:  e.Thread,
		Seq:     e.Seq,
		Type:    e.Type,
		Time:    e.Time,
		Owner:   e.Owner,
		Call:    e.Call,
		Tool:    e.Tool,
		Family:  e.Family,
		Effect:  e.Effect,
		Prefix:  e.Prefix,
		By:      e.By,
		Usage:   e.Usage,
		Day:     e.Day,
		Elapsed: e.Elapsed,
		Until:   e.Until,
		Reason:  e.Reason,
	}
	if startsWrite(e) {
		shown.Action = e.Action
	}
	if start := e.Start; start != nil {
		shown.Start = &werk.Start{
			Agent:      start.Agent,
			User:       start.User,
			DryRun:     start.DryRun,
			Tool:       start.Tool,
			Parent:     start.Parent,
			ParentCall: start.ParentCall,
			Root:       start.Root,
		}
	}
	if reply := e.Reply; reply != nil {
		shown.Reply = &werk.Reply{
			Blocks:    []werk.Block{},
			Stop:      reply.Stop,
			Model:     reply.Model,
			Discarded: reply.Discarded,
		}
		for _, block := range reply.Blocks {
			if block.Type == werk.BlockCall {
				shown.Reply.Blocks = append(
					shown.Reply.Blocks,
					werk.Block{Type: block.Type, ID: block.ID, Name: block.Name},
				)
			}
		}
	}
	if e.Outcome != nil {
		shown.Outcome = &werk.Outcome{Status: e.Outcome.Status}
	}
	if r := e.Request; r != nil {
		shown.Request = &werk.Request{
			ID: r.ID, Kind: r.Kind, Tool: r.Tool, Thread: r.Thread, Run: r.Run, Root: r.Root, Call: r.Call,
			Owner: r.Owner, Path: r.Path, Pool: r.Pool, Created: r.Created, Deadline: r.Deadline,
		}
		if r.Kind != werk.KindQuestion {
			shown.Request.Input, shown.Request.Action, shown.Request.Cause, shown.Request.Reason = r.Input, r.Action, r.Cause, r.Reason
		}
	}
	if d := e.Decision; d != nil {
		shown.Decision = &werk.Decision{
			Verdict:  d.Verdict,
			By:       d.By,
			Request:  d.Request,
			Input:    d.Input,
			Action:   d.Action,
			TimedOut: d.TimedOut,
			Time:     d.Time,
		}
	}
	if e.End != nil {
		shown.End = &werk.End{Status: e.End.Status, Limit: e.End.Limit}
	}
	return shown
}
