//go:build linux

package campaign

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk"
)

const (
	// patience is how long a client waits for a node before it turns to another.
	patience = 5 * time.Second
	// giveUp only ends a campaign that has failed.
	giveUp = 10 * time.Minute
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * runsAtOnce}}

// A job is one person: they start a run, follow it and decide its requests, each time on any node.
type job struct {
	*campaign
	name, kind string
	random     *rand.Rand
	ctx        context.Context

	run      werk.Summary
	seen     []werk.EventType
	absent   bool // they decide nothing, so their run waits for good
	accepted sync.Map
	knownEra int64 // that seen and accepted belong to
	rewound  bool  // a restore has made them read the thread again
}

// newJob draws the kind if that is empty.
func newJob(c *campaign, number int, kind string) *job {
	j := &job{campaign: c, kind: kind, random: rand.New(rand.NewPCG(*seed, uint64(number+1))), knownEra: c.era.Load()}
	if kind == "" {
		j.kind = jobKinds[j.random.IntN(len(jobKinds))]
		j.absent = j.random.IntN(50) == 0
	}
	j.name = fmt.Sprintf("job-%d-%s", number, j.kind)
	return j
}

func (s *stage) send(ctx context.Context, call, body string, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(call, " ")
	url := "http://" + s.nodes[rand.IntN(len(s.nodes))].address + "/api/v1" + path
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	headers = append(headers, "Authorization", "Bearer "+s.token, "Content-Type", "application/json")
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	return client.Do(request)
}

func (j *job) outdated() bool { return j.knownEra != j.era.Load() }

// ask tries until a node gives a definite answer. After a restore it gives up, with a status of zero.
func (j *job) ask(call, body string, headers ...string) (status int, answer []byte) {
	for ; j.ctx.Err() == nil && !j.outdated(); time.Sleep(200 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(j.ctx, patience)
		response, err := j.send(ctx, call, body, headers...)
		if err == nil {
			answer, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		cancel()
		if err == nil && response.StatusCode < 500 {
			return response.StatusCode, answer
		}
	}
	return 0, nil
}

func (j *job) do() {
	var cancel context.CancelFunc
	j.ctx, cancel = context.WithTimeout(j.Context(), giveUp)
	defer cancel()
	status, answer := j.ask("POST /runs", `{"agent":"desk","message":"`+j.name+`"}`, "Idempotency-Key", j.name)
	j.starting.Done()
	if json.Unmarshal(answer, &j.run) != nil || status != http.StatusCreated {
		j.breaks("%s was not accepted: %d %s", j.name, status, answer)
		return
	}
	for !j.follow() || !j.staysOver() {
		time.Sleep(200 * time.Millisecond)
		if j.ctx.Err() != nil {
			j.breaks("%s (%s) neither ended nor waits for a person: %v", j.name, j.run.ID, j.seen)
			return
		}
	}
}

// staysOver waits for a restore that is under way, which may take the run's end back.
func (j *job) staysOver() bool {
	j.restoring.RLock()
	defer j.restoring.RUnlock()
	return !j.outdated()
}

// follow reads the event stream until it breaks off, and reports whether the job is over.
func (j *job) follow() bool {
	if j.outdated() {
		j.knownEra, j.rewound, j.seen = j.era.Load(), true, nil
		j.accepted.Clear()
	}
	ctx, cancel := context.WithCancel(j.ctx)
	defer cancel()
	idle := time.AfterFunc(patience, cancel)
	defer idle.Stop()
	response, err := j.send(ctx, "GET /threads/"+j.run.Thread+"/events", "", "Last-Event-ID", fmt.Sprint(len(j.seen)))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan() && !j.outdated(); idle.Reset(patience) {
		var event werk.Event
		data, ok := strings.CutPrefix(lines.Text(), "data: ")
		if !ok || json.Unmarshal([]byte(data), &event) != nil || event.Seq == 0 {
			continue
		}
		j.seen = append(j.seen, event.Type)
		if event.Seq != int64(len(j.seen)) {
			j.breaks("%s got event %d in place of %d", j.name, event.Seq, len(j.seen))
		}
		if event.Request != nil && !j.absent {
			j.decide(event.Request)
		}
		waitsForGood := j.absent && event.Type == werk.EventRunWaiting
		if event.Run == j.run.ID && (event.End != nil || waitsForGood) {
			return true
		}
	}
	return false
}

// effectKey is the path at which a call reaches the outside.
func effectKey(tool string, input json.RawMessage) string {
	var in struct{ Key string }
	_ = json.Unmarshal(input, &in)
	return "/" + strings.TrimPrefix(tool, "outside.") + "/" + in.Key
}

func (j *job) decide(request *werk.Request) {
	if j.rewound {
		request = j.stillOpen(request.ID)
	}
	if request == nil {
		return
	}
	var racing sync.WaitGroup
	for _, verdict := range j.verdicts(request) {
		if request.Kind == werk.KindApproval && verdict == werk.Approve {
			j.world.approve(effectKey(request.Tool, request.Input))
		}
		racing.Go(func() { j.sendDecision(request.ID, verdict) })
	}
	racing.Wait()
}

// stillOpen returns a request as the inbox has it now, or nil.
func (j *job) stillOpen(id string) *werk.Request {
	var summary werk.Summary
	_, answer := j.ask("GET /runs/"+j.run.ID, "")
	_ = json.Unmarshal(answer, &summary) // There is no answer only if the thread must be read again.
	for _, request := range summary.Pending {
		if request.ID == id {
			return &request
		}
	}
	return nil
}

// verdicts returns the decisions that are sent at once. The person looks at the outside only when
// werk asks or warns, so a write that is repeated without a warning runs twice.
func (j *job) verdicts(request *werk.Request) []werk.Verdict {
	happened := j.world.happened(effectKey(request.Tool, request.Input))
	var yes bool
	switch {
	case request.Kind == werk.KindUnknownOutcome:
		yes = happened
	case request.Reason != nil:
		j.count("approvals with the warning " + request.Reason.Code)
		yes = !happened && j.kind != repeatingJob
	case take(&j.world.races):
		j.count("fault: racing decisions")
		return []werk.Verdict{werk.Approve, werk.Deny, werk.Approve}
	default:
		yes = j.random.IntN(5) != 0
	}
	if yes {
		return []werk.Verdict{werk.Approve}
	}
	return []werk.Verdict{werk.Deny}
}

func (j *job) sendDecision(request string, verdict werk.Verdict) {
	status, answer := j.ask("POST /requests/"+request+"/decision", `{"decision":"`+string(verdict)+`"}`)
	switch {
	case status == http.StatusOK:
		if _, second := j.accepted.LoadOrStore(request, verdict); second {
			j.breaks("%s: two decisions on %s were accepted", j.name, request)
		}
	case status != http.StatusConflict && !j.outdated():
		j.breaks("%s: deciding %s: %d %s", j.name, request, status, answer)
	}
}
