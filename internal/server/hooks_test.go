package server_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/webhook"
)

func newShop(t testing.TB, steps string) *site {
	return newSite(t, map[string]string{"workflows/order.yaml": `trigger:
  runs_per_hour: 10000000
  webhook:
    secret: shop-secret-1
    signature: {header: X-Shop-Signature, prefix: sha256=}
    key: "{{ input.id }}"
steps: ` + steps})
}

// deliver signs a body, and returns the answer's status and run.
func (s *site) deliver(secret, body string) (status int, run string) {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	response := s.nobody.open("POST /hooks/order", body, "X-Shop-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	defer response.Body.Close()
	var receipt struct{ Run string }
	s.check(json.NewDecoder(response.Body).Decode(&receipt))
	return response.StatusCode, receipt.Run
}

func TestWebhooksThatRaceStartOneRunWhichAnAdminMayOpen(t *testing.T) {
	t.Parallel()
	s := newShop(t, "[{id: a, tool: desk.send, input: {to: '{{ input.id }}'}}]")
	statuses, runs := make([]int, 12), make([]string, 12)
	var senders sync.WaitGroup
	for i := range statuses {
		senders.Go(func() { statuses[i], runs[i] = s.deliver("shop-secret-1", fmt.Sprintf(`{"id":"A","try":%d}`, i)) })
	}
	senders.Wait()
	counts := map[string]int{}
	for i := range statuses {
		counts[fmt.Sprint(statuses[i], runs[i])]++
	}
	if counts[fmt.Sprint(202, runs[0])] != 1 || counts[fmt.Sprint(200, runs[0])] != 11 {
		t.Fatalf("the answers are %v", counts)
	}
	run := call[werk.Summary](s.root, "GET /runs/"+runs[0]+"?wait=60", nil)
	if run.Origin != werk.FromWebhook || len(run.Pending) != 1 {
		t.Fatalf("the run is %+v", run)
	}
	if timeline := s.root.text("GET /runs/"+run.ID+"/timeline", nil); strings.Contains(timeline, `"private":true`) {
		t.Errorf("an admin cannot read it: %s", timeline)
	}
	// A scanner follows the link in a notice, with or without the reader's session.
	request := run.Pending[0].ID
	for _, visitor := range []*visitor{s.nobody, s.root} {
		for _, link := range []string{s.url + "/inbox/" + request, "/requests/" + request + "/decision?decision=approve"} {
			s.check(visitor.open("GET "+link, nil).Body.Close())
		}
	}
	if decided := call[werk.Request](s.root, "GET /requests/"+request, nil).Decision; decided != nil {
		t.Errorf("following a link has decided: %+v", decided)
	}
	response := s.bob.open("GET /runs/"+run.ID, nil)
	if response.Body.Close(); response.StatusCode != http.StatusNotFound {
		t.Errorf("a member gets %s", response.Status)
	}
}

func TestABadWebhookStartsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, "[{id: a, tool: desk.send}]")
	expect := func(want int, secret, body string) {
		if status, _ := s.deliver(secret, body); status != want {
			t.Errorf("%.30s gets %d, want %d", body, status, want)
		}
	}
	stored := func() []records.Delivery {
		return call[[]records.Delivery](s.root, "GET /triggers/order/webhook/deliveries", nil)
	}
	for range 3 {
		expect(401, "another-secret", `{"id":"A"}`)
	}
	expect(413, "shop-secret-1", `{"id":"`+strings.Repeat("A", webhook.MaxBodyBytes)+`"}`)
	if open := call[records.OpenAlerts](s.root, "GET /alerts", nil); len(stored()) > 0 || open.Total != 2 {
		t.Errorf("stored %v, with the alerts %v", stored(), open)
	}
	expect(422, "shop-secret-1", `{"id":`)
	expect(422, "shop-secret-1", `{"number":"A"}`)
	if refused := stored(); len(refused) != 2 || !strings.Contains(refused[0].Cause, "the key {{ input.id }}") {
		t.Errorf("stored %+v", refused)
	}
	if runs := call[[]werk.Run](s.root, "GET /runs", nil); len(runs) > 0 {
		t.Errorf("started %v", runs)
	}
}

