package smtp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

const answerTools = `
from: office@example.com
tools:
  answer:
    approval: none
    input_schema: {type: object, properties: {to: {}, id: {}}}
    from: Books <books@example.com>
    to: "{{ input.to }}"
    in_reply_to: "{{ input.?id }}"
    subject: "Re: Invoice"
    body: Thank you.
  letter:
    input_schema: {type: object, properties: {name: {}, link: {}, text: {}}}
    to: ann@supplier.example
    subject: Letter
    format: markdown
    body: "Dear **{{ input.name }}**,\nsee [this](https://example.com/?q={{ input.name }}) and [that]({{ input.link }}).\n\n{{ markdown(input.text) }}"
`

const question = "From: ann@supplier.example\r\nReply-To: other@elsewhere.example\r\nMessage-ID: <7@supplier.example>\r\n" +
	"References: <5@supplier.example> <6@example.com>\r\n\r\nIs it paid?\r\n"

const toAnn = `{"to":"ann@supplier.example","id":"7@supplier.example"}`

func TestAnAnswerThreadsAndIsMarkedIfUnattended(t *testing.T) {
	t.Parallel()
	box := testenv.Mailpit(t)
	g := gatetest.New(t, New, integrations.Env{}, "url: "+box.URL+answerTools)
	g.Ask("answer", toAnn)
	g.Fails("answer", `{"to":"a@example.com","id":"7@a>\r\nBcc: x@example.com"}`, "not the ID of a mail")
	g.Task.Origin = werk.FromSchedule
	g.Ask("answer", `{"to":"ann@supplier.example"}`)
	g.ArrivesByMail(question)
	g.Ask("answer", toAnn)
	var got []string
	for _, mail := range box.Messages(t) {
		h := box.Header(t, mail)
		got = append(got, fmt.Sprint(mail.From.Address, h["In-Reply-To"], h["References"], h["Auto-Submitted"], h["X-Werk-Origin"]))
	}
	want := `books@example.com[<7@supplier.example>] [<7@supplier.example>] [] []
books@example.com[] [] [auto-generated] [schedule]
books@example.com[<7@supplier.example>] [<5@supplier.example> <6@example.com> <7@supplier.example>] [auto-replied] [mail]`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestNoAnswerGoesToAProgramOrIsDiverted(t *testing.T) {
	t.Parallel()
	listener, accepted := startMoodyServer(t, nil, false)
	g := gatetest.New(t, New, integrations.Env{}, "url: smtp://"+listener.Addr().String()+answerTools)
	for _, raw := range []string{
		"Auto-Submitted: auto-generated\r\n" + question,
		"Precedence: bulk\r\n" + question,
		"X-Werk-Origin: mail\r\n" + question,
	} {
		for _, input := range []string{toAnn, `{"to":"Ann@supplier.example"}`} {
			g.ArrivesByMail(raw)
			if got := g.Ask("answer", input); !strings.Contains(got.Text, `"sent":false`) {
				t.Errorf("%.30s: %s", raw, got.Text)
			}
		}
	}
	g.ArrivesByMail("From: books@example.com\r\n\r\nA note to itself\r\n")
	if got := g.Ask("answer", `{"to":"books@example.com"}`); !strings.Contains(got.Text, "its own mail") {
		t.Errorf("its own mail: %s", got.Text)
	}
	for _, input := range []string{`{"to":"other@elsewhere.example"}`, `{"to":"x@y.example","id":"7@supplier.example"}`} {
		g.ArrivesByMail(question)
		got := g.Ask("answer", input)
		if len(got.Pending) != 1 || !strings.Contains(got.Pending[0].Action.Fields[0].Value, "came from ann@") {
			t.Errorf("%s asked nobody: %s", input, got.Text)
		}
	}
	if accepted.Load() != 0 {
		t.Errorf("%d mails went out", accepted.Load())
	}
	g.ArrivesByMail("Precedence: bulk\r\n" + question)
	if got := g.Ask("answer", `{"to":"colleague@example.com"}`); accepted.Load() != 1 {
		t.Errorf("a mail that is no answer: %s", got.Text)
	}
}

func TestMarkdownIsSentAsItWasShownAndValuesStayText(t *testing.T) {
	t.Parallel()
	box := testenv.Mailpit(t)
	g := gatetest.New(t, New, integrations.Env{}, "url: "+box.URL+answerTools)
	waiting := g.Ask("letter", `{"name":"3*4*5 <b>&[x](y)","link":"javascript:alert(1)",`+
		`"text":"<script>a</script> *b* ![c](https://example.com/c.png) \ue0000\ue001\n\n|d|\n|-|\n|e|"}`)
	shown := waiting.Pending[0].Action
	want := `<p>Dear <strong>3*4*5 &lt;b&gt;&amp;[x](y)</strong>,<br>
see <a href="https://example.com/?q=3%2A4%2A5%20%3Cb%3E%26%5Bx%5D%28y%29">this</a> and that.</p>
<p>&lt;script&gt;a&lt;/script&gt; <em>b</em> <a href="https://example.com/c.png">c</a> ` + "\ufffd0\ue001</p>\n<table>"
	if !strings.HasPrefix(shown.HTML, want) || !strings.HasPrefix(shown.Body, "Dear **3*4*5 <b>&[x](y)**,\n") {
		t.Errorf("shown as\n%s\nand\n%s", shown.HTML, shown.Body)
	}
	g.Approve(waiting)
	sent := box.Messages(t)[0]
	lines := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
	if lines(sent.HTML) != lines(shown.HTML) || lines(sent.Text) != lines(shown.Body) {
		t.Errorf("sent as\n%s\nand\n%s", sent.HTML, sent.Text)
	}
}
