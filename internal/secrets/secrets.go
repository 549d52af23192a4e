// Package secrets takes known credentials out of text.
package secrets

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/werk/werk/internal/rawjson"
)

// Spellings returns each secret in the spellings in which a server may echo it,
// the longest first.
func Spellings(secrets []string) (forms []string) {
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		plain := rawjson.Quote(secret)
		escaped, _ := json.Marshal(secret)
		forms = append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret),
			plain[1:len(plain)-1], string(escaped[1:len(escaped)-1]), strings.ReplaceAll(secret, "/", `\/`))
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(forms)
}

// Hide replaces each of the spellings by "[secret]".
func Hide(text string, spellings []string) string {
	for _, form := range spellings {
		text = strings.ReplaceAll(text, form, "[secret]")
	}
	return text
}
