package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/records"
)

// hookPatience is how long a sender may take over its body.
const hookPatience = 30 * time.Second

// A receipt answers a webhook. It has no run while the delivery waits.
type receipt struct {
	Run      string `json:"run,omitempty"`
	Delivery string `json:"delivery"`
}

// asSigned is for a route whose requests prove themselves. It looks no session or token up.
func asSigned(handler http.HandlerFunc) registrar {
	return func(s *Server, route Route) { s.mux.HandleFunc(route.prefixed(), handler) }
}

func (s *Server) takeWebhook(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(hookPatience)) // not every writer has deadlines
	d, repeat, err := s.Intake.TakeWebhook(r.Context(), r.PathValue("workflow"), r)
	switch {
	case errors.Is(err, deliveries.ErrSignature):
		s.writeError(w, r, problemf(http.StatusUnauthorized, "unauthorized", "%v", err))
	case errors.Is(err, deliveries.ErrTooLarge):
		s.writeError(w, r, problemf(http.StatusRequestEntityTooLarge, "too_large", "%v", err))
	case errors.Is(err, deliveries.ErrTooFast):
		s.writeError(w, r, problemf(http.StatusTooManyRequests, "rate_limited", "%v", err))
	case err != nil:
		s.writeError(w, r, err)
	case d.State == records.Refused:
		s.writeError(w, r, problemf(http.StatusUnprocessableEntity, "invalid", "%s", d.Cause))
	case repeat:
		writeJSON(w, http.StatusOK, receipt{d.Run, d.ID})
	default:
		writeJSON(w, http.StatusAccepted, receipt{d.Run, d.ID})
	}
}
