// Package reason gives an error a code and parameters, so that a front end can
// word it for a person, in their language. The error's own words stay as they are.
package reason

import (
	"errors"
	"maps"
	"net/http"
)

// A Reason says why something went wrong. A front end that does not know the
// code falls back to the English text beside it.
type Reason struct {
	Code   string            `json:"code"`
	Params map[string]string `json:"params,omitempty"`
}

// New takes the parameters as names and values in turn. They must hold no secret.
func New(code string, params ...string) *Reason {
	r := &Reason{Code: code}
	for i := 0; i+1 < len(params); i += 2 {
		if r.Params == nil {
			r.Params = map[string]string{}
		}
		r.Params[params[i]] = params[i+1]
	}
	return r
}

type reasoned struct {
	error
	reason *Reason
}

func (e *reasoned) Unwrap() error { return e.error }

// With gives err the reason that [New] makes. A nil error stays nil.
func With(err error, code string, params ...string) error { return Attach(err, New(code, params...)) }

// Attach gives err a reason that exists already. A nil error stays nil.
func Attach(err error, why *Reason) error {
	if err == nil {
		return nil
	}
	return &reasoned{err, why}
}

// OfStep is the reason of a workflow that a step has stopped. It holds the step's own reason, which
// may be nil: its code as "cause", and its parameters. Of nested workflows, the innermost cause is kept.
func OfStep(step string, cause *Reason) *Reason {
	const code = "step_failed"
	r := &Reason{Code: code, Params: map[string]string{}}
	if cause != nil {
		maps.Copy(r.Params, cause.Params)
		if cause.Code != code {
			r.Params["cause"] = cause.Code
		}
	}
	r.Params["step"] = step
	return r
}

// Default is With for an error that has no reason yet.
func Default(err error, code string) error {
	if Of(err) != nil {
		return err
	}
	return With(err, code)
}

// ForStatus gives err the reason that another system's HTTP status stands for.
func ForStatus(err error, status int) error {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Default(err, "access_refused")
	case status == http.StatusNotFound, status == http.StatusGone:
		return Default(err, "not_there")
	case status == http.StatusTooManyRequests:
		return Default(err, "system_busy")
	case status >= http.StatusInternalServerError:
		return Default(err, "system_failed")
	}
	return Default(err, "request_refused")
}

// Of returns the outermost reason in err, or nil.
func Of(err error) *Reason {
	if e, ok := errors.AsType[*reasoned](err); ok {
		return e.reason
	}
	return nil
}
