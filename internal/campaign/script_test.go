//go:build linux

package campaign

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/werk/werk/werktest"
)

const (
	keySchema    = `{type: object, properties: {key: {type: string}}, required: [key]}`
	amountSchema = `{type: object, properties: {key: {type: string}, amount: {type: number}}, required: [key]}`
)

const settingsFile = `
server: {drain: 1s}
models:
  strict: {provider: anthropic, model: claude-sonnet-5-6, base_url: %q, api_key: not-a-real-key, idle_timeout: 3s}
`

const deskFile = `
model: strict
instructions: Desk.
limits: {time: 1h}
tools: {integrations: [outside, post], agents: [clerk], workflows: [batch], programs: true}
`

const clerkFile = `
description: Pays.
model: strict
instructions: Clerk.
limits: {time: 1h}
callable: true
tools: {integrations: [outside]}
`

const outsideFile = `
type: http
base_url: %s
tools:
  look: {effect: read, path: "/look/{{ input.key }}", description: A tool., input_schema: %[2]s}
  dump: {effect: read, path: "/dump/{{ input.key }}", description: A tool., input_schema: %[2]s}
  note: {method: POST, approval: none, path: "/note/{{ input.key }}", description: A tool., input_schema: %[2]s}
  pay: {method: POST, path: "/pay/{{ input.key }}", description: A tool., input_schema: %[2]s}
`

const postFile = `
type: smtp
url: ${MAIL_URL}
from: desk@example.com
tools:
  mail:
    description: A tool.
    approval: none
    input_schema: ` + keySchema + `
    to: "{{ input.key }}@example.com"
    subject: A mail
    body: Hello.
`

const batchFile = `
description: Notes three, then pays.
input_schema: ` + keySchema + `
steps:
  - id: notes
    for_each: "{{ ['x', 'y', 'z'] }}"
    tool: outside.note
    input: {key: "{{ input.key }}-{{ item }}"}
    on_error: continue
  - {id: paid, tool: outside.pay, input: {key: "{{ input.key }}"}}
`

// project gives no tool a once key, so nothing but the journal keeps a write from running twice.
func (w *world) project() map[string]string {
	return map[string]string{
		"werk.yaml":                 fmt.Sprintf(settingsFile, w.model.URL),
		"agents/desk.yaml":          deskFile,
		"agents/clerk.yaml":         clerkFile,
		"integrations/outside.yaml": fmt.Sprintf(outsideFile, w.service.URL, amountSchema),
		"integrations/post.yaml":    postFile,
		"workflows/batch.yaml":      batchFile,
	}
}

// These kinds of job are faults in themselves.
const (
	repeatingJob = "repeating"
	oversizedJob = "oversized"
)

var (
	jobKinds = []string{"reads", "write", "approvals", "child", "workflow", "program", "mail"}
	jobName  = regexp.MustCompile(`job-(\d+)-([a-z]+)`)
)

// program loops over writes that are approved as a batch, and takes a detour after a denial.
const program = `await Promise.all([tools.look({key: "JOBa"}), tools.look({key: "JOBb"})]);
for (const key of ["JOBa", "JOBb", "JOBc"]) {
  try { await tools.pay({key}) } catch { await tools.note({key}) }
}
await tools.note({key: "JOBd"});
await tools.pay({key: "JOBd"});
await tools.pay({key: "JOBe"})`

type turn = []werktest.ServerCall

// script returns the turns of a job. The key of each of its writes begins with its number.
func script(number, kind string, request *werktest.ServerRequest) []turn {
	call := func(tool, suffix string) werktest.ServerCall {
		return werktest.ServerCall{Tool: tool, Input: fmt.Sprintf(`{"key":"%s%s"}`, number, suffix)}
	}
	switch kind {
	case "reads":
		return []turn{{call("look", "a"), call("look", "b")}, {call("look", "c")}}
	case "write":
		return []turn{{call("look", "")}, {call("note", "a")}, {call("note", "b")}}
	case "approvals":
		return []turn{{call("look", "")}, {call("pay", "a"), call("pay", "b")}}
	case "child":
		task := fmt.Sprintf(`{"agent":"clerk","task":"job-%s-approvals"}`, number)
		return []turn{{{Tool: "delegate", Input: task}, call("note", "c")}}
	case "workflow":
		return []turn{{call("workflow_batch", "")}}
	case "program":
		code := strings.ReplaceAll(program, "JOB", number)
		return []turn{{{Tool: "run_program", Input: fmt.Sprintf(`{"code":%q}`, code)}}}
	case "mail":
		if len(request.Results) > 0 && request.Results[0].IsError {
			return []turn{{call("mail", "")}, {call("mail", "")}}
		}
		return []turn{{call("mail", "")}}
	case repeatingJob:
		return repeatingScript(number)
	case oversizedJob:
		dumps := turn{call("dump", largeSuffix)}
		for i := range endlessDumps {
			dumps = append(dumps, call("dump", fmt.Sprint("-", i)))
		}
		return []turn{{call("note", "a")}, dumps, {call("note", "b")}}
	}
	return nil
}

// repeatingScript asks for two writes again and again, in one reply and in later ones, each time spelt anew.
func repeatingScript(number string) []turn {
	spelt := func(tool, input string) werktest.ServerCall {
		return werktest.ServerCall{Tool: tool, Input: fmt.Sprintf(input, number)}
	}
	const (
		plain     = `{"key":"%sa","amount":12.5}`
		reordered = `{ "amount": 12.50, "key": "%sa" }`
		escaped   = `{"key":"%s\u0061","amount":1.25e1}`
	)
	return []turn{
		{spelt("note", plain), spelt("note", reordered), spelt("pay", escaped), spelt("pay", plain)},
		{spelt("note", escaped), spelt("pay", reordered)},
		{spelt("note", plain), spelt("pay", plain)},
	}
}
