package cli

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
)

// shownCalls is how many of a program's calls of one tool, with one status, get a line each.
const shownCalls = 10

type callKind struct {
	tool   string
	status werk.CallStatus
}

// A programView counts a program's calls, so that a long loop does not fill the screen.
type programView struct {
	counts map[callKind]int
	kinds  []callKind
}

// hides counts a call, and reports whether it is one too many to show. What a person must know is always shown.
func (p *programView) hides(e *werk.Event) bool {
	status := e.Outcome.Status
	if p == nil || status != werk.CallDone && status != werk.CallCancelled || len(e.Outcome.Files) > 0 {
		return false
	}
	kind := callKind{e.Tool, status}
	if p.counts[kind] == 0 {
		p.kinds = append(p.kinds, kind)
	}
	p.counts[kind]++
	return p.counts[kind] > shownCalls
}

// endProgram shows what a program's lines have left out, and its charts.
func (v *view) endProgram(e *werk.Event) {
	program := v.programs[e.Run]
	if program == nil {
		return
	}
	for _, kind := range program.kinds {
		if more := program.counts[kind] - shownCalls; more > 0 {
			colour, mark := markOf(kind.status)
			v.line(e.Run, colour, mark, kind.tool, count(more, "more call")+" "+string(kind.status))
		}
	}
	for _, chart := range gjson.GetBytes(e.End.Output, "charts").Array() {
		for _, series := range chart.Get("series").Array() {
			title := strings.TrimPrefix(chart.Get("title").Str+": "+series.Get("name").Str, ": ")
			v.showBars(v.indent(e.Run), title, chart.Get("labels").Array(), series.Get("values").Array())
		}
	}
}

func (t *terminal) showBars(indent, title string, labels, values []gjson.Result) {
	const labelWidth, barWidth = 24, 30
	labels = labels[:min(len(labels), len(values))]
	width, largest := 0, 0.0
	for i, label := range labels {
		width = max(width, len([]rune(oneLine(label.Str, labelWidth))))
		largest = max(largest, math.Abs(values[i].Num))
	}
	t.say(plain, "%s%s", indent, oneLine(title, t.width))
	for i, label := range labels {
		bar, size := "█", 0
		if values[i].Num < 0 {
			bar = "░"
		}
		if largest > 0 {
			size = int(math.Round(math.Abs(values[i].Num) / largest * barWidth))
		}
		name := oneLine(label.Str, labelWidth)
		t.say(plain, "%s%-*s %s %s", indent, width, name, strings.Repeat(bar, size), values[i].String())
	}
}
