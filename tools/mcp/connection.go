package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk/internal/httpclient"
)

const (
	// probeTimeout is how long a program may ignore the newest handshake before
	// it is taken for an older server.
	probeTimeout = 5 * time.Second
	// idleConnection is below the five seconds after which common servers hang
	// up. A write that met such a hang-up would have an unknown outcome.
	idleConnection = 4 * time.Second
	// pingTimeout is how long a program that left a call unanswered has to show that it still listens.
	pingTimeout = 2 * time.Second
)

// A connection is one session with a server.
type connection struct {
	session *sdk.ClientSession
	release func() // ends the program, or the idle HTTP connections
	broken  atomic.Bool
	suspect atomic.Bool                // a call was given up without an answer
	pages   map[string]json.RawMessage // of the tool list, by cursor

	mu      sync.Mutex
	flights map[string]*flight // by progress token
}

// dial opens a session. A probe of zero waits for ever on the newest handshake.
func (c *Client) dial(ctx context.Context, authorizer auth.OAuthHandler, probe time.Duration) (*connection, error) {
	conn := &connection{pages: map[string]json.RawMessage{}, flights: map[string]*flight{}}
	var transport sdk.Transport
	explain := func(err error) error { return err }
	if c.config.URL != "" {
		w := newWire(c.config.Headers)
		client := httpClient(w)
		if c.login != nil {
			client = httpClient(signer{c.login, w})
		}
		transport = &sdk.StreamableClientTransport{
			Endpoint: c.config.URL, HTTPClient: client, OAuthHandler: authorizer, MaxEventSize: maxMessageBytes,
		}
		conn.release = w.base.CloseIdleConnections
	} else {
		p, err := startProcess(c.config)
		if err != nil {
			return nil, err
		}
		transport, conn.release = p, func() { p.Close() }
		explain = func(err error) error {
			if ctx.Err() != nil || errors.Is(err, sdk.ErrConnectionClosed) {
				return p.whyGone()
			}
			return err
		}
	}
	client := sdk.NewClient(implementation(), &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{},
		MultiRoundTrip:              &sdk.MultiRoundTripOptions{Disabled: true},
		ElicitationHandler:          conn.elicit,
		ProgressNotificationHandler: conn.progress,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { c.doubt() },
	})
	client.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "server/discover" && probe > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, probe)
				defer cancel()
			}
			return next(ctx, method, request)
		}
	})
	var err error
	conn.session, err = client.Connect(ctx, transport, nil)
	if err != nil {
		defer conn.release()
		return nil, explain(plain(err))
	}
	return conn, nil
}

// plain drops the SDK's account of where an error arose, and the address, which
// may hold a key.
func plain(err error) error {
	if errors.Is(err, ErrLogin) {
		return ErrLogin
	}
	return httpclient.WithoutURL(err)
}

// answers reports whether the server replies to a ping, if only with an error.
func (conn *connection) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	ctx, e := withExchange(ctx)
	return e.response(conn.session.Ping(ctx, nil)).lost == nil
}

// retire takes a connection out of use, and closes it once its calls have ended.
func (conn *connection) retire() {
	conn.broken.Store(true)
	go conn.close()
}

// replace makes room for a new connection. A program with no call under way is
// ended first, since it may hold a port or a lock that its successor needs.
func (conn *connection) replace() {
	conn.mu.Lock()
	idle := len(conn.flights) == 0
	conn.mu.Unlock()
	conn.retire()
	if idle {
		conn.release()
	}
}

// close waits for the calls that are under way, and then ends the session.
func (conn *connection) close() {
	conn.broken.Store(true)
	_ = conn.session.Close()
	conn.release()
}

// listTools returns every page's tools as the server wrote them.
func (conn *connection) listTools(ctx context.Context) ([]json.RawMessage, error) {
	offers := conn.session.InitializeResult().Capabilities
	if offers != nil && offers.Tools == nil && (offers.Resources != nil || offers.Prompts != nil) {
		return nil, nil
	}
	var tools []json.RawMessage
	for cursors := []string{""}; ; {
		cursor := cursors[len(cursors)-1]
		asking, e := withExchange(ctx)
		_, err := conn.session.ListTools(asking, &sdk.ListToolsParams{Cursor: cursor})
		switch answer := e.response(err); {
		case answer.Error != nil:
			return nil, answer.Error
		case answer.lost != nil:
			return nil, plain(answer.lost)
		case answer.Result != nil: // otherwise the SDK found the page to be still fresh
			conn.pages[cursor] = answer.Result
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(conn.pages[cursor], &page); err != nil {
			return nil, fmt.Errorf("the list of tools cannot be read: %w", err)
		}
		tools = append(tools, page.Tools...)
		switch {
		case len(tools) > maxTools || len(cursors) > maxTools:
			return nil, fmt.Errorf("the server lists more than %d tools", maxTools)
		case page.NextCursor == "":
			return tools, nil
		case slices.Contains(cursors, page.NextCursor):
			return nil, errors.New("the pages of the server's list of tools go round in a circle")
		}
		cursors = append(cursors, page.NextCursor)
	}
}

func (conn *connection) progress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	p := request.Params
	token, _ := p.ProgressToken.(string)
	conn.mu.Lock()
	f := conn.flights[token]
	conn.mu.Unlock()
	if f == nil {
		return
	}
	text := cmp.Or(p.Message, fmt.Sprint(p.Progress))
	if p.Total > 0 {
		text = strings.TrimSpace(fmt.Sprintf("%s %.0f%%", p.Message, 100*p.Progress/p.Total))
	}
	select {
	case f.progress <- text:
	default:
	}
}
