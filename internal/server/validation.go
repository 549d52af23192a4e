package server

import (
	"cmp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/werk/werk/internal/reason"
)

// validationReason says in codes which field huma has refused and why, so that a page can word that.
// Huma tells the rule only in its sentence, which is therefore compared with huma's own patterns.
func validationReason(detail *huma.ErrorDetail) *reason.Reason {
	field := detail.Location[strings.LastIndex(detail.Location, ".")+1:]
	for pattern, code := range map[string]string{
		validation.MsgExpectedMinimumNumber:          "field_at_least",
		validation.MsgExpectedExclusiveMinimumNumber: "field_above",
		validation.MsgExpectedMaximumNumber:          "field_at_most",
		validation.MsgExpectedMinLength:              "field_too_short",
		validation.MsgExpectedMaxLength:              "field_too_long",
		validation.MsgExpectedMaxItems:               "field_too_many",
		validation.MsgExpectedRequiredProperty:       "field_missing",
		validation.MsgExpectedInteger:                "field_whole_number",
	} {
		before, after, _ := strings.Cut(pattern, "%")
		value, matches := strings.CutPrefix(detail.Message, before)
		if !matches {
			continue
		}
		value = strings.TrimSuffix(value, after[min(1, len(after)):])
		if code == "field_missing" {
			return reason.New(code, "field", value)
		}
		return reason.New(code, "field", field, "limit", value)
	}
	return reason.New("field_invalid", "field", cmp.Or(field, "body"))
}
