package eval

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
)

//go:embed report.html
var reportTemplate string

type report struct {
	Title, Lead, Verdict string
	Results              []*Result
	Labels               []string
	Charts               []chart
	Rows                 []reportRow
}

type chart struct {
	Title string
	Rows  []chartRow
}

// chartRow has one bar for each result.
type chartRow struct {
	Label string
	Bars  []bar
}

// bar's lengths are percentages of the chart's width. A High above zero draws an interval.
type bar struct {
	Length, Low, High float64
	Text              string
}

type reportRow struct {
	Name, Change string
	Sides        []*CaseResult
}

// WriteHTML writes a report on one result as a page that needs no other file and runs no script.
func WriteHTML(w io.Writer, r *Result) error {
	page := report{Title: r.Suite, Lead: r.headline(), Verdict: r.Hint}
	page.Results, page.Labels = []*Result{r}, []string{r.Agent}
	side := Side{Counts: r.Counts, Score: r.Score, Low: r.Low, High: r.High}
	for i := range r.Cases {
		c := &r.Cases[i]
		page.Rows = append(page.Rows, reportRow{Name: c.Name, Change: string(c.Status), Sides: []*CaseResult{c}})
	}
	page.Charts = []chart{scoreChart(side), fieldChart(r.Fields), tagChart(r), classChart(r)}
	return page.write(w)
}

// WriteComparisonHTML is WriteHTML for two results, case by case.
func WriteComparisonHTML(w io.Writer, before, after *Result) error {
	c, err := Compare(before, after)
	if err != nil {
		return err
	}
	page := report{
		Title: after.Suite + ": before and after", Lead: c.headline(), Verdict: c.Verdict,
		Results: []*Result{before, after}, Labels: []string{"Before: " + before.Agent, "After: " + after.Agent},
	}
	for _, p := range c.Cases {
		sides := []*CaseResult{p.Before, p.After}
		page.Rows = append(page.Rows, reportRow{Name: p.Name, Change: p.Change, Sides: sides})
	}
	effort := chart{Title: "For one pass through the cases", Rows: []chartRow{
		scaled("Calls", func(v float64) string { return fmt.Sprintf("%.0f", v) }, c.Before.Calls, c.After.Calls),
		scaled("Tokens", func(v float64) string { return fmt.Sprintf("%.0f", v) }, c.Before.Tokens, c.After.Tokens),
		scaled("Cost", dollars, c.Before.CostUSD, c.After.CostUSD),
	}}
	page.Charts = []chart{
		scoreChart(c.Before, c.After), effort, fieldChart(c.Before.Fields, c.After.Fields),
		tagChart(before, after), classChart(before, after),
	}
	return page.write(w)
}

func (page report) write(w io.Writer) error {
	order := []string{"broken", "fixed", "failed", "mixed", "error", "skipped", "same", "passed"}
	slices.SortStableFunc(page.Rows, func(a, b reportRow) int {
		return cmp.Compare(slices.Index(order, a.Change), slices.Index(order, b.Change))
	})
	t, err := template.New("report").Funcs(template.FuncMap{
		"tally":  (*CaseResult).tally,
		"labels": Advice.labels,
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

func scoreChart(sides ...Side) chart {
	row := chartRow{Label: "All cases"}
	for _, s := range sides {
		if s.scored() == 0 {
			row.Bars = append(row.Bars, bar{Text: "no score"})
			continue
		}
		row.Bars = append(row.Bars, bar{
			Length: 100 * s.Score, Low: 100 * s.Low, High: 100 * s.High,
			Text: fmt.Sprintf("%s · %d/%d", percent(s.Score), s.Passed, s.scored()),
		})
	}
	return chart{Title: "Score, with its 95% interval", Rows: []chartRow{row}}
}

func scaled(label string, format func(float64) string, values ...float64) chartRow {
	row := chartRow{Label: label}
	for _, v := range values {
		row.Bars = append(row.Bars, bar{Length: 100 * v / cmp.Or(slices.Max(values), 1), Text: format(v)})
	}
	return row
}

func fieldChart(sides ...[]FieldScore) chart {
	c := chart{Title: "Right, by field"}
	for _, field := range fieldRows(sides...) {
		row := chartRow{Label: field.field}
		for _, score := range field.sides {
			row.Bars = append(row.Bars, bar{Length: 100 * score.share(), Text: score.String()})
		}
		c.Rows = append(c.Rows, row)
	}
	return c
}

func tagChart(results ...*Result) chart {
	c := chart{Title: "Passed, by tag"}
	for _, tag := range results[len(results)-1].Tags {
		row := chartRow{Label: tag.Tag}
		for _, r := range results {
			var counts Counts
			at := slices.IndexFunc(r.Tags, func(t TagScore) bool { return t.Tag == tag.Tag })
			if at >= 0 {
				counts = r.Tags[at].Counts
			}
			text := fmt.Sprintf("%d/%d", counts.Passed, counts.scored())
			row.Bars = append(row.Bars, bar{Length: 100 * counts.share(), Text: text})
		}
		c.Rows = append(c.Rows, row)
	}
	return c
}

func classChart(results ...*Result) chart {
	counts, most := map[Class][]int{}, 0
	for i, r := range results {
		for _, c := range r.Cases {
			for _, s := range c.Samples {
				for _, f := range s.Faults {
					if counts[f.Class] == nil {
						counts[f.Class] = make([]int, len(results))
					}
					counts[f.Class][i]++
					most = max(most, counts[f.Class][i])
				}
			}
		}
	}
	c := chart{Title: "Faults, by class"}
	classes := []Class{
		WrongTool, ExtraCall, MissingCall, ForbiddenCall, WrongOrder, WrongFormat, WrongValue,
		WrongAnswer, WrongOutput, FailedRun, NoEnd,
	}
	for _, class := range classes {
		row := chartRow{Label: class.Label()}
		for _, n := range counts[class] {
			row.Bars = append(row.Bars, bar{Length: 100 * float64(n) / float64(most), Text: fmt.Sprint(n)})
		}
		if row.Bars != nil {
			c.Rows = append(c.Rows, row)
		}
	}
	return c
}
