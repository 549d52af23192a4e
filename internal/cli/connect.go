package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/oauthpage"
	"github.com/werk/werk/personal"
)

// askToConnect settles a wait for an account at the terminal. After a mistake the request is still open.
func (d *driver) askToConnect(ctx context.Context, request werk.Request) error {
	d.typedAhead(ctx) // What was typed before is no answer to this.
	d.showRequest(request)
	user, err := d.user(ctx, request.Owner)
	if err != nil {
		return err
	}
	system, err := d.app.Project().PersonalSystem(request.Connect.Name, user)
	if err != nil {
		return fmt.Errorf("%w; end the wait with werk deny %s", err, request.ID)
	}
	to, err := system.Connection(ctx, user.ID) // The request has the address of its time.
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Connect an account of %s at %s?", request.Owner, to.Host)
	answer, err := d.choose(ctx, safe(question), "yes", "no", "later")
	if err != nil {
		return err
	}
	if answer == "no" {
		return d.decideAll(ctx, []werk.Request{request}, werk.Decision{Verdict: werk.Deny})
	}
	username, err := d.askUsername(ctx, to)
	if err != nil {
		return err
	}
	_, err = d.connect(ctx, user, request.Connect.Name, username)
	if mayTryAgain(err) {
		d.say(red, "%v", err)
		return nil
	}
	return err
}

func mayTryAgain(err error) bool {
	isRefused := errors.Is(err, werk.ErrInvalid) || errors.Is(err, personal.ErrDenied)
	return isRefused || errors.Is(err, personal.ErrUnreachable)
}

func (d *driver) askUsername(ctx context.Context, to personal.Connection) (name string, err error) {
	if to.NeedsUsername {
		return d.ask(ctx, "Mailbox (empty for the user's own address): ")
	}
	for to.Method == personal.Basic && name == "" && err == nil {
		name, err = d.ask(ctx, "Username: ")
	}
	return name, err
}

// connect stores a user's account, and returns the runs that waited for it.
func (s *session) connect(ctx context.Context, user werk.User, name, username string) (runs []string, _ error) {
	system, err := s.app.Project().PersonalSystem(name, user)
	if err != nil {
		return nil, err
	}
	if system.Method != personal.OAuth2 {
		credentials, err := s.readCredentials(system, username)
		if err != nil {
			return nil, err
		}
		return s.app.Connect(ctx, user, name, credentials)
	}
	visit := personal.Visit{User: user, Session: rand.Text(), Username: username}
	if err := s.logInWithBrowser(ctx, system, visit); err != nil {
		return nil, err
	}
	runner, err := s.app.Runner(ctx)
	if err != nil {
		return nil, err
	}
	return runner.Connected(ctx, user, name)
}

func (s *session) readCredentials(system *personal.System, username string) (given personal.Credentials, err error) {
	given.Username = username
	switch {
	case system.Method == personal.Bearer:
		given.Token, err = s.readSecret("Token")
	case username == "":
		err = usagef("%s takes a name and a password; add --username", system.Name)
	default:
		given.Password, err = s.readSecret("Password")
	}
	return given, err
}

func (s *session) logInWithBrowser(ctx context.Context, system *personal.System, visit personal.Visit) error {
	ctx, cancel := context.WithTimeout(ctx, personal.LoginLifetime)
	defer cancel()
	page, err := oauthpage.Listen(system.RedirectPort)
	if err != nil {
		return err
	}
	defer page.Close()
	visit.Redirect = fmt.Sprintf("http://localhost:%d%s", page.Port, oauthpage.Path)
	address, err := system.Authorize(ctx, visit)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.stderr, "Open this page in a browser on this machine:\n%s\n", safe(address))
	query, err := page.Wait(ctx)
	if err != nil {
		return err
	}
	_, err = system.Finish(ctx, visit.User, visit.Session, query)
	return err
}
