// Package oauthpage is the page on this machine to which a browser returns after a login.
package oauthpage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Path is where the page lies.
const Path = "/callback"

// A Page listens on loopback until it is closed.
type Page struct {
	Port    int
	server  *http.Server
	returns chan url.Values
}

// Listen opens the page on a port; zero means any that is free.
func Listen(port int) (*Page, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	p := &Page{Port: listener.Addr().(*net.TCPAddr).Port, returns: make(chan url.Values, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc(Path, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "You can close this page and return to werk.\n")
		select {
		case p.returns <- r.URL.Query():
		default:
		}
	})
	p.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: mux}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// Wait returns the query with which the browser comes back, or the refusal in it.
func (p *Page) Wait(ctx context.Context) (url.Values, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case query := <-p.returns:
		if query.Has("error") {
			reason := cmp.Or(query.Get("error_description"), query.Get("error"))
			return nil, fmt.Errorf("the login was refused: %q", reason)
		}
		return query, nil
	}
}

// Close stops listening.
func (p *Page) Close() { _ = p.server.Close() }
