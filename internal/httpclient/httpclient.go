// Package httpclient holds what all of werk's HTTP clients do alike.
package httpclient

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// WithoutURL drops the address from a client's error, since it may hold a key.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// NoRedirects is a CheckRedirect that returns the redirect itself.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// RetryAfter returns how long a response asks its client to wait, or zero.
func RetryAfter(h http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return max(0, time.Duration(ms*float64(time.Millisecond)))
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return max(0, time.Duration(seconds*float64(time.Second)))
	}
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}
