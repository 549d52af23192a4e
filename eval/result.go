package eval

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/werk/werk"
)

// resultVersion is the version of a stored Result.
const resultVersion = 1

// Status is the outcome of a sample or a case.
type Status string

// The outcomes. A sample is passed, failed or error.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Errored Status = "error"   // the provider or the grader failed, so there is no verdict
	Mixed   Status = "mixed"   // some repeats passed and some failed
	Skipped Status = "skipped" // the eval stopped before this case
)

// Sample is one run of one case.
type Sample struct {
	Status Status `json:"status"`
	Calls  []Call `json:"calls"`
	Answer string `json:"answer,omitempty"`
	// Output is the typed answer, or the output of a workflow that has completed.
	Output json.RawMessage `json:"output,omitempty"`
	Faults []Fault         `json:"faults,omitempty"`
	Fields []FieldScore    `json:"fields,omitempty"`
	// Error says why there is no verdict, and ErrorKind whose it is: "provider", "grading" or "account".
	Error     string     `json:"error,omitempty"`
	ErrorKind string     `json:"error_kind,omitempty"`
	Steps     int        `json:"steps"`
	Usage     werk.Usage `json:"usage"`
	Seconds   float64    `json:"seconds"`
}

// Counts counts samples by outcome.
type Counts struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Errors int `json:"errors"`
}

func (c *Counts) add(status Status) {
	switch status {
	case Passed:
		c.Passed++
	case Failed:
		c.Failed++
	default:
		c.Errors++
	}
}

func (c Counts) scored() int { return c.Passed + c.Failed }

func (c Counts) share() float64 { return float64(c.Passed) / float64(max(1, c.scored())) }

// CaseResult is the samples of one case.
type CaseResult struct {
	Name string `json:"name"`
	// Ask is the question, or what a workflow was given.
	Ask         string          `json:"ask"`
	Attachments []string        `json:"attachments,omitempty"`
	Tags        []string        `json:"tags,omitempty"`
	Expected    []Expected      `json:"expected"`
	AnyCalls    bool            `json:"any_calls,omitempty"` // the calls are not scored
	Never       []Expected      `json:"never,omitempty"`
	Output      json.RawMessage `json:"output,omitempty"` // that is expected
	Status      Status          `json:"status"`
	Counts
	Samples []Sample `json:"samples"`
}

// Result is the score of one agent on one suite.
type Result struct {
	Version int `json:"version"`
	// ID is set by Store.
	ID      string    `json:"id,omitempty"`
	Suite   string    `json:"suite"`
	Agent   string    `json:"agent"`
	Model   string    `json:"model"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Repeat  int       `json:"repeat"`
	// Fingerprint is the same for results of the same cases, definitions, instructions and model.
	Fingerprint string `json:"fingerprint"`
	// Draft marks the score of files that had not been saved. Store finds it only by its ID.
	Draft bool `json:"draft,omitempty"`
	// Stopped says why samples were skipped. It is empty if none was.
	Stopped string `json:"stopped,omitempty"`
	Counts
	Skipped int `json:"skipped"`
	// Score is the mean pass rate of the cases that have a verdict, from 0 to 1.
	// Low and High are its 95% Wilson interval. Repeats do not narrow it, since
	// they are no new cases.
	Score      float64      `json:"score"`
	Low        float64      `json:"low"`
	High       float64      `json:"high"`
	Calls      int          `json:"calls"`
	Usage      werk.Usage   `json:"usage"`
	Tags       []TagScore   `json:"tags,omitempty"`
	Fields     []FieldScore `json:"fields,omitempty"`
	Advice     []Advice     `json:"advice,omitempty"`
	Confusions []Confusion  `json:"confusions,omitempty"`
	Hint       string       `json:"hint,omitempty"`
	Cases      []CaseResult `json:"cases"`
}

// TagScore counts the samples of the cases with one tag.
type TagScore struct {
	Tag string `json:"tag"`
	Counts
}

// Confusion counts how often one tool was called in place of another.
type Confusion struct {
	Expected string `json:"expected"`
	Called   string `json:"called"`
	Count    int    `json:"count"`
}

// summarise derives all totals from the samples.
func (r *Result) summarise() {
	scoredCases, sum := 0, 0.0
	tags, fields := map[string]int{}, fieldTally{}
	for i := range r.Cases {
		c := &r.Cases[i]
		for _, s := range c.Samples {
			c.add(s.Status)
			r.add(s.Status)
			r.Calls += len(s.Calls)
			r.Usage.Add(s.Usage)
			r.countConfusions(s.Faults)
			fields.add(s.Fields)
			for _, tag := range c.Tags {
				if _, ok := tags[tag]; !ok {
					tags[tag] = len(r.Tags)
					r.Tags = append(r.Tags, TagScore{Tag: tag})
				}
				r.Tags[tags[tag]].add(s.Status)
			}
		}
		r.Skipped += r.Repeat - len(c.Samples)
		c.Status = c.status()
		if c.scored() > 0 {
			scoredCases++
			sum += c.share()
		}
	}
	r.Fields = fields.sorted()
	r.Score = sum / float64(max(1, scoredCases))
	r.Low, r.High = wilson(r.Score, scoredCases)
	for _, f := range findingsOf(r.Cases) {
		r.Advice = append(r.Advice, f.Advice)
	}
	slices.SortStableFunc(r.Confusions, func(a, b Confusion) int { return cmp.Compare(b.Count, a.Count) })
}

func (c Counts) status() Status {
	switch {
	case c.Passed > 0 && c.Failed > 0:
		return Mixed
	case c.Passed > 0:
		return Passed
	case c.Failed > 0:
		return Failed
	case c.Errors > 0:
		return Errored
	}
	return Skipped
}

func (r *Result) countConfusions(faults []Fault) {
	for _, f := range faults {
		if f.Class != WrongTool {
			continue
		}
		isSame := func(c Confusion) bool { return c.Expected == f.Tool && c.Called == f.Called }
		at := slices.IndexFunc(r.Confusions, isSame)
		if at < 0 {
			at = len(r.Confusions)
			r.Confusions = append(r.Confusions, Confusion{Expected: f.Tool, Called: f.Called})
		}
		r.Confusions[at].Count++
	}
}

func totalTokens(u werk.Usage) int { return u.TotalInput() + u.OutputTokens }
