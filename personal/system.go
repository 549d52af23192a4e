// Package personal lets each user connect an account of their own to another
// system, and has tools act with it.
//
// A [System] is what they connect to, and a [Vault] keeps their credentials,
// encrypted. A call of a tool from [System.Bind] waits until its user has connected.
package personal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/reason"
)

const (
	maxSecretBytes = 16 << 10
	maxNameBytes   = 254
	trialTimeout   = 30 * time.Second
)

// Method is how a user connects.
type Method string

// The methods.
const (
	OAuth2 Method = "oauth2" // they log in on the system's own page
	Bearer Method = "bearer" // they give a token
	Basic  Method = "basic"  // they give a name and a password
)

// Credentials prove who makes one call: a name with a password, or a token.
type Credentials struct {
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	Token    string `json:"token,omitempty"`
}

// A System is a place at which each user has an account of their own. It is safe for concurrent use.
type System struct {
	Name, Description string
	Method            Method
	// Address is the URL to which the credentials go. Once it changes, everybody must connect again.
	Address string
	// NeedsUsername says that a token needs a name too, as on a mail server.
	NeedsUsername bool
	Vault         *Vault

	// For OAuth2, either Client is set, or Discover finds one for each login.
	Client   *Client
	Discover func(ctx context.Context, redirect string) (*Client, error)
	// ClientSecret, if set, stands in for the secret that the client had when a user logged in.
	ClientSecret string
	// RedirectPort fixes the loopback port to which a login on the command line returns.
	RedirectPort int

	// Try, if set, makes a harmless request that fails unless the credentials of [LoginFrom] are accepted.
	Try func(context.Context) error
}

// Status says whether a user's account can be used.
type Status string

// The states of an account.
const (
	None      Status = "none"
	Connected Status = "connected"
	Lapsed    Status = "lapsed" // it must be connected again
)

// A Connection is a system as one user sees it. It holds no secret.
type Connection struct {
	Name          string    `json:"name"`
	Description   string    `json:"description,omitempty"`
	Method        Method    `json:"method" enum:"oauth2,bearer,basic"`
	Host          string    `json:"host" doc:"Where the credentials go"`
	NeedsUsername bool      `json:"needs_username,omitempty" doc:"A token needs the name of its mailbox too"`
	Status        Status    `json:"status" enum:"none,connected,lapsed"`
	Account       string    `json:"account,omitempty"`
	Since         time.Time `json:"since,omitzero"`
}

// Connection returns the state of a user's account.
func (s *System) Connection(ctx context.Context, user string) (Connection, error) {
	a, _, err := s.load(ctx, user)
	if err != nil {
		return Connection{}, err
	}
	return s.connection(a), nil
}

func (s *System) connection(a *account) Connection {
	return Connection{
		Name: s.Name, Description: s.Description, Method: s.Method, Host: s.host(), NeedsUsername: s.NeedsUsername,
		Status: a.status(), Account: a.Name, Since: a.Since,
	}
}

func (s *System) host() string {
	address, err := url.Parse(s.Address)
	if err != nil {
		return ""
	}
	return address.Host
}

// Check tries the vault, and says how many users have connected.
func (s *System) Check(ctx context.Context) (string, error) {
	vault, err := s.Vault.open(ctx)
	if err != nil {
		return "", err
	}
	count, err := vault.Count(ctx, s.Name)
	return fmt.Sprintf("%s, with personal accounts (%s): %d connected", s.host(), s.Method, count), err
}

// Connect stores a user's token or password, after trying it if the system can.
// Call [werk.Runner.Connected] next, so that the runs which wait for it go on.
func (s *System) Connect(ctx context.Context, user werk.User, given Credentials) (Connection, error) {
	credentials, err := s.clean(user, given)
	if err != nil {
		return Connection{}, incomplete(err)
	}
	vault, err := s.Vault.open(ctx)
	if err == nil {
		err = s.try(ctx, credentials)
	}
	if err != nil {
		return Connection{}, err
	}
	a := s.newAccount(user, credentials.Username, credentials.Username)
	a.Credentials = credentials
	if err := s.save(ctx, vault, a); err != nil {
		return Connection{}, err
	}
	return s.connection(a), nil
}

// newAccount makes an account with its name and ID. If the system has not said whose
// it is, it gets a new ID each time that it is connected.
func (s *System) newAccount(user werk.User, identity, name string) *account {
	return &account{
		ID:   digest(s.place(KindAccount, user.ID).binding, cmp.Or(identity, rand.Text())),
		Name: invisible.Reveal(cmp.Or(name, user.Email, user.ID)), Unnamed: name == "",
		Since: time.Now().UTC(), owner: user.ID,
	}
}

// clean returns credentials as they are stored. A token is often pasted with its scheme or a line's end.
func (s *System) clean(user werk.User, given Credentials) (Credentials, error) {
	given.Username = strings.TrimSpace(given.Username)
	given.Token = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(given.Token), "Bearer "))
	if s.Method == Bearer && s.NeedsUsername {
		given.Username = cmp.Or(given.Username, user.Email)
	}
	switch s.Method {
	case OAuth2:
		return given, fmt.Errorf("%s is connected by logging in on its own page", s.Name)
	case Bearer:
		if given.Token == "" || given.Password != "" || s.NeedsUsername != (given.Username != "") {
			return given, fmt.Errorf("%s takes a token", s.Name)
		}
	case Basic:
		if given.Username == "" || given.Password == "" || given.Token != "" {
			return given, fmt.Errorf("%s takes a username and a password", s.Name)
		}
	}
	if !isOneLine(given.Token+given.Password, maxSecretBytes) {
		return given, fmt.Errorf("a token or password is one line of up to %d KiB", maxSecretBytes>>10)
	}
	return given, checkUsername(given.Username)
}

func incomplete(cause error) error {
	return reason.With(fmt.Errorf("%w credentials: %w", werk.ErrInvalid, cause), "credentials_incomplete")
}

func checkUsername(name string) error {
	if !isOneLine(name, maxNameBytes) || strings.Contains(name, ":") {
		return fmt.Errorf("a username is one line of up to %d bytes, without a colon", maxNameBytes)
	}
	return nil
}

func isOneLine(text string, maxBytes int) bool {
	return len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// try tests credentials. Its error distinguishes a system that refuses them from one that could not be reached.
func (s *System) try(ctx context.Context, credentials Credentials) error {
	if s.Try == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	login := &Login{system: s, onTrial: true, last: credentials}
	login.noteSecrets(credentials)
	err := login.hideInError(s.Try(context.WithValue(ctx, loginKey{}, login)))
	if err == nil {
		return nil
	}
	why := reason.Of(err)
	if login.refusals > 0 || why != nil && why.Code == "access_refused" {
		refusal := fmt.Errorf("%w credentials: %s does not accept them", werk.ErrInvalid, s.host())
		return reason.With(refusal, "credentials_refused")
	}
	return s.unreachable(err)
}

// ErrUnreachable is in the error for a system that could not be asked about an account.
var ErrUnreachable = errors.New("the account could not be connected")

func (s *System) unreachable(cause error) error {
	// Only the cause's text is kept, since its kind says nothing about the caller's request.
	return reason.With(fmt.Errorf("%w to %s: %s", ErrUnreachable, s.Name, cause.Error()), "connection_unreachable")
}
