// Package threadtext turns a thread into the text that its chat shows, and that
// text and a search into the terms of an index.
package threadtext

import (
	"encoding/json"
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

type writer struct{ strings.Builder }

func (w *writer) line(parts ...string) {
	line := strings.Join(strings.Fields(clip.To(strings.Join(parts, " "), partBytes)), " ")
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
			w.line(block.Text)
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
	parts := []string{action.Title}
	for _, field := range action.Fields {
		parts = append(parts, field.Value)
	}
	w.line(append(parts, action.Body)...)
}

func (w *writer) files(files []werk.File) {
	for _, file := range files {
		w.line(file.Name)
	}
}

// value writes the texts and numbers of a JSON value, without its keys.
func (w *writer) value(value json.RawMessage) {
	var leaves []string
	var walk func(_, item gjson.Result) bool
	walk = func(_, item gjson.Result) bool {
		switch item.Type {
		case gjson.JSON:
			item.ForEach(walk)
		case gjson.String:
			leaves = append(leaves, item.Str)
		case gjson.Number:
			leaves = append(leaves, item.Raw)
		}
		return true
	}
	walk(gjson.Result{}, gjson.ParseBytes(value))
	w.line(strings.Join(leaves, " · "))
}
