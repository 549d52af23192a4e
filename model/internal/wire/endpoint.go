package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/exchange"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/model"
)

// sharedClient keeps a connection for each of many concurrent runs. It follows
// no redirect, which would take the key and the conversation elsewhere.
var sharedClient = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         dial,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
			TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 1024,
			DisableCompression:  true,
			ReadBufferSize:      2048, // what the reader of events takes at once
			WriteBufferSize:     1024, // for the headers; a body goes past it
		},
		CheckRedirect: httpclient.NoRedirects,
	}
})

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return gatheringConn{conn}, nil
}

// An Endpoint is a URL that answers prompts.
type Endpoint struct {
	URL    *url.URL
	Header http.Header
	// Authorize, if set, adds credentials that change from request to request.
	Authorize func(*http.Request, Body) error

	client *http.Client
	idle   time.Duration
}

// NewEndpoint returns the endpoint at an escaped path below base, with the
// configuration's key as its bearer token.
func NewEndpoint(base, path string, config model.Config) (*Endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the base URL must be a URL that starts with http:// or https://")
	}
	price := cmp.Or(config.Price, &werk.Price{})
	lowestPrice := min(price.Input, price.Output, price.CacheRead, price.CacheWrite)
	if lowestPrice < 0 || min(config.Context, config.MaxOutput) < 0 || config.IdleTimeout < 0 {
		return nil, errors.New("a price, limit or timeout is negative")
	}
	if u.Path == "" {
		u.Path = "/"
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"werk"}}
	if key := strings.TrimSpace(config.APIKey); key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	for name, value := range config.Headers {
		header.Set(name, value)
	}
	return &Endpoint{
		URL: u.JoinPath(path), Header: header,
		client: cmp.Or(config.Client, sharedClient()), idle: cmp.Or(config.IdleTimeout, 5*time.Minute),
	}, nil
}

// WithHeader returns a copy of the endpoint that adds values to a header's list.
func (e *Endpoint) WithHeader(name string, values ...string) *Endpoint {
	extended := *e
	extended.Header = e.Header.Clone()
	extended.Header.Set(name, strings.Join(slices.Concat(e.Header.Values(name), values), ","))
	return &extended
}

// A BodyReader reads a successful response.
type BodyReader func(contentType string, r io.Reader) error

// Post makes one attempt, and hands a successful response to read, which adds
// the reply's text to text. A failure that another attempt might mend is a *werk.ModelError.
func (e *Endpoint) Post(ctx context.Context, body Body, text *LiveText, read BodyReader) error {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(e.idle, cancel)
	defer silence.Stop()

	req := (&http.Request{
		Method: http.MethodPost, URL: e.URL, Header: e.Header, ContentLength: body.Len(), GetBody: body.Open,
	}).WithContext(attempt)
	if e.Authorize != nil || e.client != sharedClient() { // These may add to the header.
		req.Header = e.Header.Clone()
	}
	req.Body, _ = body.Open()
	if e.Authorize != nil {
		// If the attempt has ended meanwhile, sending fails at once, and says why.
		if err := e.Authorize(req, body); err != nil && attempt.Err() == nil {
			return err
		}
	}
	res, err := exchange.Do(e.client, req)
	if err == nil {
		defer res.Body.Close()
		if res.StatusCode != http.StatusOK {
			return e.rejection(res)
		}
		watched := &watchedReader{r: res.Body, timer: silence, idle: e.idle, text: text}
		err = read(res.Header.Get("Content-Type"), watched)
		text.flush()
	}

	_, classified := errors.AsType[*werk.ModelError](err)
	switch {
	case err == nil:
		// The connection can be used again only if it is read to its end.
		silence.Reset(time.Second)
		_, _ = io.CopyN(io.Discard, res.Body, maxEventBytes)
		return nil
	case classified:
		return err
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case attempt.Err() != nil:
		err = fmt.Errorf("no data for %s", e.idle)
	}
	return e.interruption(err)
}

// LiveText passes a reply's text on before each wait for more, so that deltas
// that arrive together go out as one.
type LiveText struct {
	OnText  func(string)
	pending *[]byte // from scratches, while text is queued
}

// Add queues text.
func (l *LiveText) Add(text string) {
	if text == "" || l.OnText == nil {
		return
	}
	if l.pending == nil {
		l.pending = scratches.Get().(*[]byte)
		*l.pending = (*l.pending)[:0]
	}
	*l.pending = append(*l.pending, text...)
}

func (l *LiveText) flush() {
	if l.pending == nil {
		return
	}
	text := string(*l.pending)
	scratches.Put(l.pending)
	l.pending = nil
	l.OnText(text)
}

// watchedReader puts off a timer for as long as data arrives, and bounds how much does.
type watchedReader struct {
	r     io.Reader
	timer *time.Timer
	idle  time.Duration
	text  *LiveText
	total int
}

func (w *watchedReader) Read(p []byte) (int, error) {
	w.text.flush()
	w.timer.Reset(w.idle)
	if w.total > maxStreamBytes {
		return 0, tooLarge("its stream", maxStreamBytes)
	}
	n, err := w.r.Read(p)
	w.total += n
	return n, err
}
