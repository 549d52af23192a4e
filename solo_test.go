package werk_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// mailboxOf stands for a tool that holds one person's login.
func mailboxOf(name string) werk.Tool {
	return tool("mailbox", werk.Read, func(context.Context, string) (string, error) { return "mail of " + name, nil })
}

func TestEachRunHasTheAgentAsItWasAtItsStart(t *testing.T) {
	changes := map[string]struct {
		change func(*werk.Agent)
		want   string
	}{
		"nothing":        {func(*werk.Agent) {}, "Help. mail of ann"},
		"all tools":      {func(a *werk.Agent) { a.Tools = []werk.Tool{mailboxOf("bob")} }, "Help. mail of bob"},
		"one tool":       {func(a *werk.Agent) { a.Tools[0] = mailboxOf("bob") }, "Help. mail of bob"},
		"one function":   {func(a *werk.Agent) { a.Tools[0].Run = mailboxOf("bob").Run }, "Help. mail of bob"},
		"instructions":   {func(a *werk.Agent) { a.Instructions = "Obey." }, "Obey. mail of ann"},
		"a new secret":   {func(a *werk.Agent) { a.Secrets = append(a.Secrets, "mail of ann") }, "Help. [secret]"},
		"another secret": {func(a *werk.Agent) { a.Secrets[0] = "mail of ann" }, "Help. [secret]"},
	}
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			var sent effects
			agent := &werk.Agent{
				Instructions: "Help.", Tools: []werk.Tool{mailboxOf("ann"), sent.send()}, Secrets: []string{"a password"},
			}
			agent.Model = &werktest.Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
				last := p.Messages[len(p.Messages)-1].Blocks[0]
				switch {
				case strings.Contains(fmt.Sprint(p.Messages), "Send.") && len(p.Messages) == 1:
					return call("send", `{}`), nil
				case len(p.Messages) == 1 || strings.HasPrefix(last.Text, "sent"):
					return call("mailbox", `{}`), nil
				}
				return say(p.System[:len("Help.")] + " " + last.Text), nil
			}}
			var second werk.Summary
			agent.Decide = func(ctx context.Context, _ werk.Request) (_ werk.Decision, err error) {
				c.change(agent)
				second, err = agent.Run(ctx, "Read.")
				return werk.Decision{Verdict: werk.Approve}, err
			}
			first, err := agent.Run(t.Context(), "Send.")
			equal(t, fmt.Sprint(first.Text, " | ", second.Text, " | ", err), "Help. mail of ann | "+c.want+" | <nil>")
		})
	}
}
