// Package httpclient holds what all of werk's HTTP clients do alike.
package httpclient

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// WithoutURL drops the address from a client's error, since it may hold a key.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// IsPrivate reports whether a URL is on this machine or a private network, by its name alone.
func IsPrivate(u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	dot := strings.LastIndexByte(host, '.')
	switch host[dot+1:] {
	case "localhost", "local", "internal", "lan":
		return true
	}
	return dot < 0
}

// IsLoopback reports whether a host is this machine, by its name alone.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// NoRedirects is a CheckRedirect that returns the redirect itself.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// A StatusError is an answer other than 200.
type StatusError struct {
	Status int
	Body   string        // its start, fit to be shown
	After  time.Duration // how long it asks us to wait
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

// Busy reports a status that says nothing about the request, so that the same one may succeed later.
func Busy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError
}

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
