package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/transcript"
)

// A view shows a run as it happens: the model's text, and one line for each call.
type view struct {
	*terminal
	root     string
	thread   transcript.Transcript
	programs map[string]*programView // by run
	said     string                  // the root run's last reply
	midLine  bool                    // streamed text has left the cursor in a line
	status   bool                    // the last line is a passing one, to be overwritten
}

func newView(t *terminal, root string) *view {
	return &view{terminal: t, root: root, programs: map[string]*programView{}}
}

func (v *view) call(run, id string) *transcript.Call {
	return v.thread.Run(run).Call(id)
}

func (v *view) show(e *werk.Event) {
	v.thread.Add(e)
	call := v.call(e.Run, e.Call)
	switch e.Type {
	case werk.EventDelta:
		if e.Run == v.root {
			v.clearStatus()
			fmt.Fprint(v.out, invisible.RevealPiece(e.Text))
			v.midLine = !strings.HasSuffix(e.Text, "\n")
		}
	case werk.EventReply:
		v.showReply(e.Run, e.Reply)
	case werk.EventSummary:
		v.line(e.Run, yellow, "!", "earlier turns no longer fit, so the model goes on from this summary", "")
		v.quote(v.indent(e.Run), dim, e.Text)
	case werk.EventRetry:
		v.line(e.Run, yellow, "!", "trying again", e.Text)
	case werk.EventWarning, werk.EventFallback:
		v.line(e.Run, yellow, "!", e.Text, "")
	case werk.EventRunStarted:
		if e.Start.Borrows {
			v.programs[e.Run] = &programView{counts: map[callKind]int{}}
		}
		if parent := e.Start.Parent; parent != "" {
			v.line(parent, dim, "▸", briefCall(v.call(parent, e.Start.ParentCall).Block), "")
		} else if e.Start.DryRun {
			v.say(yellow, "Dry run: reads are real, and writes only show what they would do.")
		}
	case werk.EventCallStarted, werk.EventProgress:
		if v.colour {
			v.endLine()
			fmt.Fprint(v.out, v.paint(dim, v.indent(e.Run)+"… "+oneLine(briefCall(call.Block)+" "+e.Text, v.width/2)))
			v.status = true
		}
	case werk.EventCallEnded:
		if !v.programs[e.Run].hides(e) {
			v.showOutcome(e, call)
		}
	case werk.EventRunEnded:
		v.endProgram(e)
	}
}

// hasShown reports whether an answer was the last live text. A typed one has lost its white space since.
func (v *view) hasShown(answer string) bool {
	return answer == v.said || answer == gjson.Get(v.said, "@ugly").Raw
}

// showReply adds what the live text has not shown: notes that came as thinking, and why a reply does not count.
func (v *view) showReply(run string, reply *werk.Reply) {
	if run == v.root {
		v.said = reply.Text()
	}
	v.endLine()
	switch {
	case reply.Stop == werk.StopRefusal:
		v.line(run, yellow, "!", "the model declined to answer", "")
	case reply.Discarded:
		v.line(run, yellow, "!", "the reply was cut off or malformed, so none of it ran", "")
	case len(reply.Mistakes) > 0:
		v.line(run, yellow, "!", "the answer does not fit its schema", strings.Join(reply.Mistakes, "; "))
	case run == v.root:
		for _, block := range reply.Blocks {
			if block.Type == werk.BlockThinking && block.Text != "" {
				v.say(plain, "%s", block.Text)
			}
		}
	}
}

func (v *view) showOutcome(e *werk.Event, call *transcript.Call) {
	colour, mark := markOf(e.Outcome.Status)
	detail := briefOutcome(e.Outcome)
	if took := e.Time.Sub(call.Started); !call.Started.IsZero() && took >= time.Second {
		detail += " (" + briefDuration(took) + ")"
	}
	v.line(e.Run, colour, mark, briefCall(call.Block), detail)
	if e.Outcome.Action != nil {
		v.showAction(v.indent(e.Run)+"  ", e.Outcome.Action)
	}
	for _, file := range e.Outcome.Files {
		v.say(
			dim,
			"%s  %s, %d bytes: werk runs %s --save DIR",
			v.indent(e.Run),
			oneLine(file.Name, 80),
			file.Size,
			v.root,
		)
	}
}

