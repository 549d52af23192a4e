package server

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/reason"
)

type inboxInput struct {
	Thread string `query:"thread" doc:"Of your own thread, also those that others must decide"`
	After  string `query:"after" doc:"The ID of the last request of the previous page"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
}

type inboxItem struct {
	werk.Request
	CanDecide   bool            `json:"can_decide"`
	WhyNot      string          `json:"why_not,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty" doc:"For editing an approval's arguments; only with a single request"`
}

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

func (s *Server) inbox(ctx context.Context, in *inboxInput) ([]inboxItem, error) {
	user := Caller(ctx).User()
	filter := werk.RequestFilter{Open: true, Thread: in.Thread, After: in.After, Limit: in.Limit}
	if _, err := s.OwnThread(ctx, in.Thread); err != nil && !user.Operator {
		filter.Owners = []string{user.ID}
		if Caller(ctx).IsAdmin() {
			filter.Owners = append(filter.Owners, accounts.Operator)
		}
		for name, pool := range s.Settings().Pools {
			if pool.Has(user) {
				filter.Pools = append(filter.Pools, name)
			}
		}
	}
	requests, err := s.Store.Requests(ctx, filter)
	if err == nil {
		err = checkPlace(
			len(requests), in.After, func() (werk.Request, error) { return s.Runner.Request(ctx, in.After) },
		)
	}
	items := make([]inboxItem, len(requests))
	for i, request := range requests {
		items[i] = s.item(ctx, request)
	}
	return items, err
}

// decider returns the caller as one who decides a request. An admin stands in
// for the operator, whose scheduled runs would otherwise ask nobody in the web app.
func decider(ctx context.Context, request werk.Request) werk.User {
	user := Caller(ctx).User()
	user.Operator = user.Operator || Caller(ctx).IsAdmin() && request.Owner == accounts.Operator && request.Pool == ""
	return user
}

func (s *Server) item(ctx context.Context, request werk.Request) inboxItem {
	item := inboxItem{Request: request, CanDecide: request.Decision == nil}
	if err := s.Runner.MayDecide(request, decider(ctx, request)); err != nil {
		item.CanDecide, item.WhyNot = false, strings.TrimPrefix(err.Error(), werk.ErrForbidden.Error()+": ")
	}
	return item
}

// visibleRequest finds a request for its owner, and for those who may decide it.
func (s *Server) visibleRequest(ctx context.Context, id string) (werk.Request, error) {
	request, err := s.Runner.Request(ctx, id)
	if err == nil && request.Owner != Caller(ctx).ID && s.Runner.MayDecide(request, decider(ctx, request)) != nil {
		return werk.Request{}, NotFound("request", id)
	}
	return request, err
}

func (s *Server) getRequest(ctx context.Context, in *ByID) (inboxItem, error) {
	request, err := s.visibleRequest(ctx, in.ID)
	if err != nil {
		return inboxItem{}, err
	}
	item := s.item(ctx, request)
	if item.CanDecide && request.Kind == werk.KindApproval {
		item.InputSchema = s.inputSchema(ctx, request)
	}
	return item, nil
}

// inputSchema returns nil if the tool is gone.
func (s *Server) inputSchema(ctx context.Context, request werk.Request) json.RawMessage {
	owner, err := s.Accounts.Current(ctx, werk.User{ID: request.Owner})
	if err != nil || len(request.Path) == 0 {
		return nil
	}
	agent, err := s.Folder.Agent(ctx, request.Path[len(request.Path)-1], owner)
	if err != nil {
		return nil
	}
	at := slices.IndexFunc(
		agent.Tools,
		func(tool werk.Tool) bool { return tool.Name == request.Tool || tool.QualifiedName() == request.Tool },
	)
	if at < 0 {
		return nil
	}
	return agent.Tools[at].InputSchema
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
