// Package askuser gives an agent ask_user, which puts a question to a person.
// The run waits, and the answer becomes the call's result.
package askuser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/shape"
)

// Config says who can be asked, and for how long. The zero value asks the run's owner.
type Config struct {
	// Timeout is how long the owner has to answer. Zero means three days, and a
	// negative one no deadline. A question to a pool has the pool's timeout.
	Timeout time.Duration
	// Pools names the pools that the model may ask in place of the owner.
	Pools []string
}

// user is the value of "to" for the run's owner.
const user = "user"

type input struct {
	Question   string   `json:"question"`
	Choices    []string `json:"choices"`
	AllowOther bool     `json:"allow_other"`
	Fields     []field  `json:"fields"`
	To         string   `json:"to"`
}

// value is a call's structured result.
type value struct {
	Status string `json:"status"`           // answered, declined or timed_out
	Answer any    `json:"answer,omitempty"` // text, or a form's object
	By     string `json:"by,omitempty"`
}

// Tool returns ask_user.
func Tool(config Config) werk.Tool {
	return werk.Tool{
		OutputSchema: shape.Object([]string{"status", "answer"}, nil),
		Definition:   config.definition(), Effect: werk.Read, Family: "ask_user",
		Public: len(config.Pools) == 0, Trusted: true, // the owner's answer is like a message
		Run: werk.Typed(func(ctx context.Context, in input) (werk.Result, error) {
			if asked := werk.CallFrom(ctx).Answers(); len(asked) > 0 {
				return report(asked[0])
			}
			question, err := config.question(in)
			if err != nil {
				return werk.Result{}, werk.Refuse(fmt.Errorf("nobody was asked: %w", err))
			}
			return werk.Result{}, werk.Ask(question)
		}),
	}
}

func (c Config) definition() werk.Definition {
	const choices = `"type":"array","items":{"type":"string","minLength":1,"maxLength":300},"maxItems":50,"uniqueItems":true`
	to := ""
	if len(c.Pools) > 0 {
		names, _ := json.Marshal(slices.Compact(slices.Sorted(slices.Values(append([]string{user}, c.Pools...)))))
		to = `,"to":{"type":"string","enum":` + string(names) + `,"description":"Who answers: the user, unless the matter is for one of these groups."}`
	}
	return werk.Definition{
		Name: "ask_user",
		Description: "Asks a person one question, waits, and returns the answer. " +
			"Use it when you cannot go on without a fact or a choice that no tool can give you, " +
			"such as which of several matches is meant. " +
			"Do not use it to ask for permission, since actions are approved separately, " +
			"or to give your final answer. " +
			"It does not return an answer if the person declines or the time runs out.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{` +
			`"question":{"type":"string","minLength":1,"maxLength":2000,"description":"The question, clear on its own and in the user's language."},` +
			`"choices":{` + choices + `,"description":"The possible answers, if they are known. The person picks one."},` +
			`"allow_other":{"type":"boolean","description":"Whether an answer outside the choices is accepted."},` +
			`"fields":{"type":"array","maxItems":12,"description":"A form, for several values at once. Not together with choices.","items":{"type":"object","properties":{` +
			`"name":{"type":"string","pattern":"^[A-Za-z][A-Za-z0-9_]{0,63}$","description":"The value's key in the answer, such as due_date."},` +
			`"label":{"type":"string","maxLength":300,"description":"What the person reads beside the field."},` +
			`"type":{"type":"string","enum":["text","number","integer","boolean","date","email"],"description":"The kind of value."},` +
			`"choices":{` + choices + `,"description":"The only values of a text field."},` +
			`"optional":{"type":"boolean","description":"Whether it may be left empty."}},` +
			`"required":["name","type"],"additionalProperties":false}}` + to +
			`},"required":["question"],"additionalProperties":false}`),
	}
}

func (c Config) question(in input) (question werk.Question, err error) {
	question = werk.Question{Text: strings.TrimSpace(in.Question), Other: in.AllowOther && len(in.Choices) > 0}
	if in.To != "" && in.To != user {
		question.Pool = in.To
	} else {
		question.Timeout = max(cmp.Or(c.Timeout, 72*time.Hour), 0)
	}
	switch {
	case question.Text == "":
		err = errors.New("the question is empty")
	case len(in.Choices) > 0 && len(in.Fields) > 0:
		err = errors.New("give either choices or fields; a field can have choices of its own")
	case len(in.Fields) > 0:
		question.Form, err = form(in.Fields)
	default:
		question.Choices, err = trimmed(in.Choices)
		question.Other = question.Other || len(in.Choices) == 1 // or it would be no question
	}
	return question, err
}

// trimmed makes sure that a person can tell the choices apart.
func trimmed(choices []string) (distinct []string, _ error) {
	for _, choice := range choices {
		choice = strings.TrimSpace(choice)
		if choice == "" || slices.Contains(distinct, choice) {
			return nil, fmt.Errorf("the choice %q is empty or given twice", choice)
		}
		distinct = append(distinct, choice)
	}
	return distinct, nil
}

func report(asked werk.Request) (result werk.Result, err error) {
	const carryOn = " Do not guess the answer and do not ask again: " +
		"do what is possible without it, and say what is missing."
	decision, who := asked.Decision, "The user"
	v := value{Status: "answered", By: cmp.Or(decision.By.Email, decision.By.ID)}
	if asked.Pool != "" {
		who = fmt.Sprintf("%s, for %s,", v.By, asked.Pool)
	}
	switch {
	case decision.TimedOut:
		//nolint:staticcheck // sentences for the model
		v.Status, err = "timed_out", errors.New("Nobody answered in time."+carryOn)
	case decision.Verdict != werk.Answer:
		v.Status, err = "declined", errors.New(who+" declined to answer."+carryOn)
		if decision.Text != "" {
			result.Text = "They wrote: " + decision.Text
		}
	case decision.Value != nil:
		v.Answer, result.Text = decision.Value, who+" answered: "+string(decision.Value)
	default:
		v.Answer, result.Text = decision.Text, who+" answered: "+decision.Text
	}
	result.Value, _ = json.Marshal(v) // of text and checked JSON
	return result, err
}
