package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

const (
	word          = "word "
	streamedWords = 200
	wordEvery     = 50 * time.Millisecond
	callsPerStep  = 10
)

// A model is a Messages server that does the job named in the user's message.
type model struct {
	*httptest.Server
	asked chan time.Time // when each request of the job hello arrived
	gate  chan struct{}  // holds the job stream after its first word
	dumps dumps
}

func newModel() *model {
	m := &model{asked: make(chan time.Time, 1), gate: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.reply)
	mux.HandleFunc("GET /orders", func(w http.ResponseWriter, _ *http.Request) {
		rows := make([]string, 20)
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"number":"R-2026-%04d","customer":"Meyer GmbH","amount":%d.50,"due":"2026-03-01","status":"open"}`, i, 100*i)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"rows":[%s]}`, strings.Join(rows, ","))
	})
	mux.HandleFunc("GET /dump", m.dumps.serve)
	m.Server = httptest.NewServer(mux)
	return m
}

func (m *model) reply(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	send := func(kind, format string, args ...any) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(format, args...))
	}
	call := func(index int, tool string, page, bytes int) {
		input := fmt.Sprintf(`{"page":%d}`, page)
		if bytes > 0 {
			input = fmt.Sprintf(`{"page":%d,"bytes":%d}`, page, bytes)
		}
		send("content_block_start", `,"index":%d,"content_block":{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, index, page, tool)
		send("content_block_delta", `,"index":%d,"delta":{"type":"input_json_delta","partial_json":%q}`, index, input)
		send("content_block_stop", `,"index":%d`, index)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`, len(body)/4)
	stop := "tool_use"
	var wanted []int
	var bytes int
	if strings.Contains(body, `"name":"dump"`) { // A request for a summary has no tools.
		wanted, bytes = m.dumps.take()
	}
	switch made := strings.Count(body, `"tool_result"`); {
	case len(wanted) > 0:
		for i, number := range wanted {
			call(i, "dump", number, bytes)
		}
	case strings.Contains(body, "job:pay"):
		call(0, "pay", 1, 0)
	case strings.Contains(body, "job:cards") && made < *cards:
		for i := range min(callsPerStep, *cards-made) {
			call(i, "orders", made+i, 0)
		}
	default:
		stop = "end_turn"
		send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
		say := func() { send("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%q}`, word) }
		if say(); strings.Contains(body, "job:hello") {
			m.asked <- arrived
		}
		for i := 1; i < streamedWords && strings.Contains(body, "job:stream"); i++ {
			w.(http.Flusher).Flush()
			<-m.gate
			time.Sleep(wordEvery)
			say()
		}
		send("content_block_stop", `,"index":0`)
	}
	send("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":20}`, stop)
	send("message_stop", "")
}
