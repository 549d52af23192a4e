package desk

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/evidence"
)

// A Kind says what sort of text a value stands in.
type Kind string

// The kinds, from the one that is most worth trusting.
const (
	Message  Kind = "message" // a person wrote it
	Lookup   Kind = "lookup"
	Result   Kind = "result"
	Document Kind = "document"
	Incoming Kind = "incoming" // a mail or a webhook
)

var kinds = []Kind{Message, Lookup, Result, Document, Incoming}

// Evidence says where one of a call's values stands in what its thread had seen.
type Evidence struct {
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
	Found []Place         `json:"found"`
	Short bool            `json:"short,omitempty" doc:"It is too short for a match to mean anything"`
}

// A Place has only its Kind and Outside for someone who may not open it.
type Place struct {
	Kind     Kind     `json:"kind" enum:"message,lookup,result,document,incoming"`
	Outside  bool     `json:"outside,omitempty" doc:"A stranger may have written it"`
	Title    string   `json:"title,omitempty"`
	Location string   `json:"location,omitempty"`
	File     *int     `json:"file,omitempty" doc:"Its index in the request's files"`
	Part     *int     `json:"part,omitempty" doc:"The index of the file's page, sheet or text"`
	Passage  *Passage `json:"passage,omitempty"`
}

// A Passage is a value as its source spells it, with the text around it.
type Passage struct {
	Before string `json:"before"`
	Match  string `json:"match"`
	After  string `json:"after"`
}

const (
	// placesOfAKind is how many places of one kind are worth naming for a value.
	placesOfAKind = 2
	passageBytes  = 100
)

// Evidence returns a row for each value of an approval's arguments. readsThread
// says that the viewer may read the whole thread, as its owner may. With complete
// false, a limit was reached, and a value may stand in what was not searched.
func (d *Desk) Evidence(
	ctx context.Context, request *werk.Request, readsThread bool,
) (rows []Evidence, complete bool, err error) {
	values := evidence.Values(request.Input)
	rows = make([]Evidence, len(values))
	for i, value := range values {
		rows[i] = Evidence{Path: value.Path, Value: value.JSON, Found: []Place{}, Short: !value.Checkable()}
		for _, id := range request.LookedUp[value.Path] {
			rows[i].Found = append(rows[i].Found, Place{Kind: Lookup, Title: id})
		}
	}
	search := search{desk: d, request: request, room: searchedBytes / max(len(values)/100, 1)}
	search.visit = func(source source) {
		text := evidence.NewText(source.text)
		for i, value := range values {
			rows[i].add(source, value, text.Find(value), readsThread)
		}
	}
	if err := search.all(ctx); err != nil {
		return nil, false, err
	}
	for i := range rows {
		row := &rows[i]
		row.Short = row.Short && len(row.Found) == 0
		slices.SortStableFunc(row.Found, func(a, b Place) int {
			return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind)
		})
	}
	return rows, !search.cut, nil
}

func (e *Evidence) add(source source, value evidence.Value, at evidence.Place, readsThread bool) {
	if at.Standing == evidence.Absent || source.echoes(value) {
		return
	}
	if at.Standing == evidence.ByChance {
		e.Short = true
		return
	}
	place := Place{Kind: source.Kind, Outside: source.Outside}
	visible := source.text
	if !readsThread {
		visible = source.text[:source.openBytes]
	}
	if at.End <= len(visible) {
		place = source.Place
		place.Passage = passage(visible, at)
	}
	sameKind := 0
	for _, known := range e.Found {
		if known.Kind != place.Kind {
			continue
		}
		sameKind++
		// A place without a title cannot be opened, or is a run's input, which repeats its mail.
		saysNothingNew := known.Outside == place.Outside && (place.Title == "" || known.Title == place.Title)
		if saysNothingNew || sameKind == placesOfAKind {
			return
		}
	}
	e.Found = append(e.Found, place)
}

func passage(text string, at evidence.Place) *Passage {
	from := clip.RuneStart(text, max(at.Start-passageBytes, 0))
	to := clip.RuneStart(text, at.End+passageBytes)
	// The passage is cloned, or it would keep a whole document in memory.
	return &Passage{
		Before: strings.Clone(text[from:at.Start]),
		Match:  strings.Clone(clip.To(text[at.Start:at.End], 3*passageBytes)),
		After:  strings.Clone(text[at.End:to]),
	}
}
