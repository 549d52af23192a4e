// The floor is the plainest loop that could work: net/http, encoding/json and a
// body that is only appended to. It validates, retries and records nothing.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/werk/werk/bench/job"
)

func main() {
	job.Main(func(setup job.Setup) (job.Run, error) {
		tools := make([]string, job.Tools)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":%q,"description":%q,"input_schema":%s}`, job.ToolName(i), job.Description, job.Schema)
		}
		head := fmt.Sprintf(`{"model":%q,"max_tokens":%d,"stream":true,"system":%q,"tools":[%s],"messages":[`,
			job.Model, job.MaxTokens, job.Instructions, strings.Join(tools, ","))
		return func(ctx context.Context, prompt string) (string, error) { return run(ctx, setup, head, prompt) }, nil
	})
}

func run(ctx context.Context, setup job.Setup, head, prompt string) (string, error) {
	body := fmt.Appendf(nil, `%s{"role":"user","content":%q}`, head, prompt)
	for {
		r, err := step(ctx, setup, append(body, "]}"...))
		if err != nil || r.id == "" {
			return string(r.text), err
		}
		var in job.Input
		if err := json.Unmarshal(r.input, &in); err != nil {
			return "", err
		}
		text, _ := json.Marshal(string(r.text))
		result, _ := json.Marshal(job.Search(in))
		body = fmt.Appendf(body, `,{"role":"assistant","content":[{"type":"text","text":%s},{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, text, r.id, r.name, r.input)
		body = fmt.Appendf(body, `,{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]}`, r.id, result)
	}
}

type reply struct {
	id, name    string
	text, input []byte
}

func step(ctx context.Context, setup job.Setup, body []byte) (r reply, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, setup.URL+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return r, err
	}
	res, err := setup.Client.Do(req)
	if err != nil {
		return r, err
	}
	defer res.Body.Close()
	lines := bufio.NewScanner(res.Body)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok {
			continue
		}
		var event struct {
			Block struct{ ID, Name string } `json:"content_block"`
			Delta struct {
				Text string
				JSON string `json:"partial_json"`
			}
		}
		if err := json.Unmarshal(data, &event); err != nil {
			return r, err
		}
		if event.Block.ID != "" {
			r.id, r.name = event.Block.ID, event.Block.Name
		}
		r.text, r.input = append(r.text, event.Delta.Text...), append(r.input, event.Delta.JSON...)
	}
	return r, lines.Err()
}
