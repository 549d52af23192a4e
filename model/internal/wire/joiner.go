package wire

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A Joiner reads the JSON strings in which one text arrives. A server may cut the
// text within a character: between its bytes, or between its two \u escapes.
type Joiner struct {
	half string // the escape with which the last piece ended, if it is the first of a pair
}

const firstHalf, secondHalf = `\\u[dD][89abAB]..`, `\\u[dD][c-fC-F]..`

// escapes finds the escapes that may be surrogates, and \\ so that no u after it is taken for one.
var escapes = regexp.MustCompile(`\\\\|` + firstHalf + `(?:` + secondHalf + `|"$)?|` + secondHalf)

// Next returns what a piece adds to the text, in place if it can. A value that is no string adds nothing.
func (j *Joiner) Next(piece gjson.Result) string {
	quoted := piece.Raw
	hasSurrogates := j.half != "" || strings.Contains(quoted, `\ud`) || strings.Contains(quoted, `\uD`)
	if piece.Type != gjson.String || !hasSurrogates {
		return piece.Str
	}
	quoted, j.half = `"`+j.half+quoted[1:], ""
	return gjson.Parse(escapes.ReplaceAllStringFunc(quoted, j.mend)).Str
}

// mend holds back a half that ends the piece. It replaces any other that stands
// alone, since gjson would swallow the escape after it.
func (j *Joiner) mend(escape string) string {
	half, endsPiece := strings.CutSuffix(escape, `"`)
	switch {
	case endsPiece:
		j.half = strings.Clone(half)
		return `"`
	case len(escape) == len(`\ud800`):
		return `\ufffd`
	}
	return escape
}
