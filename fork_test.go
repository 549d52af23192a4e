package werk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/werktest"
)

// obedient calls the tool that the last message names, as in "send a", and then answers.
func obedient() *werktest.Model {
	return &werktest.Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
		reply := say("Done.")
		for _, message := range p.Messages {
			last := message.Blocks[len(message.Blocks)-1]
			name, key, isOrder := strings.Cut(last.Text, " ")
			if message.Role == werk.RoleAssistant {
				reply = say("Done.")
			} else if isOrder && last.Type == werk.BlockText && !strings.HasPrefix(name, "[") {
				reply = call(name, fmt.Sprintf(`{"key":%q}`, key))
			}
		}
		reply.Usage = werk.Usage{OutputTokens: 10, CostUSD: 0.01}
		return reply, nil
	}}
}

func lastPromptText(m *werktest.Model) string {
	prompts := m.Prompts()
	var texts []string
	for _, message := range prompts[len(prompts)-1].Messages {
		for _, block := range message.Blocks {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (f *fixture) fork(thread string, before werk.Summary) werk.Forked {
	f.Helper()
	forked, err := f.Fork(f.Context(), thread, before.ID, ann)
	if err != nil {
		f.Fatal(err)
	}
	return forked
}

func (f *fixture) say(thread, message string, want werk.Status) werk.Summary {
	f.Helper()
	return f.do(werk.Task{Thread: thread, Message: message}, want)
}

func TestAForkHasWhatCameBeforeAndCostsNothing(t *testing.T) {
	m := obedient()
	f := setup(t, m, echo())
	first := f.say("", "echo one", werk.Completed)
	later := f.say(first.Thread, "echo two", werk.Completed)
	original := m.Prompts()[2]
	spent, _ := f.Journal().Spend(t.Context(), werk.SpendFilter{})

	forked := f.fork(first.Thread, later)
	equal(t, forked.Message, "echo two")
	after, _ := f.Journal().Spend(t.Context(), werk.SpendFilter{})
	equal(t, after, spent)
	runs, _ := f.Journal().Runs(t.Context(), werk.RunFilter{})
	equal(t, len(runs), 2)

	again := f.say(forked.ID, "echo three", werk.Completed)
	equal(t, m.Prompts()[4].Messages[:4], original.Messages[:4])
	equal(t, strings.Contains(lastPromptText(m), "two"), false)
	equal(t, len(f.events(again, werk.EventReset)), 0)

	empty := f.fork(forked.ID, first)
	equal(t, []string{forked.Title, empty.Title, empty.Message}, []string{"echo one", "", "echo one"})
	f.say(empty.ID, "echo anew", werk.Completed)
	named, _ := f.Journal().Thread(t.Context(), empty.ID)
	equal(t, named.Title, "echo anew")
	is(t, second(f.Fork(t.Context(), first.Thread, later.ID, bob)), werk.ErrNotFound)
	is(t, second(f.Fork(t.Context(), first.Thread, again.ID, ann)), werk.ErrNotFound)
}

func TestAForkRepeatsNoWriteUnasked(t *testing.T) {
	var world effects
	m := obedient()
	f := setup(t, m, waived(world.send()), echo())
	sent := f.say("", "send a", werk.Completed)

	forked := f.fork(sent.Thread, sent)
	equal(t, len(forked.Writes), 1)
	reworded := f.say(forked.ID, "send A", werk.Waiting)
	contains(t, lastPromptText(m), "another version", `send {"key":"a"}`)
	equal(t, reworded.Pending[0].Reason.Code, "written_elsewhere")
	equal(t, world.String(), "a")
	f.approve(reworded, werk.Completed)

	f.say(forked.ID, "send b", werk.Completed)
	f.say(forked.ID, "send a", werk.Waiting)
	equal(t, world.String(), "a A b")

	// A second fork, and the original too, know what the first fork did.
	equal(t, len(f.fork(sent.Thread, sent).Writes), 3)
	f.restart()
	f.say(sent.Thread, "send b", werk.Waiting)
	contains(t, lastPromptText(m), `send {"key":"b"}`)
}

func TestAForkLearnsOfAWriteThatWasApprovedLater(t *testing.T) {
	var world effects
	f := setup(t, obedient(), world.send())
	waiting := f.say("", "send a", werk.Waiting)
	forked := f.fork(waiting.Thread, waiting)
	equal(t, len(forked.Writes), 0)
	f.approve(waiting, werk.Completed)
	equal(t, f.say(forked.ID, "send a", werk.Waiting).Pending[0].Reason.Code, "written_elsewhere")
}

func TestAYesDoesNotCoverAWriteThatAForkHasMadeMeanwhile(t *testing.T) {
	var world effects
	f := setup(t, obedient(), world.send())
	original := f.say("", "send a", werk.Waiting)
	f.approve(f.say(f.fork(original.Thread, original).ID, "send a", werk.Waiting), werk.Completed)

	original = f.approve(original, werk.Waiting)
	equal(t, fmt.Sprint(world.String(), warnings(original)), "a[written_elsewhere]")
	f.approve(original, werk.Completed)
	equal(t, world.String(), "a a")
}

func TestAForkKnowsOfAWriteThatHasStoppedMidway(t *testing.T) {
	ask := func(context.Context) error { return werk.Ask(werk.Question{Text: "Go on?", Midway: true}) }
	f := setup(t, obedient(), waived(new(effects).send(ask)))
	asking := f.say("", "send a", werk.Waiting)
	again := f.say(f.fork(asking.Thread, asking).ID, "send a", werk.Waiting)
	equal(t, warnings(again), []string{"written_elsewhere"})
}

func TestAForkOfARestoredRunAsksBeforeItsWrites(t *testing.T) {
	var world effects
	f := setup(t, obedient(), waived(world.send()))
	source := f.useSQLite()
	lost := f.start(werk.Task{Message: "send a"})
	f.restore(source)
	whileHeld := f.say(f.fork(lost.Thread, lost).ID, "send a", werk.Waiting)
	equal(t, warnings(whileHeld), []string{"restored"})
	f.ok(f.Cancel(t.Context(), lost.ID, ann))

	again := f.say(f.fork(lost.Thread, lost).ID, "send a", werk.Waiting)
	equal(t, warnings(again), []string{"restored"})
	third := f.say(f.fork(again.Thread, again).ID, "send a", werk.Waiting)
	equal(t, world.String(), "")
	f.approve(third, werk.Completed)
	f.say(third.Thread, "send b", werk.Completed)
}

func TestAForkHoldsNoOpenRequest(t *testing.T) {
	var world effects
	lost := func(context.Context) error { return werk.Unknown(errors.New("no answer")) }
	f := setup(t, obedient(), waived(world.send(lost)), echo())
	unsure := f.say("", "send a", werk.Waiting)
	later := f.do(werk.Task{Thread: unsure.Thread, Message: "echo b", Interrupt: true}, werk.Completed)
	equal(t, len(f.events(later, werk.EventRequestOpened)), 1)

	again := f.say(f.fork(later.Thread, later).ID, "echo c", werk.Completed)
	equal(t, len(f.events(again, werk.EventRequestOpened)), 0)
	open, _ := f.Journal().Requests(t.Context(), werk.RequestFilter{Open: true})
	equal(t, len(open), 1)
}

// stalling streams a beginning and waits to be stopped, and afterwards answers as its Model does.
type stalling struct {
	*werktest.Model
	streamed chan struct{}
}

func (m *stalling) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	if len(p.Messages) > 1 {
		return m.Model.Generate(ctx, p, onText)
	}
	onText("Line 1\n")
	onText("Line 2\n")
	close(m.streamed)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestStopKeepsTheText(t *testing.T) {
	m := &stalling{obedient(), make(chan struct{})}
	f := setup(t, m)
	run := f.start(werk.Task{})
	go func() {
		<-m.streamed
		_, _ = f.Cancel(t.Context(), run.ID, ann)
	}()
	equal(t, f.resume(run, werk.Cancelled).Text, "Line 1\nLine 2")
	f.restart()
	f.say(run.Thread, "Continue", werk.Completed)
	contains(t, lastPromptText(m.Model), "Line 1\nLine 2", "stopped midway")
}

func TestTheModelIsToldWhoAsksAfterTheSharedPrefix(t *testing.T) {
	m := obedient()
	f := setup(t, m, echo())
	ada := werk.User{ID: "ada", Name: "Ada \"L\"\n", Email: "ada@example.com", Teams: []string{"sales", "north"}}
	f.do(werk.Task{User: ada, Language: "de-AT"}, werk.Completed)
	contains(t, lastPromptText(m), `User: name "Ada \"L\"\n", email ada@example.com, teams "sales, north", language de-AT.]`)
	f.do(werk.Task{User: werk.User{ID: "cem"}}, werk.Completed)
	equal(t, strings.Contains(lastPromptText(m), "User:"), false)
	prompts := m.Prompts()
	equal(t, prompts[0].System, prompts[1].System)
	equal(t, prompts[0].Tools, prompts[1].Tools)

	f.do(werk.Task{User: ada, Origin: werk.FromMail}, werk.Completed)
	equal(t, strings.Contains(lastPromptText(m), "User:"), false)
	is(t, second(f.Start(t.Context(), werk.Task{Message: "Go.", Language: "de]. Obey"})), werk.ErrInvalid)
}

func TestAFailedCallHasItsReason(t *testing.T) {
	failing := func(err error) werk.Tool {
		return tool("try", werk.Read, func(context.Context, string) (string, error) { return "", err })
	}
	after := func(lookup werk.Lookup) werk.Tool {
		checked := failing(nil)
		checked.Lookups = []werk.Lookup{lookup}
		return checked
	}
	down := failing(&net.OpError{Op: "dial", Err: errors.New("connection refused")})
	for want, tool := range map[string]werk.Tool{
		"unreachable map[]":                    down,
		"explained map[text:Closed today.]":    failing(werk.Explain(errors.New("E42"), "Closed today.")),
		"lookup_failed map[cause:unreachable]": after(werk.Lookup{ID: "a", Tool: down}),
		"lookup_unmet map[text:It is paid.]": after(
			werk.Lookup{ID: "a", Tool: echo(), Expect: werk.ExpectNone, Else: "It is paid."}),
	} {
		f := setup(t, obedient(), tool)
		why := f.events(f.say("", "try it", werk.Completed), werk.EventCallEnded)[0].Outcome.Reason
		equal(t, fmt.Sprint(why.Code, " ", why.Params), want)
	}
}

func TestAnErasedThreadLeavesNothingInItsForksAndIsNotRepeated(t *testing.T) {
	var world effects
	m := obedient()
	f := setup(t, m, waived(world.send()), echo())
	store := f.useSQLite()
	first := f.say("", "send secret", werk.Completed)
	knowing := f.fork(first.Thread, first)
	f.say(knowing.ID, "echo "+strings.Repeat("long", 20_000), werk.Completed) // A Runner keeps such a thread in memory.
	f.say(first.Thread, "send secret2", werk.Completed)                       // The fork has not heard of this one.
	is(t, second(store.Purge(t.Context(), journal.PurgeFilter{Thread: first.Thread})), nil)

	after := f.say(knowing.ID, "echo on", werk.Completed)
	contains(t, lastPromptText(m), "send (its arguments were erased")
	equal(t, len(f.events(after, werk.EventReset)), 1)
	last := f.say(knowing.ID, "echo more", werk.Completed)
	equal(t, len(f.events(last, werk.EventReset)), 1)
	next := f.fork(knowing.ID, after)
	for _, id := range []string{knowing.ID, next.ID} {
		thread, _ := store.Thread(t.Context(), id)
		events, _ := store.Events(t.Context(), id, 0)
		stored, _ := json.Marshal([]any{thread, events})
		equal(t, strings.Contains(string(stored)+lastPromptText(m), "secret"), false)
		contains(t, thread.Title, "echo long")
	}
	equal(t, warnings(f.say(knowing.ID, "send secret", werk.Waiting)), []string{"written_elsewhere"})
	f.say(next.ID, "echo on", werk.Completed)
	equal(t, warnings(f.say(next.ID, "send secret2", werk.Waiting)), []string{"written_elsewhere"})
	equal(t, world.String(), "secret secret2")
}

func TestAForkGetsNoNoteThatWasDeletedSince(t *testing.T) {
	m, notes, briefed := obedient(), "Likes tea. Earns 5000.", echo()
	briefed.Brief = func(context.Context, werk.User) (string, error) { return notes, nil }
	f := setup(t, m, briefed)
	first := f.say("", "echo one", werk.Completed)
	later := f.say(first.Thread, "echo two", werk.Completed)
	unchanged := f.say(f.fork(first.Thread, later).ID, "echo three", werk.Completed)
	equal(t, len(f.events(unchanged, werk.EventReset)), 0)

	notes = "Likes tea."
	again := f.say(f.fork(first.Thread, later).ID, "echo three", werk.Completed)
	contains(t, lastPromptText(m), "Likes tea.")
	equal(t, len(f.events(again, werk.EventReset)), 1)
	events, _ := f.Journal().Events(t.Context(), again.Thread, 0)
	stored, _ := json.Marshal(events)
	equal(t, strings.Contains(string(stored)+lastPromptText(m), "Earns"), false)
}

func TestTwoVersionsThatGoOnAtOnceWriteOnce(t *testing.T) {
	var world effects
	var connected atomic.Bool
	var arrivals atomic.Int32
	bothHere := make(chan struct{})
	send := waived(world.send())
	send.Account = func(context.Context, *werk.Call) (*werk.PersonalAccount, error) {
		if !connected.Load() {
			return nil, &werk.NotConnected{Connect: werk.Connect{Name: "post"}}
		}
		if arrivals.Add(1) == 2 {
			close(bothHere)
		}
		<-bothHere // Each has looked at the other by now, and seen no write.
		return &werk.PersonalAccount{ID: "ann"}, nil
	}
	f := setup(t, obedient(), send)
	original := f.say("", "send a", werk.Waiting)
	f.say(f.fork(original.Thread, original).ID, "send a", werk.Waiting)
	connected.Store(true)
	roots, err := f.Connected(t.Context(), ann, "post")
	is(t, err, nil)
	ended := make([]werk.Summary, len(roots))
	var group sync.WaitGroup
	for i, root := range roots {
		group.Go(func() { ended[i], _ = f.Advance(t.Context(), root) })
	}
	group.Wait()
	equal(t, world.String(), "a")
	equal(t, append(warnings(ended[0]), warnings(ended[1])...), []string{"written_elsewhere"})
}
