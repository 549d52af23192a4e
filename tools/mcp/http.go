package mcp

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/werk/werk/internal/dial"
)

// wire adds an entry's headers to each request, and fills in its exchange.
type wire struct {
	headers map[string]string
	base    *http.Transport
}

func newWire(headers map[string]string) *wire {
	return &wire{headers, &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial.Context, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: idleConnection,
	}}
}

// httpClient follows redirects only within one origin.
func httpClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		first := via[0].URL
		if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > 5 {
			return errors.New("the server redirects elsewhere; put its final address in url")
		}
		return nil
	}}
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	request = request.Clone(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	answer, err := w.base.RoundTrip(request)
	e := exchangeOf(request.Context())
	switch {
	case e == nil:
	case err != nil && connected.Load(), err == nil && answer.StatusCode >= http.StatusInternalServerError:
		e.markDelivered()
	case err == nil && answer.StatusCode < http.StatusMultipleChoices:
		e.markDelivered()
		_, _ = e.Write([]byte("\n\n")) // a resumed stream must not continue an event that was cut off
		answer.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(answer.Body, e), answer.Body}
	}
	return answer, err
}
