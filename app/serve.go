package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/server"
)

// Handler returns the HTTP API and the web app, to be served at the root of a
// host. From the first call until Close, the app advances due runs, follows
// changes to its files and sends notices.
func (a *App) Handler(ctx context.Context) (http.Handler, error) {
	s, err := a.startNode(ctx)
	if err != nil {
		return nil, err
	}
	return s.Server, nil
}

// Serve serves Handler until ctx ends. It then lets running runs go on for a
// few seconds, and leaves the rest to the next start.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	a.origin.Store(new(OriginOf(listener.Addr())))
	s, err := a.startNode(ctx)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	web := &http.Server{
		Handler: s.Server, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	err = errors.Join(err, s.stop())
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if web.Shutdown(patience) != nil {
		_ = web.Close()
	}
	return err
}

// DefaultAddress is where werk serve listens unless it is told otherwise.
const DefaultAddress = "127.0.0.1:8484"

// OriginOf returns the URL at which this machine reaches a listener.
func OriginOf(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", tcp.Port)
	}
	return "http://" + address.String()
}

// URL returns where people reach the server: server.url of werk.yaml, or else
// the given origin, or else that of the listener.
func (a *App) URL(origin string) string {
	listening := *cmp.Or(a.origin.Load(), new("http://"+DefaultAddress))
	return strings.TrimSuffix(cmp.Or(a.Project().Settings.Server.URL, origin, listening), "/")
}

// SetupLink returns the one-time link that makes the first admin, or "" if
// there is one. origin, such as http://127.0.0.1:8080, counts if werk.yaml has
// no server.url.
func (a *App) SetupLink(ctx context.Context, origin string) (string, error) {
	data, err := a.Records(ctx)
	if err != nil {
		return "", err
	}
	if done, err := data.Accounts.HasAdmin(ctx); err != nil || done {
		return "", err
	}
	link, err := data.Accounts.Issue(ctx, accounts.Setup, "", "")
	return server.LoginLink(a.URL(origin), link.Secret), err
}

// LoginLink returns a link with which a user logs in once, and may then set a password.
func (a *App) LoginLink(ctx context.Context, origin, user string) (string, error) {
	data, err := a.Records(ctx)
	if err != nil {
		return "", err
	}
	link, err := data.Accounts.Issue(ctx, accounts.Link, user, "")
	return server.LoginLink(a.URL(origin), link.Secret), err
}
