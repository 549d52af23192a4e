package werktest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/werktest"
)

const (
	wireHello   = `{"role":"user","content":"Hello"}`
	wireCall    = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"find","input":{}}]}`
	wireResult  = `{"type":"tool_result","tool_use_id":"a","content":"ok"}`
	wireFind    = `{"name":"find","input_schema":{"type":"object"}}`
	wireHidden  = `{"name":"hidden","defer_loading":true,"input_schema":{"type":"object"}}`
	wireMark    = `"cache_control":{"type":"ephemeral"}`
	wireMarked  = `{"type":"text","text":"x",` + wireMark + `}`
	wireMarked1 = `{"type":"text","text":"x","cache_control":{"type":"ephemeral","ttl":"1h"}}`
)

func userTurn(blocks ...string) string {
	return `{"role":"user","content":[` + strings.Join(blocks, ",") + `]}`
}

// postMessages sends a request with the given extra fields and messages.
func postMessages(t *testing.T, s *werktest.Server, fields string, messages ...string) (int, string) {
	t.Helper()
	body := `{"model":"claude-sonnet-5-6","max_tokens":10,` + fields + `"messages":[` + strings.Join(messages, ",") + `]}`
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/messages", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Anthropic-Version", "2026-10-21")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	answer, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(answer)
}

func agreeableServer(t *testing.T, config werktest.ServerConfig) *werktest.Server {
	config.AllowRefusals = true
	config.Reply = func(*werktest.ServerRequest) werktest.ServerReply { return werktest.ServerReply{Text: "Yes."} }
	return werktest.NewServer(t, config)
}

func TestServerRefuses(t *testing.T) {
	tool := func(fields string) string { return `"tools":[{` + fields + `}],` }
	for _, c := range []struct {
		want, fields string
		messages     []string
	}{
		{"without `tool_result`", "", []string{wireHello, wireCall, wireHello}},
		{"without `tool_result`", "", []string{wireHello, wireCall, userTurn(`{"type":"text","text":"first"}`, wireResult)}},
		{"unexpected `tool_use_id`", "", []string{userTurn(wireResult)}},
		{"unexpected `tool_use_id`", "", []string{wireHello, wireCall, userTurn(wireResult, wireResult)}},
		{"ids must be unique", "", []string{wireHello, wireCall, userTurn(wireResult), wireCall, userTurn(wireResult)}},
		{"tool_use.id", "", []string{wireHello, strings.Replace(wireCall, `"a"`, `"a.b"`, 1)}},
		{"valid dictionary", "", []string{wireHello, strings.Replace(wireCall, `{}`, `"{"`, 1)}},
		{"non-whitespace", "", []string{userTurn(`{"type":"text","text":" "}`)}},
		{"non-empty content", "", []string{userTurn()}},
		{"is_error", "", []string{wireHello, wireCall, userTurn(`{"type":"tool_result","tool_use_id":"a","is_error":true}`)}},
		{"prefill", "", []string{wireHello, `{"role":"assistant","content":"Well"}`}},
		{"system message", "", []string{wireHello, `{"role":"system","content":"Be brief"}`, wireHello}},
		{"media_type", "", []string{userTurn(`{"type":"image","source":{"type":"base64","media_type":"image/bmp","data":"AA"}}`)}},
		{"not found in available tools", "", []string{wireHello, wireCall, userTurn(`{"type":"tool_result","tool_use_id":"a","content":[{"type":"tool_reference","tool_name":"x"}]}`)}},
		{"maximum of 4", wireMark + ",", []string{userTurn(wireMarked, wireMarked, wireMarked, wireMarked)}},
		{"must not come after", "", []string{userTurn(wireMarked, wireMarked1)}},
		{"prompt is too long", "", []string{`{"role":"user","content":"` + strings.Repeat("word ", 1000) + `"}`}},
		{"temperature", `"temperature":0,`, nil},
		{"tool_choice", `"tool_choice":{"type":"any"},`, nil},
		{"thinking.type", `"thinking":{"type":"enabled"},`, nil},
		{"thinking.adaptive.display", `"thinking":{"type":"adaptive","display":"updates"},`, nil},
		{"additionalProperties", `"output_config":{"format":{"type":"json_schema","schema":{"type":"object"}}},`, nil},
		{"maximum", `"output_config":{"format":{"type":"json_schema","schema":{"type":"number","maximum":1}}},`, nil},
		{"nullable", tool(`"name":"a","input_schema":{"type":"object","properties":{"n":{"nullable":true}}}`), nil},
		{"name: String", tool(`"name":"a.b","input_schema":{"type":"object"}`), nil},
		{"names must be unique", `"tools":[` + wireFind + "," + wireFind + `],`, nil},
		{"should be 'object'", tool(`"name":"a","input_schema":{"type":"string"}`), nil},
		{"top level", tool(`"name":"a","input_schema":{"type":"object","oneOf":[{}]}`), nil},
		{"schema is invalid", tool(`"name":"a","input_schema":{"type":"object","required":true}`), nil},
		{"input_examples.0", tool(`"name":"a","input_schema":{"type":"object","required":["x"]},"input_examples":[{}]`), nil},
		{"defer_loading=false", `"tools":[` + wireHidden + `],`, nil},
		{"with defer_loading", tool(`"name":"a","input_schema":{"type":"object"},"defer_loading":true,` + wireMark), nil},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := agreeableServer(t, werktest.ServerConfig{Window: 1000})
			if c.messages == nil {
				c.messages = []string{wireHello}
			}
			status, answer := postMessages(t, s, c.fields, c.messages...)
			if status != 400 || !strings.Contains(answer, c.want) || len(s.Refusals()) != 1 {
				t.Errorf("got %d %s", status, answer)
			}
		})
	}
}

func TestServerPrefixCheck(t *testing.T) {
	s := agreeableServer(t, werktest.ServerConfig{Think: true})
	const fields = `"system":"Be brief.","tools":[` + wireFind + `],`
	history := []string{wireHello}
	for range 3 {
		_, answer := postMessages(t, s, fields, history...)
		history = append(history, `{"role":"assistant","content":`+gjson.Get(answer, "content").Raw+`}`, wireHello)
	}
	const plain, bound = `{"role":"assistant","content":"Yes."}`, "bound to a different conversation"

	for name, c := range map[string]struct {
		fields string
		edits  map[int]string
		want   string
	}{
		"unchanged":          {fields, nil, ""},
		"format and markers": {fields, map[int]string{0: userTurn(`{ "text":"Hello", "type":"text",` + wireMark + `}`)}, ""},
		"deferred tool":      {`"system":"Be brief.","tools":[` + wireFind + "," + wireHidden + `],`, nil, ""},
		"oldest omitted":     {fields, map[int]string{1: plain}, ""},
		"newest omitted":     {fields, map[int]string{5: plain}, ""},
		"all omitted":        {`"system":"Other.",`, map[int]string{1: plain, 3: plain, 5: plain}, ""},
		"gap":                {fields, map[int]string{3: plain}, bound},
		"system":             {strings.Replace(fields, "brief", "kind", 1), nil, "messages.1.content.0"},
		"tools":              {`"system":"Be brief.",`, nil, bound},
		"earlier message":    {fields, map[int]string{2: `{"role":"user","content":"Hi"}`}, "messages.3.content.0"},
		"thinking edited":    {fields, map[int]string{1: strings.Replace(history[1], "some", "no", 1)}, "cannot be modified"},
	} {
		messages := append([]string(nil), history...)
		for i, edit := range c.edits {
			messages[i] = edit
		}
		status, answer := postMessages(t, s, c.fields, messages...)
		if (status == 200) != (c.want == "") || !strings.Contains(answer, c.want) {
			t.Errorf("%s: got %d %s", name, status, answer)
		}
	}
}

func TestServerCountsTheCache(t *testing.T) {
	long := `{"type":"text","text":"` + strings.Repeat("word ", 1000) + `"`
	plain, marked := long+"}", long+","+wireMark+"}"
	repeat := func(n int, format string) string {
		blocks := make([]string, n)
		for i := range blocks {
			blocks[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(blocks, ",")
	}
	texts := func(n int) string { return repeat(n, `{"type":"text","text":"%d"}`) }
	wideTurn := []string{
		userTurn(plain),
		`{"role":"assistant","content":[` + repeat(30, `{"type":"tool_use","id":"c%d","name":"find","input":{}}`) + `]}`,
		userTurn(repeat(30, `{"type":"tool_result","tool_use_id":"c%d"}`), wireMarked),
	}

	for name, c := range map[string]struct {
		wait     time.Duration
		fields   string
		messages []string
		hit      bool
	}{
		"same":               {4 * time.Minute, "", []string{userTurn(marked)}, true},
		"top-level marker":   {0, wireMark + ",", []string{userTurn(plain)}, true},
		"expired":            {6 * time.Minute, "", []string{userTurn(marked)}, false},
		"no marker":          {0, "", []string{userTurn(plain)}, false},
		"other system":       {0, `"system":"New.",`, []string{userTurn(marked)}, false},
		"19 positions later": {0, "", []string{userTurn(plain, texts(18), wireMarked)}, true},
		"20 positions later": {0, "", []string{userTurn(plain, texts(19), wireMarked)}, false},
		"a run of calls":     {0, "", wideTurn, true},
	} {
		s := agreeableServer(t, werktest.ServerConfig{})
		postMessages(t, s, "", userTurn(marked))
		s.Skip(c.wait)
		postMessages(t, s, c.fields, c.messages...)
		first, second := s.Requests()[0].Usage, s.Requests()[1].Usage
		if first.CacheWrite < 1250 || first.CacheWrite != first.TotalInput() {
			t.Fatalf("first request: %+v", first)
		}
		if hit := second.CacheRead == first.CacheWrite; hit != c.hit || second.TotalInput() < first.TotalInput() {
			t.Errorf("%s: %+v after %+v", name, second, first)
		}
	}

	s := agreeableServer(t, werktest.ServerConfig{})
	postMessages(t, s, "", userTurn(wireMarked))
	if u := s.Usage(); u.Input != u.TotalInput() {
		t.Errorf("a prefix below the minimum was cached: %+v", u)
	}
}

func TestServerDescribesTheRequest(t *testing.T) {
	s := agreeableServer(t, werktest.ServerConfig{})
	tools := `"tools":[` + wireFind + "," + wireHidden + `],`
	postMessages(t, s, tools, wireHello, wireCall, userTurn(wireResult), wireHello)
	postMessages(t, s, tools, wireHello, wireCall,
		userTurn(`{"type":"tool_result","tool_use_id":"a","content":[{"type":"tool_reference","tool_name":"hidden"}]}`))
	first, second := s.Requests()[0], s.Requests()[1]
	if got := fmt.Sprintln(first.Step, first.Text, first.Results, first.Tools, second.Tools); got != "1 Hello [{find ok false 0}] [find] [find hidden]\n" {
		t.Error(got, s.Refusals())
	}
}
