package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/records"
)

// A case holds what was said in a chat, and only an admin may change files. So an admin can make a case from a
// run that they may read anyway. Any other run must first be offered by its owner.

type caseDraftInput struct {
	Run     string `query:"run"`
	Request string `query:"request" doc:"An approval that was edited or denied, in place of a run"`
}

type offerInput struct {
	Body struct {
		Run     string `json:"run,omitempty"`
		Request string `json:"request,omitempty" doc:"An approval that was edited or denied, in place of a run"`
		Seq     int64  `json:"seq,omitempty" doc:"From the draft, so that nothing later is offered"`
	}
}

type evalCaseInput struct {
	ChangeParams
	Body struct {
		Run     string `json:"run,omitempty" doc:"Your own, or one that a trigger or schedule started"`
		Request string `json:"request,omitempty" doc:"An approval of such a run that was edited or denied"`
		Offer   string `json:"offer,omitempty"`
		Suite   string `json:"suite,omitempty" doc:"New or existing; by default the one named after the agent"`

		Contains []string `json:"contains,omitempty" doc:"Texts that a right answer has"`
	}
}

// caseDraft is all that a case would put into the project's files.
type caseDraft struct {
	eval.Subject
	Text  string        `json:"text"`
	Files []requestFile `json:"files"`
	Seq   int64         `json:"seq"`
	Offer string        `json:"offer,omitempty" doc:"Its ID, if the case has been offered"`

	Tool        string `json:"tool,omitempty" doc:"That of the last call which it expects"`
	NeedsAnswer bool   `json:"needs_answer,omitempty" doc:"Any free query passes it, so it should be given contains"`
}

type addedCase struct {
	change.Outcome
	File string `json:"file"`
	Text string `json:"text"`
}

// An OfferFile names one of an offer's files.
type OfferFile struct {
	ID string `path:"id"`
	N  int    `path:"n" doc:"The file's index, from 0"`
}

func exactlyOne(names string, values ...string) error {
	given := 0
	for _, value := range values {
		given += min(len(value), 1)
	}
	if given != 1 {
		return fmt.Errorf("%w case: name exactly one of %s", werk.ErrInvalid, names)
	}
	return nil
}

// readableDraft makes a case of what the caller may read.
func (s *Server) readableDraft(ctx context.Context, source ops.CaseSource) (*ops.CaseDraft, error) {
	return s.Evals.DraftCase(ctx, source, func(root werk.Run) bool { return mayRead(ctx, root) })
}

func (s *Server) getCaseDraft(ctx context.Context, in *caseDraftInput) (caseDraft, error) {
	if err := exactlyOne("run and request", in.Run, in.Request); err != nil {
		return caseDraft{}, err
	}
	d, err := s.readableDraft(ctx, ops.CaseSource{Run: in.Run, Request: in.Request})
	if err != nil {
		return caseDraft{}, err
	}
	shown := showDraft(d, func(n int) string { return Prefix + "/files/" + d.Files[n].ID })
	offer, err := s.Offer(ctx, records.OfferID(d.Origin.Run, d.Origin.Request))
	if errors.Is(err, werk.ErrNotFound) {
		return shown, nil
	}
	shown.Offer = offer.ID
	return shown, err
}

func showDraft(d *ops.CaseDraft, address func(n int) string) caseDraft {
	shown := caseDraft{Subject: d.Subject, Text: d.YAML(), Files: []requestFile{}, Seq: d.Origin.Seq}
	shown.NeedsAnswer = d.NeedsAnswer
	if len(d.Calls) > 0 {
		shown.Tool = d.Calls[len(d.Calls)-1].Tool
	}
	for n, file := range d.Files {
		shown.Files = append(shown.Files, requestFile{Name: file.Name, URL: address(n)})
	}
	return shown
}

func (s *Server) offerCase(ctx context.Context, in *offerInput) (records.Offer, error) {
	if err := exactlyOne("run and request", in.Body.Run, in.Body.Request); err != nil {
		return records.Offer{}, err
	}
	isOwn := func(root werk.Run) bool { return root.Owner == Caller(ctx).ID }
	d, err := s.Evals.DraftCase(ctx, ops.CaseSource(in.Body), isOwn)
	if err != nil {
		return records.Offer{}, err
	}
	return s.AddOffer(ctx, records.Offer{
		Owner: d.Root.Owner, Thread: d.Root.Thread, Agent: d.Agent,
		Run: d.Origin.Run, Request: d.Origin.Request, Seq: d.Origin.Seq,
	})
}

func (s *Server) listOffers(ctx context.Context, _ *None) ([]records.Offer, error) {
	return s.Offers(ctx, scope(ctx))
}

// visibleOffer returns an offer to its owner and to admins.
func (s *Server) visibleOffer(ctx context.Context, id string) (records.Offer, error) {
	offer, err := s.Offer(ctx, id)
	if err == nil && offer.Owner != Caller(ctx).ID && !Caller(ctx).IsAdmin() {
		return records.Offer{}, fmt.Errorf("offer %s: %w", id, werk.ErrNotFound)
	}
	return offer, err
}

func (s *Server) offeredDraft(ctx context.Context, id string) (*ops.CaseDraft, error) {
	offer, err := s.visibleOffer(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.Evals.DraftOffered(ctx, offer)
}

func (s *Server) getOffer(ctx context.Context, in *ByID) (caseDraft, error) {
	d, err := s.offeredDraft(ctx, in.ID)
	if err != nil {
		return caseDraft{}, err
	}
	shown := showDraft(d, func(n int) string { return fmt.Sprintf("%s/evals/offers/%s/files/%d", Prefix, in.ID, n) })
	shown.Offer = in.ID
	return shown, nil
}

func (s *Server) downloadOfferFile(ctx context.Context, in *OfferFile) (http.HandlerFunc, error) {
	d, err := s.offeredDraft(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if in.N < 0 || in.N >= len(d.Files) {
		return nil, NotFound("file", strconv.Itoa(in.N))
	}
	file, err := s.Store.File(ctx, d.Files[in.N].ID)
	return serveFile(file.Name, file.Data), err
}

func (s *Server) deleteOffer(ctx context.Context, in *ByID) (None, error) {
	if _, err := s.visibleOffer(ctx, in.ID); err != nil {
		return None{}, err
	}
	return None{}, s.DeleteOffer(ctx, in.ID)
}

func (s *Server) addCase(ctx context.Context, in *evalCaseInput) (addedCase, error) {
	var d *ops.CaseDraft
	err := exactlyOne("run, request and offer", in.Body.Run, in.Body.Request, in.Body.Offer)
	if err == nil && in.Body.Offer != "" {
		d, err = s.offeredDraft(ctx, in.Body.Offer)
	} else if err == nil {
		d, err = s.readableDraft(ctx, ops.CaseSource{Run: in.Body.Run, Request: in.Body.Request})
	}
	if err != nil {
		return addedCase{}, err
	}
	d.Answer.Contains = in.Body.Contains
	request, file, err := s.Evals.CaseChange(ctx, d, in.Body.Suite)
	added := addedCase{File: file, Text: d.YAML()}
	if err == nil {
		added.Outcome, err = s.applyChange(ctx, in.ChangeParams, request)
	}
	if err == nil && added.Saved {
		err = s.DeleteOffer(ctx, records.OfferID(d.Origin.Run, d.Origin.Request))
	}
	return added, s.rejected(err)
}
