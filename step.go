package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A Pause holds back all requests to a model that is rate-limiting, so that
// runs do not each find that out for themselves.
type Pause struct {
	Model string        `json:"model"`
	For   time.Duration `json:"for_ns"`
}

const (
	statusRateLimited = 429
	maxPause          = time.Minute
)

// A stepper asks a run's model for its next reply.
type stepper struct{ *run }

// step ends the run if the last reply was its answer, and otherwise asks the model.
func (s stepper) step(ctx context.Context) error {
	if reply := s.last; reply != nil {
		switch reply.Stop {
		case StopCalls, StopPause, StopMalformed, StopWindow:
		case StopEnd:
			if !reply.Discarded {
				return s.end(End{Status: Completed}, reply.Text())
			}
		case StopMaxTokens:
			if !reply.Discarded {
				return limitf("output", "the answer was cut off at the output limit")
			}
		case StopRefusal:
			return s.end(End{Status: Failed}, strings.TrimSpace("The model declined to answer. "+reply.Detail))
		default:
			return s.end(End{Status: Failed}, fmt.Sprintf("The model stopped with the reason %q.", reply.Stop))
		}
	}
	if err := stepLimit(s.run); err != nil {
		return err
	}
	return s.generate(ctx)
}

// generate makes one model request, with its retries, and records the reply.
func (s stepper) generate(ctx context.Context) error {
	retries := retrying{limit: max(s.tools.limits.Retries, 0)}
	if s.last != nil && s.last.Stop == StopWindow {
		retries.remedy = Shorten
	}
	for {
		failure, err := s.attempt(ctx, retries.remedy)
		if failure == nil {
			return err
		}
		again := retries.allow(failure.Remedy) && ctx.Err() == nil
		wait := cmp.Or(failure.After, backoff(max(retries.count, 1)))
		retry := Event{Type: EventRetry, Text: s.tools.redact.text(failure.Error()), Usage: s.priced(failure.Usage)}
		if failure.Remedy == TryAgain && failure.Status == statusRateLimited {
			retry.Pause = &Pause{Model: s.tools.model.Name, For: min(wait, maxPause)}
			s.session.runner.hub.Pause(retry.Pause.Model, retry.Pause.For)
		}
		if again || retry.Usage != nil {
			if err := s.record(retry); err != nil {
				return err
			}
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !again:
			return s.end(End{Status: Failed}, "The model request failed: "+retry.Text)
		case failure.Remedy == TryAgain:
			if err := sleep(ctx, wait); err != nil {
				return err
			}
		}
	}
}

// retrying counts the failed attempts of one request.
type retrying struct {
	count, limit int
	remedy       Remedy // for the last failure
}

// allow takes note of a failure, and reports whether another attempt is worth making.
func (r *retrying) allow(remedy Remedy) bool {
	triedAlready := remedy == r.remedy
	r.remedy = remedy
	if remedy == Shorten { // this ends when nothing is left to shorten
		return true
	}
	r.count++
	if remedy == GiveUp || triedAlready && remedy != TryAgain {
		return false
	}
	return r.count <= r.limit
}

// backoff doubles from half a second to eight, less up to a quarter.
func backoff(retry int) time.Duration {
	wait := 500 * time.Millisecond << min(retry-1, 4)
	return wait - rand.N(wait/4)
}

// attempt sends the prompt once. It returns the model's failure, or else how recording its reply went.
func (s stepper) attempt(ctx context.Context, remedy Remedy) (*ModelError, error) {
	if err := s.awaitPause(ctx); err != nil {
		return nil, err
	}
	prompt, err := s.prompt(remedy)
	if err != nil {
		return nil, err
	}
	affordable, release, err := budget{s.run}.forReply(ctx, s.conversation.nextInput())
	if err != nil {
		return nil, err
	}
	defer release()
	windowLeft := s.tools.model.Context - s.conversation.tokens()
	prompt.MaxTokens = min(affordable, max(windowLeft, minOutputTokens))
	reply, err := contain(func() (*Reply, error) {
		return s.tools.agent.Model.Generate(ctx, prompt, func(text string) { s.stream(EventDelta, "", text) })
	})
	if err == nil {
		return nil, s.accept(reply, prompt.MaxTokens)
	}
	failure := &ModelError{}
	if reported, ok := errors.AsType[*ModelError](err); ok {
		*failure = *reported
	}
	failure.Err = err
	return failure, nil
}

func (s stepper) awaitPause(ctx context.Context) error {
	for {
		wait := s.session.runner.hub.Paused(s.tools.model.Name)
		if wait == 0 {
			return nil
		}
		// The runs are spread out, or all would come back at once.
		if err := sleep(ctx, wait+rand.N(wait/4+1)); err != nil {
			return err
		}
	}
}

func (s stepper) priced(usage Usage) *Usage {
	if usage == (Usage{}) {
		return nil
	}
	usage.CostUSD = cmp.Or(usage.CostUSD, s.tools.model.Price.Cost(usage))
	return &usage
}
