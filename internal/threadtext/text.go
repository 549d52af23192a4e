// Package threadtext turns a thread into the text that its chat shows, and that
// text and a search into the terms of an index.
package threadtext

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

const (
	partBytes   = 24_000    // of one message, answer or result
	threadBytes = 512 << 10 // of a longer thread, the middle is left out
)

// Append returns a thread's text with that of further events, a line for each part.
func Append(text string, events []werk.Event) string {
	var out writer
	out.WriteString(text)
	for i := range events {
		out.event(&events[i])
	}
	text = out.String()
	if len(text) > threadBytes {
		head, tail := clip.RuneStart(text, threadBytes/4), clip.RuneStart(text, len(text)-threadBytes/2)
		text = text[:head] + "\n" + text[tail:]
	}
	return text
}

var (
	bold      = regexp.MustCompile(`\B\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*\B`)
	tableRule = regexp.MustCompile(`(?m)^\|[-:| ]+$`)
	cellEdge  = regexp.MustCompile(`(?m)^\| | \|( |$)`)
)

// withoutMarkdown leaves out the signs of bold text and tables, which the chat does not show.
func withoutMarkdown(text string) string {
	if !strings.ContainsAny(text, "*|") {
		return text
	}
	text = tableRule.ReplaceAllString(bold.ReplaceAllString(text, "$1"), "")
	return strings.ReplaceAll(cellEdge.ReplaceAllString(text, " · "), " · \n", "\n")
}

type writer struct{ strings.Builder }

func (w *writer) line(parts ...string) {
	w.markedLine(clip.To(withoutMarkSigns(strings.Join(parts, " ")), partBytes))
}

func (w *writer) markedLine(text string) {
	line := strings.Join(strings.Fields(text), " ")
	if line != "" {
		w.WriteString(line + "\n")
	}
}

func (w *writer) event(e *werk.Event) {
	w.line(e.Title)
	w.action(e.Action)
	switch {
	case e.Start != nil:
		w.line(e.Text)
		w.value(e.Start.Input)
		w.files(e.Start.Attachments)
	case e.Reply != nil && !e.Reply.Discarded:
		for _, block := range e.Reply.Blocks {
			w.line(withoutMarkdown(block.Text))
			w.value(block.Input)
		}
	case e.Outcome != nil:
		w.outcome(e.Outcome)
	case e.Request != nil:
		w.action(e.Request.Action)
		if question := e.Request.Question; question != nil {
			w.line(question.Text)
		}
	case e.Decision != nil:
		w.line(e.Decision.Text)
		w.value(e.Decision.Input)
	case e.End != nil:
		w.value(e.End.Output)
	}
}

func (w *writer) outcome(outcome *werk.Outcome) {
	w.action(outcome.Action)
	w.files(outcome.Files)
	w.value(outcome.Value)
	if len(outcome.Value) == 0 {
		w.line(outcome.Text)
	}
	for _, source := range outcome.Sources {
		w.line(source.Title)
	}
}

func (w *writer) action(action *werk.Action) {
	if action == nil {
		return
	}
	w.line(action.Title)
	var parts []string
	for _, field := range action.Fields {
		parts = append(parts, field.Value)
	}
	w.line(strings.Join(append(parts, action.Body), " · "))
}

func (w *writer) files(files []werk.File) {
	for _, file := range files {
		w.line(file.Name)
	}
}

// value writes the texts and numbers of a JSON value. Its keys stand only in marks, where no search finds them.
func (w *writer) value(value json.RawMessage) {
	const separator = " · "
	var leaves []string
	room := partBytes
	add := func(name, text string, isNumber bool) {
		text = clip.To(withoutMarkSigns(text), room)
		room -= len(text) + len(separator)
		leaves = append(leaves, marked(text, name, isNumber))
	}
	var walk func(key, item gjson.Result) bool
	walk = func(key, item gjson.Result) bool {
		switch item.Type {
		case gjson.JSON:
			item.ForEach(walk)
		case gjson.String:
			add(key.Str, item.Str, false)
		case gjson.Number:
			add(key.Str, item.Raw, true)
		}
		return room > 0
	}
	walk(gjson.Result{}, gjson.ParseBytes(value))
	w.markedLine(strings.Join(leaves, separator))
}
