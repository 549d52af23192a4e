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
	name   string
	random *rand.Rand
	ctx    context.Context

	run      werk.Summary
	seen     []werk.EventType
	absent   bool // they decide nothing, so their run waits for good
	accepted sync.Map
}

func newJob(c *campaign, number int) *job {
	random := rand.New(rand.NewPCG(*seed, uint64(number+1)))
	return &job{campaign: c, name: fmt.Sprintf("job-%d-%s", number, jobKinds[random.IntN(len(jobKinds))]), random: random, absent: random.IntN(50) == 0}
}

func (s *stage) send(ctx context.Context, call, body string, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(call, " ")
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+s.nodes[rand.IntN(len(s.nodes))].address+"/api/v1"+path, strings.NewReader(body))
	headers = append(headers, "Authorization", "Bearer "+s.token, "Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return client.Do(request)
}

// post tries until a node gives a definite answer.
func (j *job) post(path, body string, headers ...string) (status int, answer []byte) {
	for ; j.ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(j.ctx, patience)
		response, err := j.send(ctx, "POST "+path, body, headers...)
		if err == nil {
			answer, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		if cancel(); err == nil && response.StatusCode < 500 {
			return response.StatusCode, answer
		}
	}
	return 0, nil
}

func (j *job) do() {
	var cancel context.CancelFunc
	j.ctx, cancel = context.WithTimeout(j.Context(), giveUp)
	defer cancel()
	status, answer := j.post("/runs", `{"agent":"desk","message":"`+j.name+`"}`, "Idempotency-Key", j.name)
	if err := json.Unmarshal(answer, &j.run); err != nil || status != http.StatusCreated {
		j.breaks("%s was not accepted: %d %s", j.name, status, answer)
		return
	}
	for !j.follow() {
		if time.Sleep(200 * time.Millisecond); j.ctx.Err() != nil {
			j.breaks("%s (%s) neither ended nor waits for a person: %v", j.name, j.run.ID, j.seen)
			return
		}
	}
}

// follow reads the event stream until it breaks off, and reports whether the job is over.
func (j *job) follow() bool {
	ctx, cancel := context.WithCancel(j.ctx)
	defer cancel()
	idle := time.AfterFunc(patience, cancel)
	defer idle.Stop()
	response, err := j.send(ctx, "GET /threads/"+j.run.Thread+"/events", "", "Last-Event-ID", fmt.Sprint(len(j.seen)))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); idle.Reset(patience) {
		var event werk.Event
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); !ok || json.Unmarshal([]byte(data), &event) != nil || event.Seq == 0 {
			continue
		}
		if j.seen = append(j.seen, event.Type); event.Seq != int64(len(j.seen)) {
			j.breaks("%s got event %d in place of %d", j.name, event.Seq, len(j.seen))
		}
		if event.Request != nil && !j.absent {
			j.decide(event.Request)
		}
		if event.Run == j.run.ID && (event.End != nil || event.Type == werk.EventRunWaiting && j.absent) {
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
	key, verdicts := effectKey(request.Tool, request.Input), []werk.Verdict{werk.Approve}
	switch {
	case request.Kind == werk.KindUnknownOutcome:
		if !j.world.happened(key) {
			verdicts[0] = werk.Deny
		}
	case take(&j.world.races):
		verdicts = append(verdicts, werk.Deny, werk.Approve)
		j.count("fault: racing decisions")
	case j.random.IntN(5) == 0:
		verdicts[0] = werk.Deny
	}
	if request.Kind == werk.KindApproval && verdicts[0] == werk.Approve {
		j.world.approve(key)
	}
	var racing sync.WaitGroup
	for _, verdict := range verdicts {
		racing.Go(func() {
			switch status, answer := j.post("/requests/"+request.ID+"/decision", `{"decision":"`+string(verdict)+`"}`); status {
			case http.StatusOK:
				if _, second := j.accepted.LoadOrStore(request.ID, verdict); second {
					j.breaks("%s: two decisions on %s were accepted", j.name, request.ID)
				}
			case http.StatusConflict:
			default:
				j.breaks("%s: deciding %s: %d %s", j.name, request.ID, status, answer)
			}
		})
	}
	racing.Wait()
}
