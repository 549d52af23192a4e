package personal

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/secrets"
)

// A secret is hidden only from these lengths on. A shorter one could just as
// well be part of the data, or a word of the error.
const shortestInResult, shortestInError = 12, 4

// Bind returns a tool that acts with the account of each call's user. Its functions
// get the credentials from [LoginFrom], and those are kept out of what they return.
func (s *System) Bind(tool werk.Tool) werk.Tool {
	tool.Account = s.accountFor
	run, describe := tool.Run, tool.Describe
	tool.Run = func(ctx context.Context, call *werk.Call) (werk.Result, error) {
		login := s.Login(call.User.ID, call.Account)
		result, err := run(context.WithValue(ctx, loginKey{}, login), call)
		result.Text = login.Hide(result.Text)
		if len(result.Value) > 0 {
			result.Value = []byte(login.Hide(string(result.Value)))
		}
		return result, login.hideInError(err)
	}
	if describe != nil {
		tool.Describe = func(ctx context.Context, call *werk.Call) (werk.Action, error) {
			login := s.Login(call.User.ID, call.Account)
			action, err := describe(context.WithValue(ctx, loginKey{}, login), call)
			return action, login.hideInError(err)
		}
	}
	return tool
}

// accountFor returns the account for a call. It also renews the token, so that a user whose
// account has lapsed is asked to connect before anyone is asked to approve.
func (s *System) accountFor(ctx context.Context, call *werk.Call) (*werk.PersonalAccount, error) {
	a, err := s.working(ctx, call.User.ID, "")
	_, missing := errors.AsType[*werk.NotConnected](err)
	unattended := call.Origin == werk.FromSchedule || call.Origin.Arrives()
	if missing && unattended && call.User.Operator { // Nobody would see the request.
		const text = "%s needs a person's own account, and this run is nobody's; " +
			"name a user under as, or run werk connections add %[1]s"
		return nil, reason.With(werk.Refuse(fmt.Errorf(text, s.Name)), "not_connected", "connection", s.Name)
	}
	if err != nil {
		return nil, werk.NotDone(err)
	}
	return s.shown(a), nil
}

// Account returns the account that a user has connected, or nil if they have none that works.
func (s *System) Account(ctx context.Context, user string) (*werk.PersonalAccount, error) {
	a, _, err := s.load(ctx, user)
	if err != nil || a.status() != Connected {
		return nil, err
	}
	return s.shown(a), nil
}

func (s *System) shown(a *account) *werk.PersonalAccount {
	return &werk.PersonalAccount{Connection: s.Name, Name: a.Name, Unnamed: a.Unnamed, ID: a.ID}
}

// working returns a user's account. It first renews the token if that is due, or
// if it equals spent, which a system has just refused.
func (s *System) working(ctx context.Context, user, spent string) (*account, error) {
	a, vault, err := s.load(ctx, user)
	if err == nil && a.needsRenewal(spent) {
		a, err = s.renew(ctx, vault, a)
	}
	if err == nil && a.status() != Connected {
		err = s.notConnected(user, a.Lapsed)
	}
	return a, err
}

func (a *account) needsRenewal(spent string) bool {
	if a.Client == nil {
		return false
	}
	isDue := !a.RenewAt.IsZero() && time.Now().After(a.RenewAt)
	return isDue || a.Credentials.Token == spent
}

func (s *System) notConnected(user string, lapsed bool) error {
	return &werk.NotConnected{
		Connect: werk.Connect{
			Name: s.Name, Description: s.Description, Method: string(s.Method), Host: s.host(),
			NeedsUsername: s.NeedsUsername, Lapsed: lapsed,
		},
		Connected: func(ctx context.Context) bool {
			account, _ := s.Account(ctx, user) // After a failure the user can still settle the request.
			return account != nil
		},
	}
}

// A Login gives the credentials of one account, for one call or request.
type Login struct {
	system  *System
	user    string
	account *werk.PersonalAccount
	onTrial bool // it has only last, which is not stored yet

	mu       sync.Mutex // guards the fields below
	last     Credentials
	refusals int
	secrets  []string
}

type loginKey struct{}

// Login returns a login that gives this account's credentials, and fails once the user has connected another.
func (s *System) Login(user string, account *werk.PersonalAccount) *Login {
	return &Login{system: s, user: user, account: account}
}

// LoginFrom returns the login of the call that a bound tool is serving, or nil.
func LoginFrom(ctx context.Context) *Login {
	login, _ := ctx.Value(loginKey{}).(*Login)
	return login
}

// Credentials returns the credentials for the next request, or a
// [*werk.NotConnected]. It may be called on a nil Login.
func (l *Login) Credentials(ctx context.Context) (Credentials, error) {
	if l == nil {
		return Credentials{}, errors.New("it takes a person's own account, so only their calls can use it")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.onTrial {
		return l.last, nil
	}
	a, err := l.system.working(ctx, l.user, "")
	if err != nil {
		return Credentials{}, err
	}
	if l.account == nil || l.account.ID != a.ID {
		changed := fmt.Errorf("the user has just connected another account for %s; call again", l.system.Name)
		return Credentials{}, reason.With(werk.Refuse(changed), "action_changed")
	}
	l.last = a.Credentials
	l.noteSecrets(a.Credentials)
	return a.Credentials, nil
}

// Refused takes note that the system has not accepted the last credentials. A token is
// renewed, once; otherwise the account lapses. It returns nil if there are new credentials
// to try, and otherwise the error for the call, which certainly has done nothing.
func (l *Login) Refused(ctx context.Context, refusal error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals++
	if l.onTrial {
		return refusal
	}
	s := l.system
	a, vault, err := s.load(ctx, l.user)
	if err != nil {
		return err
	}
	canRenew := a.RefreshToken != "" && l.refusals == 1
	if a.status() == Connected && a.Credentials == l.last && !canRenew {
		// Some systems answer in the same way for one thing that an account may not do.
		if s.Try != nil && s.try(ctx, l.last) == nil {
			return refusal
		}
		a.lapse()
		if err := s.update(ctx, vault, a); err != nil {
			return err
		}
	}
	_, err = s.working(ctx, l.user, l.last.Token)
	return err
}

func (l *Login) noteSecrets(credentials Credentials) {
	found := []string{credentials.Token, credentials.Password}
	if credentials.Password != "" {
		found = append(found, base64.StdEncoding.EncodeToString([]byte(credentials.Username+":"+credentials.Password)))
	}
	for _, secret := range found {
		if !slices.Contains(l.secrets, secret) {
			l.secrets = append(l.secrets, secret)
		}
	}
}

// Hide takes the credentials that the login has given out of a text.
func (l *Login) Hide(text string) string { return l.hide(text, shortestInResult) }

func (l *Login) hide(text string, shortest int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := slices.DeleteFunc(slices.Clone(l.secrets), func(secret string) bool { return len(secret) < shortest })
	return secrets.Hide(text, secrets.Spellings(known))
}

func (l *Login) hideInError(err error) error {
	if err == nil {
		return nil
	}
	return &rewordedError{err, l.hide(err.Error(), shortestInError)}
}

type rewordedError struct {
	cause error
	text  string
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }
