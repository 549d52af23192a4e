// Package journaltest is the test suite that every [werk.Journal] must pass.
package journaltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
)

// Run tests a journal. Each call of open must return an empty one.
func Run(t *testing.T, open func(*testing.T) werk.Journal) {
	for name, test := range map[string]func(suite){
		"events come back unchanged":       eventsComeBack,
		"one unfinished run a thread":      oneRun,
		"a lease has one holder":           oneHolder,
		"an append must follow the last":   appendsFollow,
		"the first decision is final":      firstDecision,
		"a key has one holder":             claims,
		"a refused append changes nothing": allOrNothing,
		"rows follow the events":           rowsFollow,
		"a lease that ran out is reported": abandoned,
		"some events wake no run":          quietEvents,
		"runs fall due":                    fallDue,
		"filters and pages":                filters,
		"files":                            files,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	j werk.Journal
}

func (s suite) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got the error %v, want %v", err, want)
	}
}

func (s suite) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func started(thread, run, owner string) werk.Event {
	return werk.Event{Type: werk.EventRunStarted, Thread: thread, Run: run, Owner: owner, Time: time.Now().UTC(), Text: "Hello\x00 " + run,
		Start: &werk.Start{Agent: "office", User: werk.User{ID: owner}, Root: run}}
}

// A holder appends to one run under its lease.
type holder struct {
	suite
	lease       werk.Lease
	run, person string
	seq         int64
}

func (s suite) start(thread, run, owner string) *holder {
	s.Helper()
	events := []werk.Event{started(thread, run, owner)}
	s.is(s.j.Append(s.Context(), werk.Lease{}, events), nil)
	lease, err := s.j.Acquire(s.Context(), thread, run, time.Hour)
	s.is(err, nil)
	return &holder{s, lease, run, owner, events[0].Seq}
}

func (h *holder) append(events ...werk.Event) error {
	for i := range events {
		e := &events[i]
		e.Thread, e.Owner, e.Seq, e.Time = h.lease.Thread, h.person, h.seq+int64(i)+1, time.Now().UTC()
		if e.Run == "" {
			e.Run = h.run
		}
	}
	err := h.j.Append(h.Context(), h.lease, events)
	if err == nil {
		h.seq += int64(len(events))
	}
	return err
}

func (h *holder) ask(id, pool string) werk.Event {
	return werk.Event{Type: werk.EventRequestOpened, Request: &werk.Request{
		ID: id, Kind: werk.KindApproval, Thread: h.lease.Thread, Run: h.run, Root: h.run, Owner: h.person, Pool: pool, Input: json.RawMessage(`{}`)}}
}

func (h *holder) decide(id string) error {
	return h.j.Append(h.Context(), werk.Lease{},
		[]werk.Event{{Type: werk.EventRequestDecided, Thread: h.lease.Thread, Run: h.run, Time: time.Now(),
			Decision: &werk.Decision{Request: id, Verdict: werk.Approve}}})
}

func ended(text string) werk.Event {
	return werk.Event{Type: werk.EventRunEnded, Text: text, End: &werk.End{Status: werk.Completed}}
}

func (s suite) runs(f werk.RunFilter) []string {
	s.Helper()
	runs, err := s.j.Runs(s.Context(), f)
	s.is(err, nil)
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func (s suite) run(id string) werk.Run {
	s.Helper()
	runs, err := s.j.Runs(s.Context(), werk.RunFilter{ID: id})
	s.is(err, nil)
	s.equal(len(runs), 1)
	return runs[0]
}

// winners runs try eight times at once, and counts those that did not lose.
func (s suite) winners(loss error, try func(i int) error) int {
	var won atomic.Int32
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if err := try(i); err == nil {
				won.Add(1)
			} else if !errors.Is(err, loss) {
				s.Errorf("got the error %v, want %v", err, loss)
			}
		})
	}
	group.Wait()
	return int(won.Load())
}

