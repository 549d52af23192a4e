package transcript

import (
	"slices"

	"github.com/werk/werk"
)

// ForClient leaves out what only the model needs, which is most of a thread's bytes.
func ForClient(e werk.Event) werk.Event {
	if e.Prefix != nil {
		e.Prefix = &werk.Prefix{Model: e.Prefix.Model, Tools: e.Prefix.Tools}
	}
	if e.Reply != nil {
		reply := *e.Reply
		reply.Blocks = slices.Clone(reply.Blocks)
		for i := range reply.Blocks {
			reply.Blocks[i].Raw = nil
		}
		e.Reply = &reply
	}
	return e
}

// ForAuditor keeps of someone else's event what happened, when, at what cost
// and on whose word, and what a write did. It names what it keeps, so that a
// new field is private.
func ForAuditor(e werk.Event) werk.Event {
	shown := werk.Event{
		Run:     e.Run,
		Thread:  e.Thread,
		Seq:     e.Seq,
		Type:    e.Type,
		Time:    e.Time,
		Owner:   e.Owner,
		Call:    e.Call,
		Tool:    e.Tool,
		Title:   e.Title,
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
	if StartsWrite(e) {
		shown.Action = e.Action
	}
	if e.Type == werk.EventPreviewed && isAudited(e.Action) { // the arguments of an approval are shown too
		shown.Text = e.Text
	}
	if start := e.Start; start != nil {
		shown.Start = &werk.Start{
			Agent:      start.Agent,
			Kind:       start.Kind,
			Origin:     start.Origin,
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
			Connect: r.Connect,
		}
		if r.Kind != werk.KindQuestion {
			shown.Request.Reason = r.Reason
		}
		if r.Kind != werk.KindQuestion && isAudited(r.Action) {
			shown.Request.Input, shown.Request.Action, shown.Request.Cause = r.Input, r.Action, r.Cause
		}
	}
	if d := e.Decision; d != nil {
		shown.Decision = &werk.Decision{
			Verdict:  d.Verdict,
			By:       d.By,
			Request:  d.Request,
			TimedOut: d.TimedOut,
			Time:     d.Time,
		}
		if isAudited(d.Action) {
			shown.Decision.Input, shown.Decision.Action = d.Input, d.Action
		}
	}
	if e.End != nil {
		shown.End = &werk.End{Status: e.End.Status, Limit: e.End.Limit}
	}
	return shown
}

// StartsWrite reports whether an event is the start of a call that changes something, and that
// the audit log answers for. A fork has not made the writes that it inherits, and a note is its user's own.
func StartsWrite(e werk.Event) bool {
	return e.Type == werk.EventCallStarted && e.Effect != werk.Read && !e.Copied && isAudited(e.Action)
}

func isAudited(action *werk.Action) bool { return action == nil || !action.Confidential }
