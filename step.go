package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/werk/werk/internal/live"
	"github.com/werk/werk/internal/reason"
)

// A Pause holds back all requests to a model that is rate-limiting, so that
// runs do not each find that out for themselves.
type Pause struct {
	Model string        `json:"model"`
	For   time.Duration `json:"for_ns"`
}

const (
	maxDroppedFeatures = 5 // in one request
	maxPause           = time.Minute
)

// A stepper asks a run's model for its next reply.
type stepper struct{ *run }

// step ends the run if the last reply was its answer, and otherwise asks the model.
func (s stepper) step(ctx context.Context) error {
	if reply := s.last; reply != nil {
		switch reply.Stop {
		case StopCalls, StopPause, StopMalformed, StopWindow, StopInterrupted:
		case StopEnd:
			if !reply.Discarded && len(reply.Mistakes) == 0 {
				return s.answer(reply.Text())
			}
		case StopMaxTokens:
			if !reply.Discarded {
				return limitf("output", "the answer was cut off at the output limit")
			}
		case StopRefusal:
			return s.declined(reply.Detail)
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
		again, err := s.handleFailure(ctx, failure, &retries)
		if err != nil || !again {
			return err
		}
	}
}

// handleFailure records what follows from a failed attempt, and reports whether to make another.
func (s stepper) handleFailure(ctx context.Context, failure *ModelError, retries *retrying) (again bool, err error) {
	again = retries.allow(failure.Remedy) && ctx.Err() == nil
	text := s.tools.redact.text(failure.Error())
	retry := Event{Type: EventRetry, Text: text, Usage: s.priced(failure.Usage)}
	said := s.interruptedText(ctx)
	switch {
	case said != "":
		return false, cmp.Or(s.keepInterrupted(said, retry.Usage), context.Cause(ctx))
	case ctx.Err() == nil && s.shouldFallBack(failure, retries.count, again):
		return false, s.record(retry, s.fallingBack("unavailable", "is unavailable"))
	case again && failure.Remedy == DropFeature:
		return true, s.goOnWithout(ctx, failure.Feature, text)
	}
	return again, s.afterFailure(ctx, failure, retry, again, retries.count)
}

// interruptedText returns what has been streamed of a reply, if a cancel or a limit is about to end the run.
func (s stepper) interruptedText(ctx context.Context) string {
	cause := context.Cause(ctx)
	if _, isLimit := errors.AsType[*limitError](cause); !isLimit && !errors.Is(cause, errCancelled) {
		return ""
	}
	texts := map[live.Key]live.Text{}
	s.session.feed.Read(texts)
	return strings.TrimSpace(storable(string(texts[live.Key{Run: s.ID}].Bytes)))
}

// keepInterrupted stores the text that the user has seen, so that it stays and the model knows of it.
func (s stepper) keepInterrupted(text string, usage *Usage) error {
	reply := &Reply{
		Blocks: []Block{{Type: BlockText, Text: text}},
		Stop:   StopInterrupted, Model: cmp.Or(s.tools.model.Name, "model"),
	}
	return s.record(Event{Type: EventReply, Reply: reply, Usage: usage, Elapsed: s.elapsed()})
}

// afterFailure records a failed attempt, and then waits for the next or ends the run.
func (s stepper) afterFailure(ctx context.Context, failure *ModelError, retry Event, again bool, failures int) error {
	wait := cmp.Or(failure.After, backoff(max(failures, 1)))
	if failure.Remedy == TryAgain && failure.Status == http.StatusTooManyRequests {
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
		return s.fail("The model request failed: "+retry.Text, failureReason(failure))
	case failure.Remedy == TryAgain:
		return sleep(ctx, wait)
	}
	return nil
}

func failureReason(failure *ModelError) *Reason {
	switch {
	case failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden:
		return reason.New("model_access")
	case isOutage(failure):
		return reason.New("model_unavailable")
	}
	return reason.New("model_failed")
}

// goOnWithout warns of a feature that the model has given up, which may change how tools are loaded.
func (s stepper) goOnWithout(ctx context.Context, feature Feature, why string) error {
	err := s.record(Event{
		Type: EventWarning, Reason: reason.New("feature_refused", "feature", string(feature)),
		Text: fmt.Sprintf("The provider refuses the optional feature %s, so werk goes on without it: %s", feature, why),
	})
	if err != nil {
		return err
	}
	return s.resolve(ctx)
}

// retrying counts the failed attempts of one request.
type retrying struct {
	count, limit    int
	droppedFeatures int
	remedy          Remedy // for the last failure
}

// allow takes note of a failure, and reports whether another attempt is worth making.
func (r *retrying) allow(remedy Remedy) bool {
	triedAlready := remedy == r.remedy
	r.remedy = remedy
	switch remedy {
	case Shorten: // this ends when nothing is left to shorten
		return true
	case DropFeature:
		r.droppedFeatures++
		return r.droppedFeatures <= maxDroppedFeatures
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
	prompt, err := s.prompt(ctx, remedy)
	if err != nil {
		return nil, err
	}
	affordable, release, err := budget(s).forReply(ctx, s.conversation.nextInput())
	if err != nil {
		return nil, err
	}
	defer release()
	windowLeft := s.tools.model.Context - s.conversation.tokens()
	prompt.MaxTokens = min(affordable, max(windowLeft, minOutputTokens))
	reply, failure := s.send(ctx, prompt, func(text string) { s.stream(EventDelta, "", text) })
	if failure != nil {
		return failure, nil
	}
	return nil, s.accept(reply, prompt.MaxTokens)
}

func (s stepper) send(ctx context.Context, prompt *Prompt, onText func(string)) (*Reply, *ModelError) {
	reply, err := contain(func() (*Reply, error) { return s.tools.agent.Model.Generate(ctx, prompt, onText) })
	if err == nil {
		return reply, nil
	}
	failure := &ModelError{}
	if reported, ok := errors.AsType[*ModelError](err); ok {
		*failure = *reported
	}
	failure.Err = err
	return nil, failure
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