func eventsComeBack(s suite) {
	h := s.start("t", "r", "ann")
	value := json.RawMessage(`{"z":9007199254740993,"a":1.10,"t":"<&>\u0000ü` + "\u2028" + `"}`)
	events := []werk.Event{
		{Type: werk.EventReply, Reply: &werk.Reply{Stop: werk.StopCalls, Model: "m", Blocks: []werk.Block{{Type: werk.BlockThinking, Raw: value}, {Type: werk.BlockCall, ID: "c", Input: value}}}},
		{Type: werk.EventCallEnded, Call: "c", Outcome: &werk.Outcome{Status: werk.CallDone, Result: werk.Result{Text: "a\x00b", Value: value, Media: []werk.Media{{Type: "image/png", Data: []byte{0, 255}}}}}},
	}
	s.is(h.append(events...), nil)
	stored, err := s.j.Events(s.Context(), "t", 1)
	s.is(err, nil)
	s.equal(stored, events)
	stored, err = s.j.Events(s.Context(), "other", 0)
	s.is(err, nil)
	s.equal(len(stored), 0)
}

func oneRun(s suite) {
	s.equal(s.winners(werk.ErrBusy, func(i int) error {
		return s.j.Append(s.Context(), werk.Lease{}, []werk.Event{started("t", fmt.Sprint("r", i), "ann")})
	}), 1)
	s.equal(s.winners(werk.ErrBusy, func(i int) error {
		return s.j.Append(s.Context(), werk.Lease{}, []werk.Event{started(fmt.Sprint("t", i), "same", "ann")})
	}), 1)
	s.is(s.start("u", "first", "ann").append(ended("")), nil)
	s.equal(s.start("u", "second", "ann").seq, int64(3))
	thread, err := s.j.Thread(s.Context(), "u")
	s.is(err, nil)
	s.equal([]any{thread.Run, thread.Owner, thread.Agent, thread.Title, thread.Seq},
		[]any{"second", "ann", "office", "Hello\x00 first", int64(3)})
	_, err = s.j.Thread(s.Context(), "no\x00ne")
	s.is(err, werk.ErrNotFound)
}

func oneHolder(s suite) {
	h := s.start("t", "r", "ann")
	acquire := func(int) error { _, err := s.j.Acquire(s.Context(), "t", "r", time.Hour); return err }
	s.is(acquire(0), werk.ErrLeased)

	short := h.lease
	short.TTL = time.Millisecond
	_, err := s.j.Renew(s.Context(), short)
	s.is(err, nil)
	for len(s.runs(werk.RunFilter{Due: true})) == 0 { // until the journal's own clock has passed it
		time.Sleep(time.Millisecond)
	}
	s.equal(s.winners(werk.ErrLeased, acquire), 1)
	s.is(h.append(werk.Event{Type: werk.EventWarning}), werk.ErrLeaseLost)
	_, err = s.j.Renew(s.Context(), h.lease)
	s.is(err, werk.ErrLeaseLost)

	done := s.start("u", "done", "ann")
	s.is(done.append(ended("")), nil)
	s.is(done.append(werk.Event{Type: werk.EventWarning}), werk.ErrLeaseLost)
	_, err = s.j.Acquire(s.Context(), "u", "done", time.Hour)
	s.is(err, werk.ErrNotFound)
}

func appendsFollow(s suite) {
	h := s.start("t", "r", "ann")
	s.is(h.append(h.ask("q", "")), nil)
	s.is(h.decide("q"), nil)
	s.is(h.append(werk.Event{Type: werk.EventRunWaiting}), werk.ErrBehind)
	last, err := s.j.Renew(s.Context(), h.lease)
	s.is(err, nil)
	s.equal(last, int64(3))
	h.seq = last
	s.is(h.append(ended("")), nil)
}

func firstDecision(s suite) {
	h := s.start("t", "r", "ann")
	s.is(h.append(h.ask("q", ""), werk.Event{Type: werk.EventRunWaiting}), nil)
	s.equal(s.winners(werk.ErrDecided, func(int) error { return h.decide("q") }), 1)
	requests, err := s.j.Requests(s.Context(), werk.RequestFilter{ID: "q"})
	s.is(err, nil)
	s.equal(requests[0].Decision.Verdict, werk.Approve)
	events, err := s.j.Events(s.Context(), "t", 0)
	s.is(err, nil)
	s.equal([]any{len(events), events[3].Seq}, []any{4, int64(4)})
}

