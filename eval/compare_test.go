package eval_test

import (
	"encoding/xml"
	"errors"
	"io/fs"
	"math"
	"strings"
	"testing"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

func TestCompareIsMcNemarsExactTest(t *testing.T) {
	for _, c := range []struct {
		fixed, broken int
		p             float64
		verdict       string
	}{
		{0, 0, 1, "No case changed"},
		{3, 3, 1, "As many"},
		{5, 0, 0.0625, "gain could be chance"},
		{6, 0, 0.03125, "gain is unlikely"},
		{13, 1, 30.0 / 16384, "gain is unlikely"},
		{2, 10, 158.0 / 4096, "loss is unlikely"},
	} {
		before := scoring(t, 20, func(i int) bool { return i >= c.fixed })
		after := scoring(t, 21, func(i int) bool { return i < c.fixed || i >= c.fixed+c.broken })
		got, err := eval.Compare(before, after)
		if err != nil || got.Fixed != c.fixed || got.Broken != c.broken || got.Unpaired != 1 || math.Abs(got.P-c.p) > 1e-12 || got.After.Calls != 20 {
			t.Fatalf("want %+v, got %v, %v", c, got, err)
		}
		wantText(t, got.String(), c.verdict)
	}
}

func withRates(repeat int, passed ...int) *eval.Result {
	r := &eval.Result{Repeat: repeat}
	for i, n := range passed {
		r.Cases = append(r.Cases, eval.CaseResult{Name: string(rune('a' + i)), Counts: eval.Counts{Passed: n, Failed: repeat - n}})
	}
	return r
}

func TestCompareWithRepeatsCountsCasesNotSamples(t *testing.T) {
	// Of the 16 ways to sign 5, 3, 2 and 1, four sum to at least 9 either way.
	if c, _ := eval.Compare(withRates(5, 0, 1, 3, 5), withRates(5, 5, 4, 5, 4)); c.P != 0.25 {
		t.Errorf("p = %v", c.P)
	}
	if c, _ := eval.Compare(withRates(50, 0), withRates(50, 50)); c.P != 1 {
		t.Errorf("one case proves nothing, yet p = %v", c.P)
	}
	_, err := eval.Compare(withRates(1, 1), withRates(1))
	wantError(t, err, "in common")
}

func TestReportsKeepTextInert(t *testing.T) {
	const hostile = `<script>alert("x")</script>`
	suite := numbered(2)
	suite.Cases[0].Ask = hostile
	before := run(t, agentOf(werktest.Script(werktest.Say(hostile))), suite, eval.Options{})
	after := run(t, agentOf(calling(`project {"id":"MEG-1"}`)), suite, eval.Options{})

	var both, one, junit strings.Builder
	if err := errors.Join(eval.WriteComparisonHTML(&both, before, after), eval.WriteHTML(&one, before), eval.WriteJUnit(&junit, before)); err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{both.String(), one.String()} {
		wantText(t, page, "&lt;script&gt;", "missing call", "the description of project")
		for _, bad := range []string{"<script", "ZgotmplZ", "http://", "https://"} {
			if strings.Contains(page, bad) {
				t.Errorf("the page has %s", bad)
			}
		}
	}
	var parsed struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(junit.String()), &parsed); err != nil || len(parsed.Cases) != 2 || parsed.Cases[0].Name != hostile || parsed.Cases[0].Failure == "" {
		t.Errorf("%v in %s", err, &junit)
	}
}

func TestStore(t *testing.T) {
	store := eval.Store{Dir: t.TempDir()}
	first, second := scoring(t, 2, func(int) bool { return false }), scoring(t, 2, func(int) bool { return true })
	second.Started = first.Started
	if err := errors.Join(store.Save(first), store.Save(second)); err != nil || first.ID == second.ID {
		t.Fatal(err, first.ID)
	}
	for name, want := range map[string]*eval.Result{first.ID: first, "staff": second} {
		if got, err := store.Load(name); err != nil || got.String() != want.String() {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	if _, err := store.Load("../other"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	_, err := eval.ReadResult(write(t, "r.json", `{"version":99}`))
	wantError(t, err, "newer werk")
	_, err = eval.ReadResult(write(t, "r.json", `[]`))
	wantError(t, err, "not a result")
}
