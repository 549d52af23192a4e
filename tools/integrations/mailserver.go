package integrations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/personal"
)

// MailAuth says how to log in to a mail server without a password in its URL.
type MailAuth struct {
	OAuth2   *OAuth2   `json:"oauth2,omitempty" jsonschema:"Logs in with XOAUTH2, as the user in the URL"`
	Personal *Personal `json:"personal,omitempty" jsonschema:"Each user connects a mailbox of their own: basic, bearer or {oauth2: …}"`
}

// A MailProtocol is IMAP or SMTP.
type MailProtocol struct {
	Scheme        string // with an s after it, TLS begins at once
	Port, TLSPort int
}

// A MailServer is where an IMAP or SMTP server is, and how to log in to it.
type MailServer struct {
	Host        string
	Port        int
	ImplicitTLS bool
	StartTLS    bool  // nothing may pass before STARTTLS
	Login       Login // nil for a server that needs none
	user        string
	scheme      string
}

// Server reads the URL of a server. Except on loopback, its connections need TLS.
func (p MailProtocol) Server(text string, auth MailAuth) (MailServer, error) {
	text = strings.TrimSpace(text)
	address, err := url.Parse(text)
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	port, known := map[string]int{p.Scheme: p.Port, p.Scheme + "s": p.TLSPort}[scheme]
	if err != nil && known {
		return MailServer{}, ErrBadURL
	}
	if !known || address.Hostname() == "" {
		const forms = "write it as %[1]s://user:password@host:%[2]d, or %[1]ss://user:password@host:%[3]d"
		return MailServer{}, fmt.Errorf(forms, p.Scheme, p.Port, p.TLSPort)
	}
	server := MailServer{Host: address.Hostname(), user: address.User.Username(), scheme: scheme}
	server.Port, err = strconv.Atoi(cmp.Or(address.Port(), strconv.Itoa(port)))
	server.ImplicitTLS = scheme != p.Scheme || server.Port == p.TLSPort
	server.StartTLS = !server.ImplicitTLS && !httpclient.IsLoopback(server.Host)
	password, hasPassword := address.User.Password()
	switch {
	case auth.Personal != nil && (auth.OAuth2 != nil || address.User != nil):
		err = ErrSharedToo
	case auth.OAuth2 != nil && (server.user == "" || hasPassword):
		err = fmt.Errorf("with oauth2, name the user and no password, as in %s://ann@example.com@host", scheme)
	case auth.OAuth2 != nil:
		server.Login = auth.OAuth2.Login()
	case server.user != "":
		server.Login = Credentials{Username: server.user, Password: password}
	}
	return server, err
}

// UseLogin makes a mail server use the login from the Env, or each user's own, in
// place of the one in its URL. check must log in to the server.
func (in *Integration) UseLogin(server *MailServer, auth MailAuth, check func(context.Context) (string, error)) {
	if in.env.Login != nil {
		server.Login = in.env.Login
	}
	if auth.Personal == nil {
		return
	}
	try := func(ctx context.Context) error {
		_, err := check(ctx)
		return err
	}
	server.Login = in.UsePersonal(auth.Personal, url.URL{Scheme: server.scheme, Host: server.Address()}, try)
	in.personal.NeedsUsername = in.personal.Method != personal.Basic
}

// Address returns the host and the port.
func (s MailServer) Address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// ErrLoginRefused is in the error for a mail server that did not accept the credentials.
var ErrLoginRefused = reason.With(errors.New("the mail server refused the login"), "access_refused")

// LogIn calls connect with the credentials. If that fails with [ErrLoginRefused],
// it tries once more with new ones, since a token may have been revoked early.
func (s MailServer) LogIn(ctx context.Context, connect func(Credentials) error) error {
	if s.Login == nil {
		return connect(Credentials{})
	}
	attempt := func() error {
		credentials, err := s.Login.Credentials(ctx)
		if err != nil {
			return err
		}
		credentials.Username = cmp.Or(credentials.Username, s.user)
		return connect(credentials)
	}
	var err error
	for range 2 {
		err = attempt()
		if !errors.Is(err, ErrLoginRefused) {
			break
		}
		if final := s.Login.Refused(ctx, err); final != nil {
			return final
		}
	}
	return err
}
