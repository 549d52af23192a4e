package werk

import (
	"encoding/json"
	"slices"

	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/secrets"
)

// A redactor holds the spellings of an agent's secrets.
type redactor []string

func (r redactor) text(s string) string { return storable(secrets.Hide(s, r)) }

// value returns compact JSON. What is not JSON, or no longer is, becomes a string.
func (r redactor) value(value json.RawMessage) json.RawMessage {
	if len(value) == 0 {
		return nil
	}
	if len(r) > 0 {
		value = json.RawMessage(r.text(string(value)))
	}
	compacted, err := compact(value)
	if err != nil {
		compacted, _ = rawjson.Marshal(string(value))
	}
	return compacted
}

func (r redactor) result(result Result) Result {
	result.Text, result.Value = r.text(result.Text), r.value(result.Value)
	result.Sources = slices.Clone(result.Sources)
	for i := range result.Sources {
		s := &result.Sources[i]
		s.Title, s.URL, s.Location, s.Text = r.text(s.Title), r.text(s.URL), r.text(s.Location), r.text(s.Text)
	}
	return result
}

// action returns the part of an action that is shown, or nil if there is none.
func (r redactor) action(action Action) *Action {
	if !action.Describes() && !action.Confidential && action.Account == nil {
		return nil
	}
	shown := &Action{Title: r.text(action.Title), Body: r.text(action.Body), Code: action.Code, Files: action.Files}
	shown.HTML, shown.Confidential = r.text(action.HTML), action.Confidential
	shown.Account, shown.TitleKey = action.Account, action.TitleKey
	for _, field := range action.Fields {
		shown.Fields = append(shown.Fields, r.field(field))
	}
	return shown
}

func (r redactor) field(field Field) Field {
	shown := Field{Name: r.text(field.Name), Value: r.text(field.Value), Key: field.Key}
	if shown.Value == field.Value { // Otherwise the reason's parameters hold the secret too.
		shown.Reason = field.Reason
	}
	return shown
}
