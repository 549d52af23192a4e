package askuser_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/askuser"
	"github.com/werk/werk/werktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// asking is a run whose model has called ask_user. Each move takes a new Runner, as after a restart.
type asking struct {
	werk.Summary
	t      *testing.T
	model  *werktest.Model
	config werk.Config
}

var (
	anna = werk.User{ID: "anna"}
	bert = werk.User{ID: "bert", Teams: []string{"accounting"}}
)

func ask(t *testing.T, config askuser.Config, input string) *asking {
	a := &asking{t: t, model: werktest.Script(werktest.Call("ask_user", input), werktest.Say("Thanks."))}
	a.config = werk.Config{
		Journal: werk.NewMemoryJournal(), Agents: werk.Agents(&werk.Agent{Model: a.model, Tools: []werk.Tool{askuser.Tool(config)}}),
		Pool: func(string) (werk.Pool, bool) { return werk.Pool{Teams: bert.Teams, Timeout: time.Hour}, true },
	}
	a.Summary = must(werk.NewRunner(a.config).Start(t.Context(), werk.Task{Message: "Go.", User: anna}))
	a.advance()
	return a
}

func (a *asking) advance() { a.Summary = must(werk.NewRunner(a.config).Advance(a.t.Context(), a.ID)) }

func (a *asking) decide(decision werk.Decision) error {
	_, err := werk.NewRunner(a.config).Decide(a.t.Context(), a.Pending[0].ID, decision)
	a.advance()
	return err
}

func answer(text string) werk.Decision {
	return werk.Decision{Verdict: werk.Answer, By: anna, Text: text}
}

// want checks what the model was told, and the call's value.
func (a *asking) want(text, value string) {
	a.t.Helper()
	if a.Status != werk.Completed || !strings.Contains(a.model.Results()[0].Text, text) {
		a.t.Fatalf("%s with %+v, want %q", a.Status, a.model.Results(), text)
	}
	for _, e := range must(a.config.Journal.Events(a.t.Context(), a.Thread, 0)) {
		if e.Outcome != nil && string(e.Outcome.Value) != value {
			a.t.Errorf("the value is %s, want %s", e.Outcome.Value, value)
		}
	}
}

func TestDefinition(t *testing.T) {
	lint.Test(t, askuser.Tool(askuser.Config{}))
	lint.Test(t, askuser.Tool(askuser.Config{Pools: []string{"accounting"}}))
}

func TestAnswers(t *testing.T) {
	const meyers = `{"question":"Which Meyer?","choices":["Meyer GmbH"," Meyer Bau "]`
	for _, test := range []struct{ input, refused, given, want string }{
		{`{"question":"Which invoice?"}`, " ", "R-142", "R-142"},
		{meyers + `}`, "Schulz", "meyer bau", "Meyer Bau"},
		{meyers + `}`, "3", "1", "Meyer GmbH"},
		{meyers + `,"allow_other":true}`, "", "both", "both"},
		{`{"question":"Meyer GmbH?","choices":["Yes"]}`, "", "No", "No"},
	} {
		a := ask(t, askuser.Config{}, test.input)
		if err := a.decide(answer(test.refused)); !errors.Is(err, werk.ErrInvalid) || a.Status != werk.Waiting {
			t.Fatalf("%s: %q gave %v and %s", test.input, test.refused, err, a.Status)
		}
		must(0, a.decide(answer(test.given)))
		a.want("The user answered: "+test.want, `{"status":"answered","answer":"`+test.want+`","by":"anna"}`)
	}
}

func TestForm(t *testing.T) {
	a := ask(t, askuser.Config{}, `{"question":"The details?","fields":[{"name":"when","label":"Due date","type":"date"},{"name":"account","type":"integer"},
		{"name":"tone","type":"text","choices":["kind","firm"]},{"name":"copy","type":"email","optional":true}]}`)
	if form := string(a.Pending[0].Question.Form); strings.Index(form, `"Due date"`) > strings.Index(form, `"account"`) {
		t.Errorf("the fields are out of order: %s", form)
	}
	err := a.decide(answer(`{"when":"morgen","tone":"rude","copy":"me","extra":1}`))
	for _, mistake := range []string{"/when", "account", "/tone", "/copy", "extra"} {
		if !errors.Is(err, werk.ErrInvalid) || !strings.Contains(err.Error(), mistake) {
			t.Errorf("%v does not name %s", err, mistake)
		}
	}
	const filled = `{"when":"2027-01-31","account":9007199254740993,"tone":"kind"}`
	must(0, a.decide(werk.Decision{Verdict: werk.Answer, By: anna, Value: []byte(filled)}))
	a.want(filled, `{"status":"answered","answer":`+filled+`,"by":"anna"}`)
}

func TestABadQuestionReachesNobody(t *testing.T) {
	for input, want := range map[string]string{
		`{"question":" "}`:                                                                     "the question is empty",
		`{"question":"?","choices":["a","a "]}`:                                                "given twice",
		`{"question":"?","to":"accounting"}`:                                                   "to",
		`{"question":"?","choices":["a"],"fields":[{"name":"n","type":"text"}]}`:               "either choices or fields",
		`{"question":"?","fields":[{"name":"n","type":"text"},{"name":"n","type":"boolean"}]}`: "two fields are named n",
		`{"question":"?","fields":[{"name":"n","type":"date","choices":["today"]}]}`:           "choices need the type text",
	} {
		ask(t, askuser.Config{}, input).want(want, "")
	}
}

func TestDeclining(t *testing.T) {
	a := ask(t, askuser.Config{}, `{"question":"Which?"}`)
	must(0, a.decide(werk.Decision{Verdict: werk.Deny, By: anna, Text: "Leave it."}))
	a.want("They wrote: Leave it.", `{"status":"declined","by":"anna"}`)
}

func TestAPool(t *testing.T) {
	a := ask(t, askuser.Config{Pools: []string{"accounting"}}, `{"question":"Was it paid?","to":"accounting"}`)
	if err := a.decide(answer("Yes")); !errors.Is(err, werk.ErrForbidden) {
		t.Errorf("someone outside the pool got %v", err)
	}
	must(0, a.decide(werk.Decision{Verdict: werk.Answer, By: bert, Text: "On Monday"}))
	a.want("bert, for accounting, answered: On Monday", `{"status":"answered","answer":"On Monday","by":"bert"}`)
}

func TestTimeouts(t *testing.T) {
	for _, test := range []struct {
		config askuser.Config
		to     string
		after  time.Duration
	}{
		{askuser.Config{}, "", 72 * time.Hour},
		{askuser.Config{Timeout: time.Minute, Pools: []string{"accounting"}}, `,"to":"user"`, time.Minute},
		{askuser.Config{Timeout: time.Minute, Pools: []string{"accounting"}}, `,"to":"accounting"`, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			a := ask(t, test.config, `{"question":"Which?"`+test.to+`}`)
			time.Sleep(test.after - time.Second)
			if a.advance(); a.Status != werk.Waiting {
				t.Fatalf("%s before the deadline", a.Status)
			}
			time.Sleep(time.Second)
			a.advance()
			a.want("Nobody answered in time", `{"status":"timed_out"}`)
		})
	}
	if a := ask(t, askuser.Config{Timeout: -1}, `{"question":"Which?"}`); !a.Pending[0].Deadline.IsZero() {
		t.Error("a negative timeout set a deadline")
	}
}
