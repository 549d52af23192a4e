package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
)

// The descriptions of the tool that connects an account. They name no user, so that users share a cached prefix.
const (
	pleaseConnect = "Connects the user's own account for %s, whose tools you then get. " +
		"Use it when the task needs %[1]s. Do not use it otherwise, and never ask the user for credentials. " +
		"It does not return any data."
	alreadyConnected = "Confirms that the user's account for %s is connected. Use it when they ask about that. " +
		"Do not use it before the other tools of %[1]s, which you already have. It does not return any data."
)

// CatalogueFor returns the tools that a user has on a server with personal accounts. Until they have connected,
// that is one tool which asks them to. The result stays valid until OnChange is called or holds reports false.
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
		return &Catalogue{Tools: []werk.Tool{c.connectTool(pleaseConnect)}}, holds
	}
	catalogue := c.importTools(listed, err)
	if err == nil || listed != nil { // The call that has waited for the account still needs its tool.
		catalogue.Tools = append(catalogue.Tools, c.connectTool(alreadyConnected))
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

// connectTool does nothing but need the account, so that its call waits until there is one.
func (c *Client) connectTool(text string) werk.Tool {
	description := fmt.Sprintf(text, c.name)
	if c.config.Description != "" {
		description += "\nAbout " + c.name + ": " + c.config.Description
	}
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