func TestARefusedWebhookDoesNotUseUpItsKey(t *testing.T) {
	t.Parallel()
	s := newShop(t, "[{id: a, tool: desk.send, input: {to: '{{ input.to }}'}}]\n"+
		"input_schema: {type: object, properties: {id: {}, to: {}}, required: [to]}")
	const faulty, mended = `{"id":"A"}`, `{"id":"A","to":"Meyer"}`
	var statuses []int
	var run string
	for _, body := range []string{faulty, faulty, mended, faulty, mended} {
		var status int
		status, run = s.deliver("shop-secret-1", body)
		statuses = append(statuses, status)
	}
	if got := fmt.Sprint(statuses); got != "[422 422 202 200 200]" {
		t.Fatalf("the answers are %s", got)
	}
	stored := call[[]records.Delivery](s.root, "GET /triggers/order/webhook/deliveries", nil)
	open := call[records.OpenAlerts](s.root, "GET /alerts", nil)
	if len(stored) != 1 || stored[0].Run != run || open.Total > 0 {
		t.Fatalf("stored %+v, with the alerts %v", stored, open)
	}
	response := s.root.open("POST /deliveries/"+stored[0].ID+"/run", nil)
	defer response.Body.Close()
	var problem struct{ Message string }
	s.check(json.NewDecoder(response.Body).Decode(&problem))
	if !strings.Contains(problem.Message, run+" is already") {
		t.Errorf("whoever runs it again is told %q", problem.Message)
	}
}

func TestAWebhookWaitsThroughAPause(t *testing.T) {
	t.Parallel()
	s := newShop(t, "[{id: a, tool: desk.send}]")
	s.root.text("PATCH /triggers/order/webhook", `{"paused":true}`)
	if status, run := s.deliver("shop-secret-1", `{"id":"A"}`); status != 202 || run != "" {
		t.Errorf("%d, with the run %q", status, run)
	}
	if listed := s.root.text("GET /triggers", nil); !strings.Contains(listed, `"state":"paused"`) {
		t.Error(listed)
	}
	s.root.text("PATCH /triggers/order/webhook", `{"paused":false}`)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if status, run := s.deliver("shop-secret-1", `{"id":"A"}`); status == 200 && run != "" {
			return
		}
	}
	t.Error("it was never started")
}

func TestAWorkflowsAgentIsToldOfItsFilesAndReadsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"werk.yaml":           "models: {sender: {provider: sender}}\n",
		"agents/reader.yaml":  "model: sender\ntools: {files: true}\n",
		"workflows/scan.yaml": "steps: [{id: a, agent: reader, task: Read it.}, {id: b, tool: files.file_read, input: {path: a.txt}}]",
	})
	file := call[werk.File](s.ada, "POST /uploads", apitest.File("a.txt", "forty pallets"))
	run := call[werk.Summary](s.ada, "POST /workflows/scan/runs", map[string]any{"attachments": []string{file.ID}})
	run = call[werk.Summary](s.ada, "GET /runs/"+run.ID+"?wait=60", nil)
	if !strings.Contains(run.Text, "forty pallets") {
		t.Errorf("%s: %s", run.Status, run.Text)
	}
	for _, event := range call[[]werk.Event](s.ada, "GET /threads/"+run.Thread+"/log", nil) {
		if event.Start != nil && len(event.Start.Attachments) != 1 {
			t.Errorf("%s has the files %v", event.Start.Agent, event.Start.Attachments)
		}
	}
}

// BenchmarkWebhooks has 64 senders deliver to one node, which also carries the runs out.
func BenchmarkWebhooks(b *testing.B) {
	s := newShop(b, "[{id: a, tool: desk.send}]")
	var sent atomic.Int64
	var senders sync.WaitGroup
	b.ResetTimer()
	for range 64 {
		senders.Go(func() {
			for id := sent.Add(1); id <= int64(b.N); id = sent.Add(1) {
				body := fmt.Sprintf(`{"id":"%d","note":%q}`, id, strings.Repeat("x", 1000))
				status, run := s.deliver("shop-secret-1", body)
				for ; status == http.StatusTooManyRequests; status, run = s.deliver("shop-secret-1", body) {
					time.Sleep(50 * time.Millisecond)
				}
				if status != http.StatusAccepted || run == "" {
					b.Errorf("%d, with the run %q", status, run)
				}
			}
		})
	}
	senders.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "webhooks/s")
	b.StopTimer()
}
