package server

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
)

type timeline struct {
	Run    AuditedRun   `json:"run"`
	Runs   []AuditedRun `json:"runs" doc:"The runs below it"`
	Events []werk.Event `json:"events"`
}

// write reads the large results only now, one at a time.
func (t timeline) write(ctx context.Context, w io.Writer, journal werk.Journal) error {
	head := struct {
		Run  AuditedRun   `json:"run"`
		Runs []AuditedRun `json:"runs"`
	}{t.Run, t.Runs}
	return transcript.WriteObject(ctx, w, journal, head, transcript.Of(t.Events))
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
			event = transcript.ForAuditor(event)
		}
		t.Events = append(t.Events, transcript.ForClient(event))
	}
	for _, child := range children {
		t, shown := byRoot[child.Root], AuditedRun{Run: *child}
		if t.Run.Private {
			shown = audit(ctx, *child)
		}
		t.Runs = append(t.Runs, shown)
	}
}