func claims(s suite) {
	var holders []*holder
	for i := range 8 {
		holders = append(holders, s.start(fmt.Sprint("t", i), fmt.Sprint("r", i), "ann"))
	}
	s.equal(s.winners(werk.ErrClaimed, func(i int) error {
		return holders[i].append(werk.Event{
			Type: werk.EventCallStarted, Claim: &werk.Claim{Key: "k", Holder: fmt.Sprint(i)},
		})
	}), 1)
	held, err := s.j.Claimed(s.Context(), "k")
	s.is(err, nil)
	s.is(s.j.Claim(s.Context(), held), nil)
	s.is(s.j.Release(s.Context(), werk.Claim{Key: "k", Holder: "another"}), nil)
	s.is(s.j.Claim(s.Context(), werk.Claim{Key: "k", Holder: "another"}), werk.ErrClaimed)
	s.is(holders[0].append(werk.Event{Type: werk.EventCallEnded, Release: &held}), nil)

	s.is(s.j.Claim(s.Context(), werk.Claim{Key: "k", Holder: "brief", For: time.Millisecond}), nil)
	for err == nil {
		_, err = s.j.Claimed(s.Context(), "k")
	}
	s.is(err, werk.ErrNotFound)
	s.is(s.j.Claim(s.Context(), werk.Claim{Key: "k", Holder: "another"}), nil)
}

func allOrNothing(s suite) {
	h := s.start("t", "r", "ann")
	s.is(s.j.Claim(s.Context(), werk.Claim{Key: "k", Holder: "another"}), nil)
	s.is(h.append(h.ask("q", ""), werk.Event{Type: werk.EventCallStarted, Claim: &werk.Claim{Key: "k", Holder: "me"}}),
		werk.ErrClaimed)
	requests, err := s.j.Requests(s.Context(), werk.RequestFilter{})
	s.is(err, nil)
	s.equal(len(requests), 0)
	s.is(h.append(ended("")), nil)
}

func rowsFollow(s suite) {
	h := s.start("t", "r", "ann")
	usage := werk.Usage{InputTokens: 1, CacheReadTokens: 2, CacheWriteTokens: 3, OutputTokens: 4, CostUSD: 0.25}
	reply := func(run string) werk.Event {
		return werk.Event{
			Type: werk.EventReply, Run: run, Reply: &werk.Reply{Model: "m"}, Usage: &usage, Day: "2027-01-02",
			Elapsed: time.Hour,
		}
	}
	childEnd := ended("inner")
	childEnd.Run = "child"
	s.is(h.append(reply("r"), werk.Event{Type: werk.EventRunStarted, Run: "child", Start: &werk.Start{Agent: "helper", Root: "r", Parent: "r"}}, reply("child"), childEnd), nil)
	end := werk.End{
		Status: werk.Limit, Limit: "steps", Output: json.RawMessage(`1.10`), Sources: []werk.Source{{N: 1, Title: "x"}},
	}
	s.is(h.append(werk.Event{Type: werk.EventRunEnded, Text: "a\x00b", End: &end, Elapsed: time.Hour}), nil)

	both := usage
	both.Add(usage)
	root, child := s.run("r"), s.run("child")
	s.equal([]any{root.End, root.Text, root.Steps, root.Usage, root.Elapsed, root.Ended.IsZero()},
		[]any{end, "a\x00b", 1, both, 2 * time.Hour, false})
	s.equal([]any{child.Status, child.Parent, child.Agent, child.Steps, child.Usage},
		[]any{werk.Completed, "r", "helper", 1, usage})
	s.equal(s.runs(werk.RunFilter{RootsOnly: true}), []string{"r"})
	s.equal(s.runs(werk.RunFilter{Root: "r"}), []string{"child", "r"})
	spend, err := s.j.Spend(s.Context(), werk.SpendFilter{From: "2027-01-02", To: "2027-01-02"})
	s.is(err, nil)
	s.equal(spend, []werk.Spend{{Day: "2027-01-02", Agent: "office", Owner: "ann", Usage: both}})
	spend, err = s.j.Spend(s.Context(), werk.SpendFilter{From: "2027-01-03"})
	s.is(err, nil)
	s.equal(len(spend), 0)
}

