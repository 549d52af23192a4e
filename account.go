package werk

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/werk/werk/internal/reason"
)

// A PersonalAccount is the user's own login to another system, with which a call is made.
type PersonalAccount struct {
	Connection string `json:"connection"` // the integration or server
	Name       string `json:"name"`
	// Unnamed is set if the system has not said whose account it is. Name is then the user who connected it.
	Unnamed bool `json:"unnamed,omitempty"`
	// ID differs between accounts. An approval is bound to it.
	ID string `json:"id"`
}

// String words the account for whoever approves a call.
func (a *PersonalAccount) String() string {
	if a.Unnamed {
		return fmt.Sprintf("the one that %s has connected to %s", a.Name, a.Connection)
	}
	return a.Name + " at " + a.Connection
}

func accountID(action *Action) string {
	if action == nil || action.Account == nil {
		return ""
	}
	return action.Account.ID
}

// Connect says to which system a user must connect an account, and how.
type Connect struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Method      string `json:"method" enum:"oauth2,bearer,basic"`
	Host        string `json:"host"` // where the credentials go
	// NeedsUsername says that a token needs the name of its mailbox too.
	NeedsUsername bool `json:"needs_username,omitempty"`
	Lapsed        bool `json:"lapsed,omitempty"` // an account was connected, and no longer works
}

// NotConnected is the error of a tool whose user has no working account. The call waits until
// they have connected one, and is then entered again, so a write must not have changed anything.
type NotConnected struct {
	Connect
	// Connected, if set, reports whether the user has an account by now. The gate calls it after it has stored the
	// request, because an account that was connected just before could not settle that request.
	Connected func(context.Context) bool
}

func (e *NotConnected) Error() string {
	if e.Lapsed {
		return fmt.Sprintf("the user's account for %s has lapsed, and must be connected again", e.Name)
	}
	return fmt.Sprintf("the user has not connected an account for %s", e.Name)
}

// failedOrConnect returns the verdict for an error. If the error is a missing
// account, the verdict asks the user to connect one.
func (g gate) failedOrConnect(err error) verdict {
	missing, ok := errors.AsType[*NotConnected](err)
	if !ok {
		return failed(err)
	}
	g.session.mu.Lock()
	declined := slices.Contains(g.tree.declinedConnections, missing.Name)
	g.session.mu.Unlock()
	switch {
	case declined:
		return verdict{outcome: notConnectedOutcome(missing.Name)}
	case g.DryRun: // It asks nobody, so that an eval never waits.
		refusal := refusef("Not done: %v. A dry run does not ask for one; they can connect it in Settings.", missing)
		return failed(reason.With(refusal, "not_connected", "connection", missing.Name))
	}
	return verdict{request: &Request{Kind: KindConnect, Connect: &missing.Connect}, connected: missing.Connected}
}

func notConnectedOutcome(name string) *Outcome {
	text := fmt.Sprintf("Not done: the user chose not to connect an account for %s. Do not try again now.", name)
	why := reason.New("not_connected", "connection", name)
	return &Outcome{Status: CallDenied, Reason: why, Result: Result{Text: text}}
}

// withdrawIfConnected ends a wait for an account that was connected while its request was being stored.
func (g gate) withdrawIfConnected(ctx context.Context, c *callState, v verdict) error {
	if v.connected == nil || !v.connected(ctx) {
		return nil
	}
	return g.session.commit(func() ([]Event, error) {
		if !c.waitsForAccount() {
			return nil, nil
		}
		return []Event{recorder(g).deciding(c.openRequest(), Decision{Verdict: Withdraw})}, nil
	})
}

func (c *callState) waitsForAccount() bool {
	request := c.openRequest()
	return request != nil && request.Kind == KindConnect
}

// askedMidway reports whether a write has said that it may have changed something.
func (c *callState) askedMidway() bool {
	return slices.ContainsFunc(c.requests, func(r *Request) bool { return r.Question != nil && r.Question.Midway })
}

// foldConnect records how a wait for an account ended. If the user declined, no run of the tree asks again.
func (r *run) foldConnect(request *Request) {
	r.foresaw = false
	if request.Decision.Verdict == Deny {
		r.tree.declinedConnections = append(r.tree.declinedConnections, request.Connect.Name)
	}
}

// declineAlike denies the other requests of the tree that wait for the account which the user has declined.
func (r *Runner) declineAlike(ctx context.Context, declined Request) error {
	open, err := r.config.Journal.Requests(ctx, RequestFilter{Open: true, Root: declined.Root})
	errs := []error{err}
	for _, request := range open {
		if !request.waitsFor(declined.Connect.Name) {
			continue
		}
		decision := *declined.Decision
		decision.Request = request.ID
		err := r.append(ctx, Event{
			Type: EventRequestDecided, Run: request.Run, Thread: request.Thread, Owner: request.Owner,
			Call: request.Call, Decision: &decision,
		})
		if !errors.Is(err, ErrDecided) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (r *Request) waitsFor(connection string) bool {
	return r.Kind == KindConnect && r.Connect.Name == connection
}

func checkConnect(decision *Decision) error {
	if decision.Verdict != Approve && decision.Verdict != Deny {
		return invalidDecision("connect the account, which settles this request, or deny it")
	}
	return nil
}

// Connected settles each request in which a user's runs wait for their account
// for a connection. It returns the root runs that can now be advanced.
func (r *Runner) Connected(ctx context.Context, user User, connection string) (roots []string, _ error) {
	user = user.named()
	open, err := r.config.Journal.Requests(ctx, RequestFilter{Open: true, Owners: []string{user.ID}})
	errs := []error{err}
	for _, request := range open {
		if !request.waitsFor(connection) {
			continue
		}
		_, err := r.Decide(ctx, request.ID, Decision{Verdict: Approve, By: user})
		if err != nil && !errors.Is(err, ErrDecided) {
			errs = append(errs, err)
		} else if !slices.Contains(roots, request.Root) {
			roots = append(roots, request.Root)
		}
	}
	return roots, errors.Join(errs...)
}