func (v *view) indent(run string) string { return strings.Repeat("  ", v.thread.Run(run).Depth+1) }

// line prints a mark, a subject and a detail. What went wrong gets a line of its own if it needs one.
func (v *view) line(run string, colour style, mark, subject, detail string) {
	v.endLine()
	room := v.width - len(v.indent(run)) - 3
	switch {
	case detail == "":
		subject = oneLine(subject, 3*room)
	case colour != green && len(subject)+len(detail)+3 > room:
		subject, detail = oneLine(subject, room), "\n"+v.indent(run)+"  "+oneLine(detail, 3*room)
	default:
		subject = oneLine(subject, max(room*2/3, room-len(detail)-3))
		detail = " → " + oneLine(detail, room-len([]rune(subject))-3)
	}
	fmt.Fprintln(v.out, v.indent(run)+v.paint(colour, mark)+" "+subject+v.paint(dim, detail))
}

func (v *view) clearStatus() {
	if v.status {
		fmt.Fprint(v.out, "\r\x1b[K")
	}
	v.status = false
}

func (v *view) endLine() {
	v.clearStatus()
	if v.midLine {
		fmt.Fprintln(v.out)
	}
	v.midLine = false
}

func markOf(status werk.CallStatus) (style, string) {
	switch status {
	case werk.CallDone:
		return green, "✓"
	case werk.CallDryRun:
		return yellow, "○"
	case werk.CallUnknown:
		return yellow, "?"
	}
	return red, "✗"
}

// briefCall returns a call as name key=value.
func briefCall(c werk.Block) string {
	text := c.Name
	for key, value := range gjson.ParseBytes(c.Input).ForEach {
		shown := value.Raw
		if strings.ContainsAny(value.Str, " \n\t") {
			shown = rawjson.Quote(value.Str) // without a server's own escapes, such as \u0026
		} else if value.Str != "" {
			shown = value.Str
		}
		text += " " + key.Str + "=" + oneLine(shown, 60)
	}
	return text
}

func briefOutcome(outcome *werk.Outcome) string {
	if outcome.Reason != nil && outcome.Reason.Code == "taken_over" {
		return "done in an earlier attempt, not again"
	}
	outcome = &werk.Outcome{Status: outcome.Status, Result: outcome.Result} // the note is for the model
	value := gjson.ParseBytes(outcome.Value)
	switch {
	case outcome.Status == werk.CallDryRun:
		return "dry run, not done"
	case outcome.IsError():
		return outcome.Content()
	case len(outcome.Sources) > 0:
		return count(len(outcome.Sources), "source")
	case value.Get("changed").Type == gjson.Number:
		return count(int(value.Get("changed").Int()), "row") + " changed"
	case value.Get("rows").IsArray():
		return count(int(value.Get("rows.#").Int()), "row")
	case outcome.Text == "" && value.IsObject():
		return briefCall(werk.Block{Input: outcome.Value})
	}
	return outcome.Content()
}

func (t *terminal) showSources(sources []werk.Source) {
	for i, source := range sources {
		if i == 0 {
			t.say(dim, "\nSources")
		}
		parts := slices.DeleteFunc(
			[]string{source.Title, source.Location, source.URL}, func(part string) bool { return part == "" },
		)
		t.say(plain, "  [%d] %s", source.N, oneLine(strings.Join(parts, ", "), 500))
		if source.Text != "" {
			t.say(dim, "      %s", oneLine(source.Text, t.width-7))
		}
	}
}

func (t *terminal) showTotals(run werk.Run) {
	parts := []string{string(run.Status)}
	if run.Usage != (werk.Usage{}) {
		parts = append(parts, count(run.Steps, "step"), briefUsage(run.Usage))
	}
	t.say(
		dim,
		"\n%s\nrun %s · thread %s",
		strings.Join(append(parts, briefDuration(run.Elapsed)), " · "),
		run.ID,
		run.Thread,
	)
}

func briefUsage(usage werk.Usage) string {
	return fmt.Sprintf(
		"%d tokens in (%s cached), %d out · %s",
		usage.TotalInput(),
		percent(usage.CacheShare()),
		usage.OutputTokens,
		dollars(usage.CostUSD),
	)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func dollars(amount float64) string { return fmt.Sprintf("$%.4f", amount) }

func briefDuration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