func fallDue(s suite) {
	wait := func(run string, until time.Time) *holder {
		h := s.start("t"+run, run, "ann")
		s.is(h.append(h.ask("q"+run, ""), werk.Event{Type: werk.EventRunWaiting, Until: until}), nil)
		return h
	}
	s.start("t", "leased", "ann")
	wait("patient", time.Time{})
	wait("later", time.Now().Add(time.Hour))
	wait("overdue", time.Now().Add(-time.Hour))
	s.is(wait("decided", time.Time{}).decide("qdecided"), nil)
	s.is(s.j.Append(s.Context(), werk.Lease{}, []werk.Event{started("u", "new", "ann")}), nil)
	freed := s.start("v", "freed", "ann").lease
	freed.TTL = 0
	_, err := s.j.Renew(s.Context(), freed)
	s.is(err, nil)
	s.equal(s.runs(werk.RunFilter{Due: true}), []string{"freed", "new", "decided", "overdue"})
	s.equal([]werk.Status{s.run("patient").Status, s.run("decided").Status}, []werk.Status{werk.Waiting, werk.Running})
}

func filters(s suite) {
	ann, bob := s.start("ta", "a", "ann"), s.start("tb", "b", "bob")
	s.is(ann.append(werk.Event{Type: werk.EventReply, Reply: &werk.Reply{}, Usage: &werk.Usage{CostUSD: 1}}), nil)
	s.is(ann.append(ann.ask("z", ""), ann.ask("y", "accounting"), ann.ask("x", "")), nil)
	s.is(bob.append(bob.ask("w", ""), ended("")), nil)
	s.is(ann.decide("x"), nil)
	s.equal(s.runs(werk.RunFilter{Limit: 1}), []string{"b"})
	s.equal(s.runs(werk.RunFilter{Before: "b"}), []string{"a"})
	s.equal(s.runs(werk.RunFilter{Owner: "ann", Agent: "office", Thread: "ta"}), []string{"a"})
	s.equal(s.runs(werk.RunFilter{Status: werk.Completed}), []string{"b"})
	s.equal(s.runs(werk.RunFilter{Agents: []string{"other", "office"}}), []string{"b", "a"})
	s.equal(len(s.runs(werk.RunFilter{Agents: []string{"other"}})), 0)
	s.equal(s.runs(werk.RunFilter{ByCost: true, RootsOnly: true, Limit: 1}), []string{"a"})
	s.equal(s.runs(werk.RunFilter{ByCost: true, RootsOnly: true, Limit: 1, Before: "a"}), []string{"b"})
	s.equal(s.runs(werk.RunFilter{Since: s.run("b").Started}), []string{"b"})
	s.equal(s.runs(werk.RunFilter{Until: s.run("b").Started}), []string{"a"})
	for want, filter := range map[string]werk.RequestFilter{
		"zyxw": {}, "zyw": {Open: true}, "zyx": {Root: "a"},
		"w": {Thread: "tb"}, "z": {Open: true, Owners: []string{"ann"}},
		"yw": {Open: true, Owners: []string{"bob"}, Pools: []string{"accounting"}}, "yx": {After: "z", Limit: 2},
	} {
		requests, err := s.j.Requests(s.Context(), filter)
		s.is(err, nil)
		got := ""
		for _, request := range requests {
			got += request.ID
		}
		s.equal(got, want)
	}
}

func files(s suite) {
	file := werk.StoredFile{
		File: werk.File{ID: "f", Name: "Übersicht.csv", MediaType: "text/csv", Size: 3}, Owner: "ann",
		Data: []byte{0, 1, 255},
	}
	s.is(s.j.SaveFile(s.Context(), file), nil)
	start := started("t", "r", "ann")
	start.Start.Attachments = []werk.File{file.File}
	s.is(s.j.Append(s.Context(), werk.Lease{}, []werk.Event{start}), nil)
	stored, err := s.j.File(s.Context(), "f")
	s.is(err, nil)
	file.Thread, file.Data = "t", slices.Clone(file.Data)
	s.equal(stored, file)
	_, err = s.j.File(s.Context(), "none")
	s.is(err, werk.ErrNotFound)
}
