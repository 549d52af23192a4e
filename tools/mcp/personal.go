package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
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
		u.mu.Lock()
		if u.byUser[user] == own {
			delete(u.byUser, user)
		}
		u.mu.Unlock()
		own.Close()
	})
	u.byUser[user] = own
	return own.Client, nil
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

// CatalogueFor returns the tools that a user has on a server with personal accounts. Until they have
// connected, that is one tool which asks them to. It holds until OnChange, or until holds reports false.
func (c *Client) CatalogueFor(ctx context.Context, user string) (_ *Catalogue, holds func(context.Context) bool) {
	system := c.users.system
	account, err := system.Account(ctx, user)
	failed := err != nil
	holds = func(ctx context.Context) bool {
		now, err := system.Account(ctx, user)
		return err != nil || !failed && idOf(now) == idOf(account)
	}
	var listed []json.RawMessage
	if err == nil {
		listed, err = c.users.list(ctx, user, account)
	}
	_, lapsed := errors.AsType[*werk.NotConnected](err)
	if listed == nil && (account == nil || lapsed) {
		return &Catalogue{Tools: []werk.Tool{c.connectTool(c.invitation())}}, holds
	}
	catalogue := c.importTools(listed, err)
	if err == nil || listed != nil { // The call that has waited for the account still needs its tool.
		const text = "Do not call this: the user has connected their account for %s, and you have its tools."
		catalogue.Tools = append(catalogue.Tools, c.connectTool(fmt.Sprintf(text, c.name)))
	}
	return catalogue, holds
}

func idOf(account *werk.PersonalAccount) string {
	if account == nil {
		return ""
	}
	return account.ID
}

// list returns a user's tools. While the server cannot be asked, they are those that it listed last,
// on any node: a call that waits for its approval must not lose its tool when the account lapses.
func (u *users) list(ctx context.Context, user string, account *werk.PersonalAccount) ([]json.RawMessage, error) {
	var kept []json.RawMessage
	err := u.system.Kept(ctx, user, &kept)
	if err != nil || account == nil {
		return kept, err
	}
	client, err := u.clientOf(user, account)
	if err != nil {
		return kept, err
	}
	catalogue := client.Catalogue(ctx)
	if _, wasLapsed := errors.AsType[*werk.NotConnected](catalogue.Err); wasLapsed {
		catalogue = client.Refresh(ctx)
	}
	if catalogue.Err != nil {
		return kept, catalogue.Err
	}
	// Compacted, the list is the same whether it comes from the server or the store.
	var listed []json.RawMessage
	encoded, err := json.Marshal(catalogue.Listed)
	if err := errors.Join(err, json.Unmarshal(encoded, &listed)); err != nil {
		return kept, err
	}
	if slices.EqualFunc(listed, kept, slices.Equal) {
		return listed, nil
	}
	return listed, u.system.Keep(ctx, user, listed)
}

// invitation is the same for all who have not connected, so that they share a cached prefix.
func (c *Client) invitation() string {
	const text = "Connects the user's own account for %s, whose tools you then get. Call it when the task needs %[1]s. " +
		"It does nothing else, and takes no credentials: never ask the user for any."
	description := fmt.Sprintf(text, c.name)
	if c.config.Description != "" {
		description += "\nAbout " + c.name + ": " + c.config.Description
	}
	return description
}

// connectTool does nothing but need the account, so that its call waits until there is one.
func (c *Client) connectTool(description string) werk.Tool {
	return c.users.system.Bind(werk.Tool{
		Definition: werk.Definition{
			Name: toolschema.LegalName(c.name + "_connect"), Description: description,
			InputSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		},
		Effect: werk.Read, Family: "mcp", Source: c.name, Public: true, Trusted: true,
		Run: func(context.Context, *werk.Call) (werk.Result, error) {
			return werk.Result{Text: "The account is connected. Go on with the tools of " + c.name + "."}, nil
		},
	})
}

// NamedTool returns a tool of a server with personal accounts for a workflow or a lookup, which name it
// before anybody has connected. Its arguments are checked against each caller's own list, and only
// Config.Reads can make it a read.
func (c *Client) NamedTool(name, remoteName string) (werk.Tool, error) {
	if len(c.config.Tools) > 0 && !slices.Contains(c.config.Tools, remoteName) {
		return werk.Tool{}, fmt.Errorf("%w: %s is not among the tools of %s", werk.ErrNotFound, remoteName, c.name)
	}
	tool, err := c.importTool(name, remoteTool{Name: remoteName, InputSchema: json.RawMessage(`{"type":"object"}`)})
	tool.Describe = func(ctx context.Context, call *werk.Call) (werk.Action, error) {
		if call.Account == nil { // A dry run shows a write without one.
			return werk.Action{}, nil
		}
		listed, err := c.users.list(ctx, call.User.ID, call.Account)
		if err != nil {
			return werk.Action{}, werk.NotDone(fmt.Errorf("MCP server %s cannot be reached: %w", c.name, err))
		}
		for _, raw := range listed {
			var remote remoteTool
			if json.Unmarshal(raw, &remote) == nil && remote.Name == remoteName {
				return werk.Action{Data: remote.InputSchema}, remote.validate(name, call)
			}
		}
		return werk.Action{}, fmt.Errorf("%s has no tool %q for this user", c.name, remoteName)
	}
	return tool, err
}
