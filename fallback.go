package werk

import (
	"fmt"
	"net/http"
	"time"

	"github.com/werk/werk/internal/reason"
)

const (
	maxFallbacks = 4 // in a row
	// A fallback has no cache yet, so a short outage is cheaper to wait out.
	retriesBeforeFallback = 2
	waitBeforeFallback    = 10 * time.Second
)

// addFallbacks gives a toolset one like it for each model that may take over.
func (s *toolset) addFallbacks() error {
	last := s
	for range maxFallbacks {
		if last.model.Fallback == nil {
			return nil
		}
		agent := *s.agent
		agent.Model = last.model.Fallback
		next, err := newToolsetForModel(&agent, true)
		if err != nil {
			return err
		}
		next.first, last.fallback = s, next
		last = next
	}
	if last.model.Fallback != nil {
		return fmt.Errorf("%w: agent %s: it has more than %d fallbacks", ErrConfig, s.agent.name(), maxFallbacks)
	}
	return nil
}

// afterFallbacks returns the toolset of a run that has changed its model so many times.
func (s *toolset) afterFallbacks(count int) *toolset {
	for ; count > 0 && s.fallback != nil; count-- {
		s = s.fallback
	}
	return s
}

// isOutage reports a failure that lies with the provider and not with the
// request. A wrong key or setting is none: a fallback would only hide it.
func isOutage(failure *ModelError) bool {
	if failure.Remedy == GiveUp {
		spent := failure.Status == http.StatusTooManyRequests || failure.Status == http.StatusPaymentRequired
		return spent || failure.Unreachable || failure.Status >= http.StatusInternalServerError
	}
	return failure.Remedy == TryAgain
}

// shouldFallBack reports whether another model is a better hope than another attempt.
func (s stepper) shouldFallBack(failure *ModelError, failures int, mayRetry bool) bool {
	if s.tools.fallback == nil || !isOutage(failure) {
		return false
	}
	return !mayRetry || failures > retriesBeforeFallback || failure.After > waitBeforeFallback
}

// fallingBack returns the event that hands the rest of the run to the next model.
// The cause is "unavailable" or "declined".
func (s stepper) fallingBack(cause, why string) Event {
	from, to := s.tools.model.Name, s.tools.fallback.model.Name
	return Event{
		Type:   EventFallback,
		Text:   fmt.Sprintf("%s takes over, since %s %s.", to, from, why),
		Reason: reason.New("fallback", "from", from, "to", to, "cause", cause),
	}
}
