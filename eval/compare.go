package eval

import (
	"errors"
	"fmt"
	"math"
)

// significance is the p-value below which a difference is called real.
const significance = 0.05

// Comparison sets two results side by side. Its figures cover only the cases
// that have a verdict in both.
type Comparison struct {
	Before Side `json:"before"`
	After  Side `json:"after"`
	Paired int  `json:"paired"`
	Fixed  int  `json:"fixed"`
	Broken int  `json:"broken"`
	// Unpaired counts the cases that are missing from one result, or have no verdict there.
	Unpaired int `json:"unpaired"`
	// P is the two-sided p-value of an exact paired test: McNemar's, or with
	// repeats the sign-flip test on each case's change in pass rate.
	P       float64 `json:"p"`
	Verdict string  `json:"verdict"`
	Cases   []Pair  `json:"cases"`
}

// Side is one result's figures in a Comparison.
type Side struct {
	ID    string `json:"id,omitempty"`
	Agent string `json:"agent"`
	Model string `json:"model"`
	Counts
	Score float64 `json:"score"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Calls, Tokens and CostUSD are for one pass through the paired cases.
	Calls   float64 `json:"calls"`
	Tokens  float64 `json:"tokens"`
	CostUSD float64 `json:"cost_usd"`
	// Fields has the scores of the paired cases' fields.
	Fields []FieldScore `json:"fields,omitempty"`
}

// Pair is one case before and after.
type Pair struct {
	Name string `json:"name"`
	// Change is "fixed" if the pass rate rose, "broken" if it fell, and otherwise "same".
	Change string      `json:"change"`
	Before *CaseResult `json:"before"`
	After  *CaseResult `json:"after"`
}

// Compare pairs the cases of two results by name. It fails if no case has a verdict in both.
func Compare(before, after *Result) (*Comparison, error) {
	c := &Comparison{
		Before: Side{ID: before.ID, Agent: before.Agent, Model: before.Model},
		After:  Side{ID: after.ID, Agent: after.Agent, Model: after.Model},
	}
	earlier := map[string]*CaseResult{}
	for i := range before.Cases {
		earlier[before.Cases[i].Name] = &before.Cases[i]
	}
	all := len(earlier)
	var differences []int
	fieldsBefore, fieldsAfter := fieldTally{}, fieldTally{}
	for i := range after.Cases {
		a := &after.Cases[i]
		b := earlier[a.Name]
		if b == nil {
			all++
		}
		if b == nil || b.scored() == 0 || a.scored() == 0 {
			continue
		}
		pair := Pair{Name: a.Name, Change: "same", Before: b, After: a}
		gain := a.share() - b.share()
		size := max(1, int(math.Round(math.Abs(gain)*float64(max(before.Repeat, after.Repeat)))))
		if gain > 0 {
			pair.Change, differences = "fixed", append(differences, size)
			c.Fixed++
		} else if gain < 0 {
			pair.Change, differences = "broken", append(differences, -size)
			c.Broken++
		}
		c.Before.addCase(b)
		c.After.addCase(a)
		fieldsBefore.addCase(b)
		fieldsAfter.addCase(a)
		c.Cases = append(c.Cases, pair)
	}
	c.Paired = len(c.Cases)
	if c.Paired == 0 {
		return nil, errors.New("the two results have no scored case in common; compare results of the same suite")
	}
	c.Unpaired = all - c.Paired
	for _, side := range []*Side{&c.Before, &c.After} {
		side.Score /= float64(c.Paired)
		side.Low, side.High = wilson(side.Score, c.Paired)
	}
	c.Before.Fields, c.After.Fields = fieldsBefore.sorted(), fieldsAfter.sorted()
	c.P = pairedTest(differences)
	c.Verdict = c.verdict()
	return c, nil
}

func (s *Side) addCase(c *CaseResult) {
	s.Passed, s.Failed, s.Errors = s.Passed+c.Passed, s.Failed+c.Failed, s.Errors+c.Errors
	s.Score += c.share()
	n := float64(c.scored())
	for _, sample := range c.Samples {
		if sample.Status != Errored {
			s.Calls += float64(len(sample.Calls)) / n
			s.Tokens += float64(totalTokens(sample.Usage)) / n
			s.CostUSD += sample.Usage.CostUSD / n
		}
	}
}

func (c *Comparison) verdict() string {
	p := fmt.Sprintf("exact paired test, p = %.2g", c.P)
	if c.P < 0.0001 {
		p = "exact paired test, p < 0.0001"
	}
	change := "gain"
	if c.After.Score < c.Before.Score {
		change = "loss"
	}
	switch {
	case c.Fixed+c.Broken == 0:
		return "No case changed."
	case c.Fixed == c.Broken && c.P == 1:
		return "As many cases broke as were fixed."
	case c.P < significance:
		return fmt.Sprintf("The %s is unlikely to be chance (%s).", change, p)
	}
	return fmt.Sprintf("The %s could be chance (%s).", change, p)
}
