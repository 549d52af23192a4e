package eval

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// The most rows of each kind in a text; the stored result and the HTML report have all.
const (
	maxCasesShown  = 30
	maxAdviceShown = 8
	maxFieldsShown = 20
)

// String is the report for a terminal: the cases that did not pass, the parts to change, and the score.
func (r *Result) String() string {
	var b strings.Builder
	bad := 0
	for i := range r.Cases {
		if c := &r.Cases[i]; c.Failed+c.Errors > 0 {
			if bad++; bad <= maxCasesShown {
				label := c.tally()
				if c.Status == Passed {
					label += ", with errors"
				}
				writeCase(&b, label, c)
			}
		}
	}
	if bad > maxCasesShown {
		fmt.Fprintf(&b, "… and %d more\n", bad-maxCasesShown)
	}

	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	if len(r.Advice) > 0 {
		fmt.Fprintln(w, "\nWhat to change")
	}
	for _, a := range r.Advice[:min(len(r.Advice), maxAdviceShown)] {
		fmt.Fprintf(w, "  %d ×\t%s\t%s\n", a.Samples, a.Change, a.labels())
	}
	if len(r.Confusions) > 0 {
		fmt.Fprintln(w, "\nConfused tools")
	}
	for _, c := range r.Confusions[:min(len(r.Confusions), maxAdviceShown)] {
		fmt.Fprintf(w, "  %d ×\t%s in place of %s\n", c.Count, c.Called, c.Expected)
	}
	if len(r.Tags) > 1 {
		fmt.Fprintln(w, "\nBy tag")
		for _, t := range r.Tags {
			fmt.Fprintf(w, "  %s\t%d/%d\n", t.Tag, t.Passed, t.scored())
		}
	}
	writeFields(w, r.Fields)
	w.Flush()

	fmt.Fprintf(&b, "\n%s on %s: %s\n", cmp.Or(r.Agent, r.Suite), cmp.Or(r.Model, "no model"), r.headline())
	fmt.Fprintf(&b, "%d calls, %d tokens, %s, %.1f s\n",
		r.Calls, totalTokens(r.Usage), dollars(r.Usage.CostUSD), r.Seconds)
	if r.Stopped != "" {
		fmt.Fprintf(&b, "Stopped: %s; %d not run.\n", r.Stopped, r.Skipped)
	}
	if r.Hint != "" {
		fmt.Fprintln(&b, "Hint:", r.Hint)
	}
	return strings.TrimLeft(b.String(), "\n")
}

func (r *Result) headline() string {
	text := "no score"
	if r.scored() > 0 {
		text = fmt.Sprintf("%d/%d passed, %s (95%% interval %s to %s)",
			r.Passed, r.scored(), percent(r.Score), percent(r.Low), percent(r.High))
	}
	if r.Errors > 0 {
		text += fmt.Sprintf("; errors, not scored: %d", r.Errors)
	}
	return text
}

// String is the report for a terminal: the cases that changed, both sides' figures, and the verdict.
func (c *Comparison) String() string {
	var b strings.Builder
	for _, change := range []string{"fixed", "broken"} {
		shown := 0
		for _, p := range c.Cases {
			if p.Change != change {
				continue
			}
			shown++
			if shown <= maxCasesShown {
				label := change
				if p.Before.scored()+p.After.scored() > 2 {
					label += fmt.Sprintf(" %d/%d → %d/%d",
						p.Before.Passed, p.Before.scored(), p.After.Passed, p.After.scored())
				}
				writeCase(&b, label, map[string]*CaseResult{"fixed": p.Before, "broken": p.After}[change])
			}
		}
		if shown > maxCasesShown {
			fmt.Fprintf(&b, "… and %d more %s\n", shown-maxCasesShown, change)
		}
	}
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	writeFields(w, c.Before.Fields, c.After.Fields)
	fmt.Fprintln(w, "\n\tagent\tmodel\tpassed\tscore\tcalls\ttokens\tcost")
	for i, s := range []Side{c.Before, c.After} {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d/%d\t%s (%s to %s)\t%.0f\t%.0f\t%s\n",
			[]string{"before", "after"}[i], s.Agent, s.Model, s.Passed, s.scored(),
			percent(s.Score), percent(s.Low), percent(s.High), s.Calls, s.Tokens, dollars(s.CostUSD))
	}
	w.Flush()
	fmt.Fprintf(&b, "\n%s %s\n", c.headline(), c.Verdict)
	return strings.TrimLeft(b.String(), "\n")
}

func (c *Comparison) headline() string {
	text := fmt.Sprintf("Of %d cases, %d fixed and %d broken.", c.Paired, c.Fixed, c.Broken)
	if c.Unpaired > 0 {
		text += fmt.Sprintf(" Left out, since only one side has a verdict: %d.", c.Unpaired)
	}
	return text
}

// writeFields lists the weakest fields first.
func writeFields(w io.Writer, sides ...[]FieldScore) {
	rows := fieldRows(sides...)
	if len(rows) > 0 {
		fmt.Fprintln(w, "\nBy field")
	}
	for _, row := range rows[:min(len(rows), maxFieldsShown)] {
		var scores []string
		for _, score := range row.sides {
			scores = append(scores, score.String())
		}
		fmt.Fprintf(w, "  %s\t%s\n", clip(row.field), strings.Join(scores, "\t→ "))
	}
	if len(rows) > maxFieldsShown {
		fmt.Fprintf(w, "  … and %d more\n", len(rows)-maxFieldsShown)
	}
}

func writeCase(b *strings.Builder, label string, c *CaseResult) {
	fmt.Fprintf(b, "%s: %s\n", label, clip(c.Name))
	for _, reason := range c.reasons() {
		fmt.Fprintf(b, "    %s\n", clip(reason))
	}
}

// tally is the status, with the counts if the case was repeated.
func (c *CaseResult) tally() string {
	if c.scored() < 2 {
		return string(c.Status)
	}
	return fmt.Sprintf("%s %d/%d", c.Status, c.Passed, c.scored())
}

// reasons lists each distinct fault and error of the samples.
func (c *CaseResult) reasons() []string {
	var all []string
	seen := map[string]bool{}
	add := func(reason string) {
		if !seen[reason] {
			seen[reason], all = true, append(all, reason)
		}
	}
	for _, s := range c.Samples {
		if s.Error != "" {
			add(s.ErrorKind + " error: " + s.Error)
		}
		for _, f := range s.Faults {
			add(f.Class.Label() + ": " + f.Detail)
		}
	}
	return all
}

func (a Advice) labels() string {
	var labels []string
	for _, class := range a.Classes {
		labels = append(labels, class.Label())
	}
	return strings.Join(labels, ", ")
}

// clip makes one line of at most 200 characters.
func clip(text string) string {
	const width = 200
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func dollars(usd float64) string {
	if usd > 0 && usd < 1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}
