package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/personal"
)

// A Problem is an error as a client gets it.
type Problem struct {
	Status  int            `json:"status"`
	Code    string         `json:"code" doc:"A word for programs and translations, such as not_found"`
	Message string         `json:"message"`
	Details []string       `json:"details,omitempty"`
	Reason  *reason.Reason `json:"reason,omitempty" doc:"Narrows the code down, for a front end that words the error itself"`
}

func (p *Problem) Error() string { return p.Message }

// GetStatus implements [huma.StatusError].
func (p *Problem) GetStatus() int { return p.Status }

// GetHeaders implements [huma.HeadersError].
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"10"}}
	}
	return nil
}

func problemf(status int, code, format string, args ...any) *Problem {
	return &Problem{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) because(code string, params ...string) *Problem {
	p.Reason = reason.New(code, params...)
	return p
}

// NotFound is the error for what does not exist, or is not the caller's to see.
func NotFound(kind, id string) error { return fmt.Errorf("%s %s: %w", kind, id, werk.ErrNotFound) }

// knownErrors are those whose words a client may read.
var knownErrors = []struct {
	err    error
	status int
	code   string
}{
	{accounts.ErrUnauthorized, http.StatusUnauthorized, "unauthorized"},
	{accounts.ErrWrongPassword, http.StatusUnauthorized, "wrong_password"},
	{accounts.ErrLinkExpired, http.StatusUnauthorized, "link_expired"},
	{accounts.ErrAttempts, http.StatusTooManyRequests, "rate_limited"},
	{accounts.ErrConflict, http.StatusConflict, "conflict"},
	{yamledit.ErrConflict, http.StatusConflict, "conflict"},
	{yamledit.ErrLayout, http.StatusUnprocessableEntity, "config"},
	{dispatch.ErrFull, http.StatusTooManyRequests, "rate_limited"},
	{personal.ErrUnreachable, http.StatusServiceUnavailable, "unavailable"},
	{werk.ErrNotFound, http.StatusNotFound, "not_found"},
	{werk.ErrForbidden, http.StatusForbidden, "forbidden"},
	{werk.ErrInvalid, http.StatusUnprocessableEntity, "invalid"},
	{werk.ErrBusy, http.StatusConflict, "busy"},
	{werk.ErrLeased, http.StatusConflict, "busy"},
	{werk.ErrDecided, http.StatusConflict, "decided"},
	{werk.ErrConfig, http.StatusServiceUnavailable, "config"},
}

// problem logs an error of an unknown kind, and keeps its words from the client.
func (s *Server) problem(r *http.Request, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		problem := problemf(http.StatusUnprocessableEntity, "config", "%s", s.Folder.Redact(refusal.Message))
		problem.Details, problem.Reason = refusal.Details, refusal.Reason
		return problem
	}
	if errors.Is(err, dispatch.ErrFull) {
		err = reason.With(err, "queue_full")
	}
	words := s.Folder.Redact(err.Error())
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return &Problem{Status: known.status, Code: known.code, Message: words, Reason: reason.Of(err)}
		}
	}
	if r.Context().Err() == nil {
		s.Log.Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", words)
	}
	if errors.Is(err, werk.ErrUnavailable) {
		return problemf(http.StatusServiceUnavailable, "unavailable", "the database does not answer; try again shortly")
	}
	return problemf(http.StatusInternalServerError, "internal", "something went wrong; the server's log has the cause")
}

func (s *Server) failure(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return s.problem(exchangeOf(ctx).r, err)
}

// writeError answers a request as a route does whose handler returns err.
func (s *Server) writeError(w http.ResponseWriter, r *http.Request, err error) {
	problem := s.problem(r, err)
	for name, values := range problem.GetHeaders() {
		w.Header()[name] = values
	}
	writeJSON(w, problem.Status, problem)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client is gone
}

// restateError gives huma's own refusals the shape of a Problem. It leaves out
// the values, which can be large or a password. Replacing huma.NewError would do
// the same, but also to any other API in a program that embeds werk.
func restateError(call huma.Context, _ string, body any) (any, error) {
	refusal, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	const maxDetails = 20
	problem := &Problem{Status: refusal.Status, Code: "invalid", Message: refusal.Detail}
	if refusal.Status == http.StatusRequestEntityTooLarge {
		problem.Code = "too_large"
	}
	for _, detail := range refusal.Errors[:min(len(refusal.Errors), maxDetails)] {
		problem.Details = append(
			problem.Details, strings.TrimPrefix(fmt.Sprintf("%.200s: %.200s", detail.Location, detail.Message), ": "),
		)
	}
	if len(problem.Details) > 0 {
		problem.Message = strings.Join(problem.Details, "; ")
		problem.Reason = validationReason(refusal.Errors[0])
	}
	call.SetHeader("Content-Type", "application/json")
	return problem, nil
}
