package werk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// byKey has nobody approve "small", the pool "large", and fails on "broken".
func byKey(t *testing.T, key string, sent *effects) *fixture {
	is := func(wanted string) func(*werk.Call) (bool, error) {
		return func(call *werk.Call) (bool, error) {
			if strings.Contains(string(call.Input), "broken") {
				return true, errors.New("no such field")
			}
			return strings.Contains(string(call.Input), wanted), nil
		}
	}
	send := sent.send()
	send.ApprovalRules = []werk.ApprovalRule{
		{If: is("small"), Approval: werk.Approval{Waived: true}},
		{If: is("large"), Approval: werk.Approval{Pool: "accounting"}},
	}
	f := setup(t, sendsOnce(key), send)
	f.config.Pool = func(string) (werk.Pool, bool) { return werk.Pool{Teams: []string{"Accounting"}}, true }
	f.restart()
	return f
}

func TestApprovalRules(t *testing.T) {
	edit := func(key string, by werk.User) werk.Decision {
		return werk.Decision{Verdict: werk.Approve, By: by, Input: json.RawMessage(`{"key":"` + key + `"}`)}
	}
	t.Run("the first that holds decides, and else the asker", func(t *testing.T) {
		var sent effects
		byKey(t, "small and large", &sent).run(werk.Completed)
		for key, pool := range map[string]string{"large": "accounting", "other": "", "broken": ""} {
			equal(t, byKey(t, key, &sent).run(werk.Waiting).Pending[0].Pool, pool)
		}
		equal(t, sent.String(), "small and large")
	})
	t.Run("an edit past a limit goes on to the pool", func(t *testing.T) {
		var sent effects
		f := byKey(t, "other", &sent)
		run := f.run(werk.Waiting)
		f.decide(run.Pending[0], edit("large", werk.User{ID: ann.ID, Teams: ann.Teams, Operator: true}))
		run = f.resume(run, werk.Waiting)
		equal(t, fmt.Sprintf("%s %s %q", run.Pending[0].Pool, run.Pending[0].Input, &sent), `accounting {"key":"large"} ""`)
		f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve, By: bob})
		contains(t, f.ends(f.resume(run, werk.Completed), werk.CallDone), "changed the arguments", "sent large")
	})
	t.Run("an edit below every limit needs no second yes", func(t *testing.T) {
		var sent effects
		f := byKey(t, "large", &sent)
		run := f.run(werk.Waiting)
		f.decide(run.Pending[0], edit("small", bob))
		f.resume(run, werk.Completed)
		equal(t, sent.String(), "small")
	})
}

func TestALateDecisionSaysWhoWasFirst(t *testing.T) {
	f := setup(t, sendsOnce("a"), new(effects).send())
	request := f.run(werk.Waiting).Pending[0]
	f.decide(request, werk.Decision{Verdict: werk.Approve})
	_, err := f.Decide(t.Context(), request.ID, werk.Decision{Verdict: werk.Deny, By: ann})
	is(t, err, werk.ErrDecided)
	contains(t, err.Error(), "approved by ann")
}

func TestIndependentCallsDoNotWaitForEachOther(t *testing.T) {
	// Each of three items is sent with a yes, and then noted without one.
	items := func(t *testing.T, sent *effects, after ...func(context.Context) error) *fixture {
		note := waived(sent.send())
		note.Name = "note"
		f := setup(t, nil, sent.send(after...), note)
		f.edit(func(a *werk.Agent) {
			a.Plan = func(_ context.Context, p werk.Progress) (werk.Move, error) {
				move := werk.Move{Independent: true}
				for _, item := range []string{"a", "b", "c"} {
					steps := []string{"send", "note"}
					if next := slices.IndexFunc(steps, func(step string) bool { return p.Outcome(step+item) == nil }); next >= 0 {
						id := steps[next] + item
						move.Calls = append(move.Calls, werktest.Call(steps[next], `{"key":"`+id+`"}`).Blocks[0])
						move.Calls[len(move.Calls)-1].ID = id
					}
				}
				return move, nil
			}
		})
		return f
	}
	t.Run("an approved item goes all the way", func(t *testing.T) {
		var sent effects
		f := items(t, &sent)
		run := f.run(werk.Waiting)
		f.decide(run.Pending[2], werk.Decision{Verdict: werk.Approve})
		run = f.resume(run, werk.Waiting)
		equal(t, fmt.Sprint(len(run.Pending), " ", &sent), "2 sendc notec")
		f.restart()
		f.approve(run, werk.Completed)
		equal(t, sent.String(), "sendc notec senda sendb notea noteb")
	})
	t.Run("but an unknown outcome holds the rest", func(t *testing.T) {
		var sent effects
		f := items(t, &sent, func(context.Context) error { return werk.Unknown(errors.New("502")) })
		run := f.approve(f.run(werk.Waiting), werk.Waiting)
		equal(t, fmt.Sprint(len(run.Pending), " ", run.Pending[0].Kind, " ", &sent), "1 unknown_outcome senda")
	})
}
