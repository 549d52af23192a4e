package werk

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// A redactor holds each secret in the spellings in which a server may echo it,
// the longest first.
type redactor []string

func newRedactor(secrets []string) redactor {
	var forms redactor
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		plain, _ := marshal(secret)
		escaped, _ := json.Marshal(secret)
		forms = append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret),
			string(plain[1:len(plain)-1]), string(escaped[1:len(escaped)-1]), strings.ReplaceAll(secret, "/", `\/`))
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(forms)
}

func (r redactor) text(s string) string {
	for _, form := range r {
		s = strings.ReplaceAll(s, form, "[secret]")
	}
	return storable(s)
}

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
		compacted, _ = marshal(string(value))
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
	if action.Title == "" && action.Body == "" && len(action.Fields) == 0 {
		return nil
	}
	shown := &Action{Title: r.text(action.Title), Body: r.text(action.Body)}
	for _, field := range action.Fields {
		shown.Fields = append(shown.Fields, Field{r.text(field.Name), r.text(field.Value)})
	}
	return shown
}
