package httpclient

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry makes up to so many attempts, until one succeeds or fails with a [Final]
// error. In between it waits for a time that doubles from a quarter of a second,
// or as long as [After] says. It gives up at once if ctx would end first.
func Retry[T any](ctx context.Context, attempts uint, attempt func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 250 * time.Millisecond
	pauses.Multiplier = 2
	pauses.RandomizationFactor = 0.25
	options := []backoff.RetryOption{backoff.WithBackOff(pauses), backoff.WithMaxTries(attempts)}
	if deadline, bounded := ctx.Deadline(); bounded {
		options = append(options, backoff.WithMaxElapsedTime(max(time.Until(deadline), 1)))
	}
	var last error
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		last = err
		return result, err
	}, options...)
	if err != nil {
		return result, unmarked(last)
	}
	return result, nil
}

// unmarked keeps an attempt's own error whole, where the library would drop what was said around a final one.
func unmarked(err error) error {
	switch marked := err.(type) { //nolint:errorlint // Only the outermost mark can be taken off.
	case *backoff.PermanentError:
		return marked.Err
	case delayed:
		return marked.error
	}
	return err
}

// Final marks an error that trying again will not cure.
func Final(err error) error { return backoff.Permanent(err) }

// After marks an error with the time that the server asked us to wait, unless that is zero.
func After(wait time.Duration, err error) error {
	if wait == 0 {
		return err
	}
	return delayed{err, wait}
}

type delayed struct {
	error
	wait time.Duration
}

func (d delayed) Unwrap() []error {
	return []error{d.error, &backoff.RetryAfterError{Duration: d.wait}}
}
