package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk"
)

// RunQuery holds the filters of the audit log.
type RunQuery struct {
	Agent  string      `query:"agent"`
	Owner  string      `query:"owner"`
	Thread string      `query:"thread"`
	Status werk.Status `query:"status" enum:"running,waiting,completed,limit,failed,cancelled"`
	Since  string      `query:"since" doc:"A date in the project's time zone, or an RFC 3339 time"`
	Until  string      `query:"until" doc:"As since; a date's whole day is included"`
}

type runsInput struct {
	RunQuery
	Page
}

// An AuditedRun is a run as the caller may see it.
type AuditedRun struct {
	werk.Run
	Private bool `json:"private,omitempty" doc:"It is someone else's, so its texts are left out"`
}

type timeline struct {
	Run    AuditedRun   `json:"run"`
	Runs   []AuditedRun `json:"runs" doc:"The runs below it"`
	Events []werk.Event `json:"events"`
}

type spendInput struct {
	From string `query:"from" format:"date"`
	To   string `query:"to" format:"date"`
}

func (s *Server) auditRoutes() {
	Handle(s, Route{Pattern: "GET /runs", Access: Members, Summary: "The audit log: your runs, or for an admin everybody's, newest first"},
		func(ctx context.Context, in *runsInput) ([]AuditedRun, error) {
			return s.ListRuns(ctx, in.RunQuery, in.Page)
		})
	Handle(s, Route{Pattern: "GET /runs/{id}/timeline", Access: Members, Summary: "Get a run with its children and events"},
		func(ctx context.Context, in *ByID) (timeline, error) {
			run, err := s.findRun(ctx, in.ID, scope(ctx))
			if err == nil && run.Parent != "" {
				run, err = s.findRun(ctx, run.Root, "")
			}
			if err != nil {
				return timeline{}, err
			}
			events, err := s.Store.Events(ctx, run.Thread, 0)
			return newTimeline(ctx, audit(ctx, run), events), err
		})
	Handle(s, Route{Pattern: "GET /spend", Access: Members, Summary: "Tokens and cost for each day, agent and owner"},
		func(ctx context.Context, in *spendInput) ([]werk.Spend, error) {
			rows, err := s.Store.Spend(ctx, werk.SpendFilter{From: in.From, To: in.To})
			owner := scope(ctx)
			return slices.DeleteFunc(rows, func(row werk.Spend) bool { return owner != "" && row.Owner != owner }), err
		})
	HandleStream(s, Route{Pattern: "GET /export", Access: Members, Summary: "Download the audit log"}, "text/csv", s.export)
}

// ListRuns returns a page of the root runs that the caller may see.
func (s *Server) ListRuns(ctx context.Context, query RunQuery, page Page) ([]AuditedRun, error) {
	location := s.Settings().Location
	since, sinceErr := parseMoment("since", query.Since, location, 0)
	until, untilErr := parseMoment("until", query.Until, location, 1)
	owner := cmp.Or(scope(ctx), query.Owner)
	if err := cmp.Or(sinceErr, untilErr); err != nil || query.Owner != "" && query.Owner != owner {
		return nil, err
	}
	runs, err := s.Store.Runs(ctx, werk.RunFilter{
		RootsOnly: true, Owner: owner, Agent: query.Agent, Thread: query.Thread, Status: query.Status,
		Since: since, Until: until, Before: page.Before, Limit: page.Limit,
	})
	audited := make([]AuditedRun, len(runs))
	for i, run := range runs {
		audited[i] = audit(ctx, run)
	}
	return audited, err
}

// parseMoment adds days to a date that has no time.
func parseMoment(name, text string, location *time.Location, days int) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, location); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return moment, fmt.Errorf("%w %s: write it like 2027-01-31 or 2027-01-31T08:00:00Z", werk.ErrInvalid, name)
	}
	return moment, nil
}

func audit(ctx context.Context, run werk.Run) AuditedRun {
	if run.Owner == Caller(ctx).ID {
		return AuditedRun{Run: run}
	}
	run.Message, run.Text, run.End = "", "", werk.End{Status: run.Status, Limit: run.Limit}
	return AuditedRun{Run: run, Private: true}
}

// newTimeline picks a root run's tree from its thread's events.
func newTimeline(ctx context.Context, root AuditedRun, events []werk.Event) timeline {
	t := timeline{Run: root, Runs: []AuditedRun{}, Events: []werk.Event{}}
	tree, order := map[string]*werk.Run{}, []*werk.Run{}
	for _, event := range events {
		if event.Start != nil && event.Start.Root == root.ID {
			tree[event.Run] = &werk.Run{}
			order = append(order, tree[event.Run])
		}
		if run := tree[event.Run]; run != nil {
			if run.Apply(&event); root.Private {
				event = forAuditor(event)
			}
			t.Events = append(t.Events, forClient(event))
		}
	}
	for _, run := range order {
		if run.Parent != "" {
			t.Runs = append(t.Runs, audit(ctx, *run))
		}
	}
	return t
}

// forAuditor keeps of someone else's event what happened, when, at what cost
// and on whose word, and what a write did. It names what it keeps, so that a
// new field is private.
func forAuditor(e werk.Event) werk.Event {
	shown := werk.Event{
		Run: e.Run, Thread: e.Thread, Seq: e.Seq, Type: e.Type, Time: e.Time, Owner: e.Owner, Call: e.Call, Tool: e.Tool, Family: e.Family,
		Effect: e.Effect, Prefix: e.Prefix, By: e.By, Usage: e.Usage, Day: e.Day, Elapsed: e.Elapsed, Until: e.Until,
	}
	if startsWrite(e) {
		shown.Action = e.Action
	}
	if start := e.Start; start != nil {
		shown.Start = &werk.Start{Agent: start.Agent, User: start.User, DryRun: start.DryRun, Tool: start.Tool, Parent: start.Parent, ParentCall: start.ParentCall, Root: start.Root}
	}
	if reply := e.Reply; reply != nil {
		shown.Reply = &werk.Reply{Blocks: []werk.Block{}, Stop: reply.Stop, Model: reply.Model, Discarded: reply.Discarded}
		for _, block := range reply.Blocks {
			if block.Type == werk.BlockCall {
				shown.Reply.Blocks = append(shown.Reply.Blocks, werk.Block{Type: block.Type, ID: block.ID, Name: block.Name})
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
			shown.Request.Input, shown.Request.Action, shown.Request.Cause = r.Input, r.Action, r.Cause
		}
	}
	if d := e.Decision; d != nil {
		shown.Decision = &werk.Decision{Verdict: d.Verdict, By: d.By, Request: d.Request, Input: d.Input, Action: d.Action, TimedOut: d.TimedOut, Time: d.Time}
	}
	if e.End != nil {
		shown.End = &werk.End{Status: e.End.Status, Limit: e.End.Limit}
	}
	return shown
}
