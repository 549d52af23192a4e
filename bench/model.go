package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/werk/werk/bench/job"
)

// fakeModel is a Messages server that costs little. It calls one tool a step
// until the run has as many steps as its prompt asks for. Each reply has about
// 40 deltas, and each event is flushed by itself.
type fakeModel struct {
	*httptest.Server
	latency     time.Duration
	received    atomic.Int64 // bytes
	lastRequest atomic.Pointer[time.Time]
}

func startModel(latency time.Duration) *fakeModel {
	m := &fakeModel{latency: latency}
	m.Server = httptest.NewServer(m)
	return m
}

func (m *fakeModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bytes.NewBuffer(make([]byte, 0, max(0, r.ContentLength)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	m.lastRequest.Store(new(time.Now()))
	m.received.Add(int64(body.Len()))
	_, rest, _ := bytes.Cut(body.Bytes(), []byte("steps="))
	digits, _, _ := bytes.Cut(rest, []byte("."))
	steps, err := strconv.Atoi(string(digits))
	if err != nil {
		http.Error(w, "the prompt names no number of steps", http.StatusBadRequest)
		return
	}
	step := bytes.Count(body.Bytes(), []byte(`"tool_use_id"`)) + 1
	time.Sleep(m.latency)

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind, format string, args ...any) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(format, args...))
		w.(http.Flusher).Flush()
	}
	text := func(s string) {
		send("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%q}`, s)
	}

	// The usage says that the cache works, so that no contender warns or trims.
	send("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%q,"content":[],"stop_reason":null,`+
		`"usage":{"input_tokens":3,"cache_creation_input_tokens":600,"cache_read_input_tokens":%d,"output_tokens":1}}`, step, job.Model, body.Len()/4)
	send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
	for range 32 {
		text("Let me see. ")
	}
	stop := "tool_use"
	if step >= steps {
		stop = "end_turn"
		text(job.Answer)
	}
	send("content_block_stop", `,"index":0`)
	if stop == "tool_use" {
		send("content_block_start", `,"index":1,"content_block":{"type":"tool_use","id":"toolu_%024d","name":%q,"input":{}}`, step, job.ToolName(step))
		for fragment := range slices.Chunk(fmt.Appendf(nil, `{"query": "invoices of customer %03d", "status": "open", "limit": 20}`, step), 9) {
			send("content_block_delta", `,"index":1,"delta":{"type":"input_json_delta","partial_json":%q}`, fragment)
		}
		send("content_block_stop", `,"index":1`)
	}
	send("message_delta", `,"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":140}`, stop)
	send("message_stop", "")
}
