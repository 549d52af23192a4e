package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/personal"
)

// Personal is how each user connects an account of their own; empty means that all
// share one. In a file, true stands for OAuth.
type Personal personal.Method

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Personal) UnmarshalJSON(data []byte) error {
	method, known := map[string]personal.Method{
		`false`: "", `""`: "", `true`: personal.OAuth2, `"oauth2"`: personal.OAuth2,
		`"bearer"`: personal.Bearer, `"basic"`: personal.Basic,
	}[string(data)]
	if !known {
		return errors.New("personal must be true (for OAuth), bearer, basic or false")
	}
	*p = Personal(method)
	return nil
}

// accountCheck is how often a user's client looks whether they have disconnected, which any process may have done.
var accountCheck = 30 * time.Second

// users holds a client for each user of a server with personal accounts, so that they share no session and no list.
type users struct {
	server *Client // it has the configuration, and never connects
	system *personal.System

	mu     sync.Mutex // guards the fields below
	byUser map[string]*userClient
	closed bool
}

type userClient struct {
	*Client
	account string // its ID
	idle    *time.Timer
}

func newUsers(server *Client) *users {
	config := server.config
	u := &users{server: server, byUser: map[string]*userClient{}}
	u.system = &personal.System{
		Name: server.name, Description: config.Description, Method: personal.Method(config.Personal),
		Address: config.URL, Vault: config.Vault, Discover: config.discover, Try: u.try,
		ClientSecret: config.OAuth.ClientSecret, RedirectPort: config.OAuth.RedirectPort,
	}
	return u
}

// Personal returns the system to which each user connects, or nil if all share one login.
func (c *Client) Personal() *personal.System {
	if c.users == nil {
		return nil
	}
	return c.users.system
}

func (u *users) newClient(login func() *personal.Login) *Client {
	client := newClient(u.server.name, u.server.config)
	client.login = login
	return client
}

// try lists the tools with credentials that are on trial.
func (u *users) try(ctx context.Context) error {
	client := u.newClient(func() *personal.Login { return personal.LoginFrom(ctx) })
	defer client.Close()
	_, err := client.list(ctx)
	return err
}

// clientOf returns the client for a user's account. It is closed once no call can be waiting in it.
func (u *users) clientOf(user string, account *werk.PersonalAccount) (*Client, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed {
		return nil, errClosed
	}
	lifetime := parkLimit + 2*u.server.config.Timeout
	known := u.byUser[user]
	if known != nil && known.account == account.ID && known.idle.Stop() {
		known.idle.Reset(lifetime)
		return known.Client, nil
	}
	if known != nil {
		go known.Disconnect()
	}
	own := &userClient{account: account.ID}
	own.Client = u.newClient(func() *personal.Login { return u.system.Login(user, account) })
	own.idle = time.AfterFunc(lifetime, func() {
		u.forget(user, own)
		own.Close()
	})
	u.byUser[user] = own
	go u.endWithAccount(user, own, time.Tick(accountCheck))
	return own.Client, nil
}

func (u *users) forget(user string, own *userClient) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byUser[user] == own {
		delete(u.byUser, user)
	}
}

// endWithAccount ends a user's session and drops their tools once their account has been deleted.
func (u *users) endWithAccount(user string, own *userClient, ticks <-chan time.Time) {
	for isGone := false; !isGone; {
		select {
		case <-own.life.Done():
			return
		case <-ticks:
		}
		connection, err := u.system.Connection(own.life, user)
		isGone = err == nil && connection.Status == personal.None
	}
	u.forget(user, own)
	own.Disconnect()
	own.idle.Reset(u.server.config.Timeout) // A call that is under way may still end.
	if onChange := u.server.config.OnChange; onChange != nil {
		onChange()
	}
}

// each does something with all users' clients, side by side.
func (u *users) each(do func(*userClient)) {
	var group sync.WaitGroup
	u.mu.Lock()
	for _, client := range u.byUser {
		group.Go(func() { do(client) })
	}
	u.mu.Unlock()
	group.Wait()
}

func (u *users) close() {
	u.mu.Lock()
	u.closed = true
	u.mu.Unlock()
	u.each(func(client *userClient) {
		client.idle.Stop()
		client.Close()
	})
}

// clientFor returns the client through which a call goes.
func (c *Client) clientFor(call *werk.Call) (*Client, error) {
	if c.users == nil {
		return c, nil
	}
	return c.users.clientOf(call.User.ID, call.Account)
}
