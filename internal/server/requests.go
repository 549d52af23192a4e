package server

import (
	"context"
	"encoding/json"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/reason"
)

type previewInput struct {
	ByID
	Body struct {
		Input json.RawMessage `json:"input"`
	}
}

// Answer is a person's decision as a client sends it.
type Answer struct {
	Verdict werk.Verdict    `json:"decision" enum:"approve,deny,answer" doc:"For an unknown outcome, approve says that it happened and deny that it did not"`
	Text    string          `json:"text,omitempty" doc:"The answer, or the reason"`
	Value   json.RawMessage `json:"value,omitempty" doc:"A filled-in form"`
	Input   json.RawMessage `json:"input,omitempty" doc:"Edited arguments"`
	Digest  string          `json:"digest,omitempty" doc:"Of the action that the person saw; the approval fails if that has changed"`
}

type decisionInput struct {
	ByID
	Body Answer
}

type batchAnswer struct {
	Request string `json:"request" pattern:"^[\\w-]{1,200}$"`
	Answer
}

type batchInput struct {
	Body struct {
		Decisions []batchAnswer `json:"decisions" maxItems:"1000"`
	}
}

type batchOutcome struct {
	Request string         `json:"request"`
	Status  int            `json:"status"`
	Code    string         `json:"code,omitempty"`
	Message string         `json:"message,omitempty"`
	Reason  *reason.Reason `json:"reason,omitempty"`
}

// decider returns the caller as one who decides a request. An admin stands in
// for the operator, whose scheduled runs would otherwise ask nobody in the web app.
func decider(ctx context.Context, request werk.Request) werk.User {
	user := Caller(ctx).User()
	user.Operator = user.Operator || Caller(ctx).IsAdmin() && request.Owner == accounts.Operator && request.Pool == ""
	return user
}

// maySee holds for a request's owner, and for those who may decide it.
func (s *Server) maySee(ctx context.Context, request werk.Request) bool {
	return request.Owner == Caller(ctx).ID || s.Runner.MayDecide(request, decider(ctx, request)) == nil
}

func (s *Server) visibleRequest(ctx context.Context, id string) (werk.Request, error) {
	request, err := s.Runner.Request(ctx, id)
	if err == nil && !s.maySee(ctx, request) {
		return werk.Request{}, NotFound("request", id)
	}
	return request, err
}

// preview runs lookups as the run's owner, so it is only for those who can still decide.
func (s *Server) preview(ctx context.Context, in *previewInput) (werk.Request, error) {
	request, err := s.visibleRequest(ctx, in.ID)
	if err == nil {
		err = s.Runner.MayDecide(request, decider(ctx, request))
	}
	if err == nil && request.Decision != nil {
		err = werk.ErrDecided
	}
	if err != nil {
		return werk.Request{}, err
	}
	return s.Runner.PreviewAs(ctx, request.ID, in.Body.Input, decider(ctx, request))
}

func (s *Server) decide(ctx context.Context, id string, answer Answer) (werk.Request, error) {
	request, err := s.visibleRequest(ctx, id)
	if err != nil {
		return werk.Request{}, err
	}
	if string(answer.Input) == "null" {
		answer.Input = nil
	}
	return s.record(ctx, id, werk.Decision{
		Verdict: answer.Verdict,
		By:      decider(ctx, request),
		Text:    answer.Text,
		Value:   answer.Value,
		Input:   answer.Input,
		Digest:  answer.Digest,
	})
}

// record never refuses a plain yes or no for the caller's daily input.
func (s *Server) record(ctx context.Context, id string, decision werk.Decision) (werk.Request, error) {
	if bytes := len(decision.Text) + len(decision.Value) + len(decision.Input); bytes > 0 {
		if err := s.Charge(ctx, bytes); err != nil {
			return werk.Request{}, err
		}
	}
	return s.Runner.Decide(ctx, id, decision)
}

// decisionsAtOnce is how many of a batch share one wait for the disk.
const decisionsAtOnce = 64

// decideBatch wakes the runs last, so that each is advanced once.
func (s *Server) decideBatch(ctx context.Context, in *batchInput) ([]batchOutcome, error) {
	given, places := in.Body.Decisions, map[string][]int{} // of a request that is named twice, the first counts
	for i, answer := range given {
		places[answer.Request] = append(places[answer.Request], i)
	}
	outcomes, decided := make([]batchOutcome, len(given)), make([]werk.Request, len(given))
	var group errgroup.Group
	group.SetLimit(decisionsAtOnce)
	for id, at := range places {
		group.Go(func() error {
			for _, i := range at {
				if request, err := s.decide(ctx, id, given[i].Answer); err != nil {
					problem := s.problem(exchangeOf(ctx).r, err)
					outcomes[i] = batchOutcome{id, problem.Status, problem.Code, problem.Message, problem.Reason}
				} else {
					outcomes[i], decided[i] = batchOutcome{Request: id, Status: http.StatusOK}, request
				}
			}
			return nil
		})
	}
	err, woken := group.Wait(), map[string]bool{"": true}
	for _, request := range decided {
		if !woken[request.Root] {
			woken[request.Root] = true
			s.wake(ctx, request.Root, request.Owner)
		}
	}
	return outcomes, err
}

func (s *Server) decideOne(ctx context.Context, in *decisionInput) (werk.Request, error) {
	request, err := s.decide(ctx, in.ID, in.Body)
	if err == nil {
		s.wake(ctx, request.Root, request.Owner)
	}
	return request, err
}
