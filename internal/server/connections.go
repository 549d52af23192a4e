package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/werk/werk"
	"github.com/werk/werk/personal"
)

const connectionCallback = "/connections/oauth/callback"

// NamedConnection is the input of a route about one of the caller's connections.
type NamedConnection struct {
	Name string `path:"name"`
}

type connectInput struct {
	NamedConnection
	Body personal.Credentials
}

type authorizeInput struct {
	NamedConnection
	Body struct {
		Next     string `json:"next,omitempty" doc:"The page of the web app to come back to"`
		Username string `json:"username,omitempty" doc:"The mailbox, where the connection needs one; by default your address"`
	}
}

type authorization struct {
	URL string `json:"url" doc:"The page on which to log in"`
}

// connectAttempts keeps a user from trying out another system's passwords through this server.
type connectAttempts struct{ byUser sync.Map }

func (a *connectAttempts) admit(user string) error {
	const atOnce, onePer = 20, 30 * time.Second
	limiter, _ := a.byUser.LoadOrStore(user, rate.NewLimiter(rate.Every(onePer), atOnce))
	if !limiter.(*rate.Limiter).Allow() {
		return problemf(http.StatusTooManyRequests, "rate_limited", "too many attempts to connect; wait a minute")
	}
	return nil
}

func (s *Server) listConnections(ctx context.Context, _ *None) ([]personal.Connection, error) {
	return s.Folder.Project().Connections(ctx, Caller(ctx).User())
}

func (s *Server) systemToConnect(ctx context.Context, name string) (*personal.System, error) {
	system, err := s.Folder.Project().PersonalSystem(name, Caller(ctx).User())
	if err != nil {
		return nil, err
	}
	return system, s.connectAttempts.admit(Caller(ctx).ID)
}

func (s *Server) connect(ctx context.Context, in *connectInput) (personal.Connection, error) {
	system, err := s.systemToConnect(ctx, in.Name)
	if err != nil {
		return personal.Connection{}, err
	}
	connection, err := system.Connect(ctx, Caller(ctx).User(), in.Body)
	if err != nil {
		return connection, err
	}
	return connection, s.wakeConnected(ctx, in.Name)
}

// wakeConnected lets the caller's runs go on that have waited for this account.
func (s *Server) wakeConnected(ctx context.Context, name string) error {
	user := Caller(ctx).User()
	roots, err := s.Runner.Connected(context.WithoutCancel(ctx), user, name)
	for _, root := range roots {
		s.wake(ctx, root, user.ID)
	}
	return err
}

func (s *Server) disconnect(ctx context.Context, in *NamedConnection) (None, error) {
	return None{}, s.Disconnect(ctx, s.Folder.Project(), Caller(ctx).User(), in.Name)
}

func (s *Server) authorize(ctx context.Context, in *authorizeInput) (authorization, error) {
	e := exchangeOf(ctx)
	if !e.hasSession() { // Only the session proves, on the way back, that the same person began.
		return authorization{}, errNeedsSession
	}
	system, err := s.systemToConnect(ctx, in.Name)
	if err != nil {
		return authorization{}, err
	}
	address, err := system.Authorize(ctx, personal.Visit{
		User: e.caller.User(), Session: e.credential.ID, Username: in.Body.Username,
		Redirect: s.Settings().origin(e.r) + Prefix + connectionCallback, Next: ownPage(in.Body.Next),
	})
	return authorization{address}, err
}

// returnFromSystem sends the browser on to the web app, with the outcome in the query.
func (s *Server) returnFromSystem(w http.ResponseWriter, r *http.Request) {
	name, next, err := s.finishLogin(r.Context(), r.URL.Query())
	outcome := url.Values{"connected": {name}}
	if err != nil {
		outcome = url.Values{"connect_error": {s.loginFailure(name, err)}}
		if name != "" {
			outcome.Set("connection", name)
		}
	}
	// A login that is no longer known has lost its page. The list says how things stand, and offers another try.
	next = cmp.Or(next, "/settings/connections")
	http.Redirect(w, r, ownPage(next)+"?"+outcome.Encode(), http.StatusFound)
}

func (s *Server) finishLogin(ctx context.Context, query url.Values) (name, next string, err error) {
	e := exchangeOf(ctx)
	if !e.hasSession() {
		return "", "", personal.ErrExpired
	}
	user := e.caller.User()
	name = personal.ReturningFrom(query)
	system, err := s.Folder.Project().PersonalSystem(name, user)
	if err != nil {
		return "", "", err
	}
	next, err = system.Finish(context.WithoutCancel(ctx), user, e.credential.ID, query)
	if err != nil {
		return name, next, err
	}
	return name, next, s.wakeConnected(ctx, name)
}

func (s *Server) loginFailure(name string, err error) (code string) {
	switch {
	case errors.Is(err, personal.ErrDenied):
		return "denied"
	case errors.Is(err, personal.ErrExpired), errors.Is(err, werk.ErrNotFound):
		return "expired"
	}
	s.Log.Warn("an account could not be connected", "connection", name, "error", s.Folder.Redact(err.Error()))
	return "failed"
}
