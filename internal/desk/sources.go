package desk

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/evidence"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/mailhead"
)

const (
	searchedBytes     = 16 << 20
	searchedDocuments = 50
)

// A source is one text that a thread has seen.
type source struct {
	Place
	text string
	// openBytes is how much of the text anyone who may decide the request may read.
	openBytes int
	// given has the arguments of a call whose result may merely repeat them.
	given *evidence.Text
}

func (s source) echoes(value evidence.Value) bool {
	return s.given != nil && s.given.Find(value).Standing != evidence.Absent
}

// A search goes through what a thread had seen when a request was made: the
// request's own files first, and then the rest from the latest back.
type search struct {
	desk      *Desk
	request   *werk.Request
	visit     func(source)
	room      int // bytes
	documents int
	cut       bool
}

func (s *search) take(source source) {
	if source.text == "" {
		return
	}
	s.room -= len(source.text)
	s.visit(source)
}

func (s *search) isFull() bool {
	s.cut = s.cut || s.room <= 0
	return s.room <= 0
}

func (s *search) all(ctx context.Context) error {
	events, err := s.desk.store.Events(ctx, s.request.Thread, 0)
	if err != nil {
		return err
	}
	opens := func(e werk.Event) bool { return e.Request != nil && e.Request.ID == s.request.ID }
	events = events[:slices.IndexFunc(events, opens)+1]
	shown := Files(s.request)
	for i, file := range shown {
		s.file(ctx, file, &i, isIncomingMail(s.request, file))
	}
	inputs := inputsOf(events)
	for _, e := range slices.Backward(events) {
		switch {
		case s.isFull():
			return nil
		case e.Start != nil && e.Start.Origin != werk.FromParent: // A child's task is a model's writing.
			s.start(ctx, &e, shown)
		case e.Decision != nil && e.Decision.Verdict == werk.Answer:
			text := e.Decision.Text + "\n" + evidence.Flatten(e.Decision.Value)
			s.take(source{Place: Place{Kind: Message}, text: text})
		case e.Outcome != nil && e.Outcome.Status == werk.CallDone:
			if err := s.result(ctx, &e, inputs[callKey{e.Run, e.Call}]); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func isIncomingMail(request *werk.Request, file werk.ShownFile) bool {
	return request.Origin == werk.FromMail && file.Inner == "" && strings.EqualFold(path.Ext(file.Name), ".eml")
}

type callKey struct{ run, call string }

func inputsOf(events []werk.Event) map[callKey]json.RawMessage {
	inputs := map[callKey]json.RawMessage{}
	for _, e := range events {
		if e.Reply == nil {
			continue
		}
		for _, block := range e.Reply.Blocks {
			inputs[callKey{e.Run, block.ID}] = block.Input
		}
	}
	return inputs
}

func (s *search) start(ctx context.Context, e *werk.Event, shown []werk.ShownFile) {
	isOwnRun := e.Run == s.request.Root
	given := source{Place: Place{Kind: Message}, text: e.Text + "\n" + evidence.Flatten(e.Start.Input)}
	if e.Start.Origin != werk.FromPerson && e.Start.Origin != werk.FromSchedule {
		given.Place = Place{Kind: Incoming, Outside: true}
	}
	switch {
	case isOwnRun && e.Start.Origin.Arrives():
		given.openBytes = len(given.text)
	case isOwnRun: // The request shows the start of the message.
		given.openBytes = min(len(strings.TrimSuffix(s.request.Message, "…")), len(e.Text))
	}
	s.take(given)
	for _, attachment := range e.Start.Attachments {
		file := werk.ShownFile{Name: attachment.Name, ID: attachment.ID}
		if indexOf(shown, file) < 0 {
			s.file(ctx, file, nil, false)
		}
	}
}

// file searches a file and those inside it. index is its place among the request's files, if it has one.
func (s *search) file(ctx context.Context, shown werk.ShownFile, index *int, isIncoming bool) {
	if s.documents >= searchedDocuments || s.isFull() {
		s.cut = true
		return
	}
	file, err := s.desk.open(ctx, s.request.Thread, shown)
	var document *extract.Document
	if err == nil {
		document, err = s.desk.Read(ctx, file)
	}
	if err != nil {
		s.cut = true
		return
	}
	place := Place{Kind: Document, Outside: true, Title: shown.Name, File: index}
	if isIncoming {
		place.Kind = Incoming
	}
	s.document(document, place, index != nil)
	if isIncoming && shown.Name == mailhead.FileName {
		return // Its attachments are files of their own, and twice would look like two sources.
	}
	for inner := range document.Inside(ctx, s.desk.Read) {
		if s.documents >= searchedDocuments || s.isFull() {
			s.cut = true
			return
		}
		if inner.Doc != nil && !inner.IsCarriedInvoice {
			s.document(inner.Doc, Place{Kind: Document, Outside: true, Title: shown.Name + "/" + inner.Path},
				index != nil)
		}
	}
}

func (s *search) document(document *extract.Document, place Place, isOpen bool) {
	s.documents++
	for i, part := range document.Parts {
		found := source{Place: place, text: part.Text}
		found.Location = document.Locate(part, nil)
		if place.File != nil {
			found.Part = &i
		}
		if isOpen {
			found.openBytes = len(part.Text)
		}
		s.take(found)
	}
}

func (s *search) result(ctx context.Context, e *werk.Event, input json.RawMessage) error {
	if !e.Evidence || e.Effect != werk.Read {
		return nil
	}
	outcome, err := werk.WholeOutcome(ctx, s.desk.store, e.Outcome)
	if err != nil {
		return err
	}
	found := source{Place: Place{Kind: Result, Title: e.Tool, Outside: e.Public}}
	if e.Family == "files" || e.Family == "knowledge" {
		found.Kind, found.Outside = Document, true
	}
	for _, cited := range outcome.Sources {
		passage := found
		passage.Title, passage.Location, passage.text = cited.Title, cited.Location, cited.Text
		if e.Public {
			passage.given = evidence.NewText(evidence.Flatten(input))
		}
		s.take(passage)
	}
	found.text = outcome.Text
	if len(outcome.Value) > 0 {
		found.text = evidence.Flatten(outcome.Value)
	}
	if !e.Trusted { // A system of record returns a value because it has it.
		found.given = evidence.NewText(evidence.Flatten(input))
	}
	if len(outcome.Sources) == 0 {
		s.take(found)
	}
	return nil
}
