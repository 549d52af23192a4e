package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"time"

	"code.dny.dev/ssrf"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/tools/integrations"
)

const (
	// MaxResponseBytes bounds a response after it has been decompressed.
	MaxResponseBytes = 32 << 20
	maxErrorBytes    = 64 << 10
	maxAttempts      = 4 // of a read
	maxRedirects     = 5
)

// sender is the round tripper of one attempt, and sees each of its redirects.
type sender struct {
	*API
	transport   *http.Transport
	credentials integrations.Credentials
}

func (s sender) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if !s.Owns(request.URL) {
		request.Header = http.Header{"Accept": request.Header["Accept"], "User-Agent": request.Header["User-Agent"]}
		return s.foreign.RoundTrip(request)
	}
	maps.Copy(request.Header, s.header)
	s.signer.sign(request, s.credentials)
	return s.transport.RoundTrip(request)
}

func (a *API) followRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || !a.Owns(next.URL) && next.Method != http.MethodGet {
		return http.ErrUseLastResponse
	}
	return nil
}

// attempt sends a request once. With an error in the body it also returns the response.
func (a *API) attempt(ctx context.Context, r *Request, write bool) (*Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	request.Header = http.Header{"Accept": {"application/json, */*;q=0.8"}, "User-Agent": {"werk"}}
	maps.Copy(request.Header, r.Header)
	credentials, err := a.signer.login.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: sender{a, a.pooled, credentials}, CheckRedirect: a.followRedirect}
	if write {
		client = http.Client{Transport: sender{a, a.single, credentials}, CheckRedirect: httpclient.NoRedirects}
		if len(r.Body) > 0 {
			request.Body = io.NopCloser(&guardedBody{r.Body, werk.CallFrom(ctx).MayAct})
		}
	}
	answer, err := client.Do(request)
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return nil, httpclient.Final(errors.New("the server redirects to a private address other than its own"))
	} else if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	defer answer.Body.Close()
	body, err := readBody(answer)
	shortestSecret := 12
	if answer.StatusCode >= http.StatusMultipleChoices {
		shortestSecret = 4
	}
	return &Response{
		Status: answer.StatusCode, Header: answer.Header, Body: a.signer.scrub(body, credentials, shortestSecret),
		refusesLogin: answer.StatusCode == http.StatusUnauthorized && a.Owns(answer.Request.URL),
	}, err
}

// readBody reads all of a success, and the start of any other answer.
func readBody(answer *http.Response) ([]byte, error) {
	limit := int64(MaxResponseBytes + 1)
	if answer.StatusCode >= http.StatusMultipleChoices {
		limit = maxErrorBytes
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, limit))
	if err != nil {
		return nil, err
	}
	if len(body) > MaxResponseBytes {
		err := fmt.Errorf("the response is larger than %d MiB; ask for less", MaxResponseBytes>>20)
		return nil, httpclient.Final(err)
	}
	return body, nil
}

// A guardedBody holds back its last byte, and so leaves the request incomplete, unless the call may still act.
type guardedBody struct {
	rest   []byte
	mayAct func() error
}

func (b *guardedBody) Read(buffer []byte) (int, error) {
	if len(b.rest) == 0 {
		return 0, io.EOF
	}
	if len(b.rest) == 1 {
		if err := b.mayAct(); err != nil {
			return 0, err
		}
	}
	n := copy(buffer, b.rest[:max(len(b.rest)-1, 1)])
	b.rest = b.rest[n:]
	return n, nil
}

// Read sends a request that is safe to repeat, until it succeeds or there is no
// hope. After an unwanted status it also returns the response.
func (a *API) Read(ctx context.Context, r *Request) (*Response, error) {
	renewed := false
	return httpclient.Retry(ctx, maxAttempts, func() (*Response, error) {
		response, err := a.attempt(ctx, r, false)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", r, err)
		case response.Status < http.StatusMultipleChoices:
			return response, nil
		case response.refusesLogin:
			err := a.signer.login.Refused(ctx, response.failure(r))
			if _, lapsed := errors.AsType[*werk.NotConnected](err); lapsed {
				return nil, httpclient.Final(err)
			}
			if err != nil || renewed {
				return response, httpclient.Final(cmp.Or(err, response.failure(r)))
			}
			renewed = true
			return response, httpclient.After(time.Millisecond, response.failure(r))
		case !httpclient.Busy(response.Status) || response.Status == http.StatusNotImplemented:
			return response, httpclient.Final(response.failure(r))
		}
		return response, httpclient.After(httpclient.RetryAfter(response.Header), response.failure(r))
	})
}

// Write sends a request once, and marks its error with what is known of the outcome.
func (a *API) Write(ctx context.Context, r *Request, key string) (*Response, error) {
	// This goroutine is told of the connection before anything is written to it.
	var connected bool
	var stopped error
	gotConn := func(info httptrace.GotConnInfo) {
		stopped = werk.CallFrom(ctx).MayAct()
		connected = stopped == nil
		if stopped != nil {
			info.Conn.Close()
		}
	}
	if r.Header.Get(a.idempotencyHeader) == "" {
		r.Header.Set(a.idempotencyHeader, key)
	}
	response, err := a.attempt(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: gotConn}), r, true)
	switch {
	case response == nil && connected:
		// Only the cause's text is kept, since it may itself be marked as not done.
		return nil, werk.Unknown(fmt.Errorf("%s was sent, but no answer came: %s", r, err.Error()))
	case response == nil:
		return nil, werk.NotDone(fmt.Errorf("%s was not sent: %w", r, cmp.Or(stopped, err)))
	case response.Status < http.StatusMultipleChoices || response.Status == http.StatusSeeOther:
		return response, nil // It is done, even if the rest of the answer was lost.
	case leavesDoubt(response.Status):
		return nil, werk.Unknown(response.failure(r))
	case response.refusesLogin:
		return nil, werk.NotDone(a.refusedWrite(ctx, response.failure(r)))
	}
	return nil, werk.NotDone(response.failure(r))
}

// refusedWrite returns the error for a write whose credentials were not accepted.
// Even with new ones it is not sent again.
func (a *API) refusedWrite(ctx context.Context, refusal error) error {
	if err := a.signer.login.Refused(ctx, refusal); err != nil {
		return err
	}
	if call := werk.CallFrom(ctx); call != nil && call.Account != nil {
		renewed := fmt.Errorf("%w; the user's login has now been renewed, so call again", refusal)
		return reason.With(renewed, "account_refused", "connection", call.Account.Connection)
	}
	return refusal
}

// leavesDoubt reports a status that a server may send after it has acted.
func leavesDoubt(status int) bool {
	return status == http.StatusFound || status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}
