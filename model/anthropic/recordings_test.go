package anthropic_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/model"
	"github.com/werk/werk/werktest"
)

// An exchange is a request to the real API and its response.
type exchange struct {
	request, response string
	status            int
}

func (e exchange) streamed() bool { return strings.HasPrefix(e.response, "event:") }

// eachRecording runs a test on each cassette, in go-vcr's format or in vcrpy's.
func eachRecording(t *testing.T, test func(*testing.T, []exchange)) {
	files, _ := filepath.Glob(filepath.Join(testenv.Data(t, "recordings"), "*", "*.yaml"))
	if len(files) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var document any
			if err := yaml.Unmarshal(source, &document); err != nil {
				t.Fatal(err)
			}
			cassette, err := json.Marshal(document)
			if err != nil {
				t.Fatal(err)
			}
			body := func(side gjson.Result) string {
				return cmp.Or(side.Get("parsed_body").Raw, side.Get("body.string").Str, side.Get("body").Str)
			}
			var exchanges []exchange
			for _, i := range gjson.GetBytes(cassette, "interactions").Array() {
				status := cmp.Or(i.Get("response.code").Int(), i.Get("response.status.code").Int())
				exchanges = append(exchanges, exchange{body(i.Get("request")), body(i.Get("response")), int(status)})
			}
			test(t, exchanges)
		})
	}
}

func TestStrictServerAcceptsWhatTheAPIAccepted(t *testing.T) {
	eachRecording(t, func(t *testing.T, exchanges []exchange) {
		server := werktest.NewServer(t, werktest.ServerConfig{Reply: func(*werktest.ServerRequest) werktest.ServerReply {
			return werktest.ServerReply{Text: "Yes."}
		}})
		for _, e := range exchanges {
			if e.status != http.StatusOK {
				continue
			}
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/messages", strings.NewReader(e.request))
			req.Header.Set("Anthropic-Version", "2023-06-01")
			res, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			res.Body.Close()
			if res.StatusCode != http.StatusOK {
				t.Errorf("status %d", res.StatusCode)
			}
		}
	})
}

func TestClientReadsWhatTheAPISent(t *testing.T) {
	eachRecording(t, func(t *testing.T, exchanges []exchange) {
		for i, e := range exchanges {
			var streamed strings.Builder
			reply, err := replay(t, e).Generate(t.Context(), question(), func(text string) { streamed.WriteString(text) })
			if e.status != http.StatusOK {
				failure, ok := errors.AsType[*werk.ModelError](err)
				if !ok || failure.Remedy != werk.GiveUp || !strings.Contains(err.Error(), gjson.Get(e.response, "error.message").Str) {
					t.Errorf("exchange %d: got %v", i, err)
				}
				continue
			}
			if err != nil {
				t.Fatalf("exchange %d: %v", i, err)
			}
			if reply.Text() != streamed.String() || reply.Usage.TotalInput() == 0 || reply.Usage.OutputTokens == 0 {
				t.Errorf("exchange %d: streamed %q of %+v", i, streamed.String(), reply)
			}
			blocks := int(gjson.Get(e.response, "content.#").Int())
			if e.streamed() {
				blocks = strings.Count(e.response, "event: content_block_start")
			}
			if len(reply.Blocks) != blocks || !strings.Contains(e.response, `"stop_reason":"`+string(reply.Stop)+`"`) {
				t.Errorf("exchange %d: %d blocks of %d, stop %q", i, len(reply.Blocks), blocks, reply.Stop)
			}
			if i+1 < len(exchanges) {
				sameAsResent(t, reply, exchanges[i+1].request)
			}
		}
	})
}

// sameAsResent compares a reply with what the recorded client made of it in its next request.
func sameAsResent(t *testing.T, reply *werk.Reply, next string) {
	resent := map[string]bool{}
	for _, b := range gjson.Get(next, `messages.#(role=="assistant")#.content|@flatten`).Array() {
		resent[essence(b)] = true
	}
	for _, b := range reply.Blocks {
		raw := b.Raw
		if b.Type == werk.BlockText || b.Type == werk.BlockCall {
			raw, _ = json.Marshal(b)
		}
		if got := essence(gjson.ParseBytes(raw)); !resent[got] {
			t.Errorf("the recorded client did not send back %.300s", got)
		}
	}
}

func essence(block gjson.Result) string {
	var values []any
	for _, field := range []string{"text", "id", "name", "input", "thinking", "signature", "data", "tool_use_id"} {
		values = append(values, block.Get(field).Value())
	}
	text, _ := json.Marshal(values)
	return string(text)
}

func replay(t *testing.T, e exchange) werk.Model {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if e.streamed() {
			w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		}
		w.WriteHeader(cmp.Or(e.status, http.StatusOK))
		_, _ = io.WriteString(w, e.response)
	}))
	t.Cleanup(server.Close)
	return open(t, sonnet, model.Config{BaseURL: server.URL})
}
