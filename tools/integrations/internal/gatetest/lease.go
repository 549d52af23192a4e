package gatetest

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/werk/werk"
)

// Stall is long enough for the lease of [Gate.CallWithoutRenewal] to be in doubt.
const Stall = 600 * time.Millisecond

// unrenewable is a journal that a process can no longer reach to keep its lease.
type unrenewable struct{ werk.Journal }

func (unrenewable) Renew(context.Context, werk.Lease) (int64, error) {
	return 0, errors.New("the journal cannot be reached")
}

// CallWithoutRenewal calls a tool that needs no approval under a lease that is
// never renewed. If the tool is held up for [Stall], it must not act.
func (g *Gate) CallWithoutRenewal(tool, input string) {
	g.T.Helper()
	runner := werk.NewRunner(werk.Config{
		Agents:  werk.Agents(g.Agent),
		Journal: unrenewable{werk.NewMemoryJournal()},
		Lease:   Stall * 3 / 2,
	})
	run, err := runner.Start(g.T.Context(), werk.Task{Tool: tool, Input: json.RawMessage(input)})
	if err != nil {
		g.T.Fatal(err)
	}
	summary, err := runner.Advance(g.T.Context(), run.ID)
	if err == nil {
		g.T.Errorf("%s ended as %s: %s", tool, summary.Status, summary.Text)
	}
}
