package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// FieldScore counts how often one field had the expected value.
type FieldScore struct {
	// Field is a path, such as output.total, output.lines[].amount or book_invoice.iban.
	// That of a list of objects itself counts whether it had the right length.
	Field  string `json:"field"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"`
}

func (f FieldScore) String() string {
	if f.Passed+f.Failed == 0 { // Only the other side of a comparison has the field.
		return "–"
	}
	return fmt.Sprintf("%d/%d", f.Passed, f.Passed+f.Failed)
}

func (f FieldScore) share() float64 { return float64(f.Passed) / float64(max(1, f.Passed+f.Failed)) }

// A fieldTally adds up scores by field.
type fieldTally map[string]FieldScore

func (t fieldTally) add(scores []FieldScore) {
	for _, score := range scores {
		sum := t[score.Field]
		t[score.Field] = FieldScore{score.Field, sum.Passed + score.Passed, sum.Failed + score.Failed}
	}
}

func (t fieldTally) addCase(c *CaseResult) {
	for _, s := range c.Samples {
		t.add(s.Fields)
	}
}

func (t fieldTally) count(field string, passed bool) {
	score := FieldScore{Field: field, Failed: 1}
	if passed {
		score = FieldScore{Field: field, Passed: 1}
	}
	t.add([]FieldScore{score})
}

func (t fieldTally) sorted() []FieldScore {
	return slices.SortedFunc(maps.Values(t), func(a, b FieldScore) int { return cmp.Compare(a.Field, b.Field) })
}

// A fieldRow is one field's score in each of some results.
type fieldRow struct {
	field string
	sides []FieldScore
}

// fieldRows sets the scores of several results side by side. The field
// with the lowest score in any result comes first.
func fieldRows(sides ...[]FieldScore) []fieldRow {
	rows, weakest := map[string]fieldRow{}, map[string]float64{}
	for i, scores := range sides {
		for _, score := range scores {
			if _, known := rows[score.Field]; !known {
				rows[score.Field], weakest[score.Field] = fieldRow{score.Field, make([]FieldScore, len(sides))}, 1
			}
			rows[score.Field].sides[i] = score
			weakest[score.Field] = min(weakest[score.Field], score.share())
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b fieldRow) int {
		return cmp.Or(cmp.Compare(weakest[a.field], weakest[b.field]), cmp.Compare(a.field, b.field))
	})
}
