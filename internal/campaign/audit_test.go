//go:build linux

package campaign

import (
	"slices"
	"strings"

	"github.com/werk/werk"
)

// audit holds the journal against what the clients and the outside saw.
func (c *campaign) audit() {
	store := c.journal()
	all, err := store.Runs(c.Context(), werk.RunFilter{RootsOnly: true})
	must(c, err)
	if len(all) != len(c.jobs) {
		c.breaks("%d runs were accepted, and the journal has %d", len(c.jobs), len(all))
	}
	for _, run := range all {
		c.counts["runs "+string(run.Status)]++
		switch run.Status {
		case werk.Running:
			c.breaks("%s is still running", run.ID)
		case werk.Failed, werk.Limit:
			c.Logf("%s: %s", run.ID, run.Text)
		}
	}
	recorded := 0
	for _, j := range c.jobs {
		events, err := store.Events(c.Context(), j.run.Thread, 0)
		must(c, err)
		recorded += j.audit(events)
	}
	if recorded != len(c.world.effects) {
		c.breaks("%d writes reached the outside, and the journal accounts for %d", len(c.world.effects), recorded)
	}
	c.counts["writes that took effect"] = recorded
	c.counts["model requests, all valid"] = len(c.world.model.Requests()) - len(c.world.model.Refusals())
	c.report()
}

type pastCall struct {
	key               string
	started, results  int
	approved, unknown bool
	status            werk.CallStatus
}

// audit returns how many of the job's writes took effect.
func (j *job) audit(events []werk.Event) (effects int) {
	calls, kinds := map[string]*pastCall{}, map[string]werk.RequestKind{}
	var types []werk.EventType
	for _, e := range events {
		types = append(types, e.Type)
		switch c := calls[e.Run+e.Call]; {
		case e.Reply != nil && !e.Reply.Discarded:
			for _, block := range e.Reply.Blocks {
				if block.Type == werk.BlockCall {
					calls[e.Run+block.ID] = &pastCall{key: effectKey(block.Name, block.Input)}
				}
			}
		case e.Effect == werk.Write:
			if c.started++; strings.HasPrefix(c.key, "/pay/") && !c.approved {
				j.breaks("%s: %s started without its approval", j.name, c.key)
			}
		case e.Request != nil:
			kinds[e.Request.ID], c.unknown = e.Request.Kind, e.Request.Kind == werk.KindUnknownOutcome
			j.counts["requests: "+string(e.Request.Kind)]++
		case e.Decision != nil:
			c.approved = c.approved || e.Decision.Verdict == werk.Approve && kinds[e.Decision.Request] == werk.KindApproval
			if verdict, ok := j.accepted.LoadAndDelete(e.Decision.Request); ok && verdict != e.Decision.Verdict {
				j.breaks("%s: %s was accepted, and the journal has %s", j.name, verdict, e.Decision.Verdict)
			}
		case e.Outcome != nil:
			c.results, c.status = c.results+1, e.Outcome.Status
		}
	}
	for request := range j.accepted.Range {
		j.breaks("%s: the accepted decision on %s is lost", j.name, request)
	}
	if len(types) < len(j.seen) || !slices.Equal(types[:len(j.seen)], j.seen) || !j.absent && len(types) != len(j.seen) {
		j.breaks("%s: the stream had %v, and the journal has %v", j.name, j.seen, types)
	}
	for _, c := range calls {
		happened := j.world.happened(c.key)
		if happened {
			effects++
		}
		switch {
		case c.results > 1 || c.results == 0 && !j.absent:
			j.breaks("%s: %s has %d results", j.name, c.key, c.results)
		case c.started > 1 || happened && c.started == 0:
			j.breaks("%s: %s has %d recorded starts", j.name, c.key, c.started)
		case c.started == 1 && !c.unknown && c.results == 1 && happened != (c.status == werk.CallDone):
			j.breaks("%s: %s is recorded as %s, but happened is %v", j.name, c.key, c.status, happened)
		}
	}
	return effects
}
