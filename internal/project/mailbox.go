package project

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/werk/werk/tools/integrations/imap"
)

// Mailbox connects to a folder of an imap integration. The connection is cut when ctx ends.
func (s *Integrations) Mailbox(ctx context.Context, name, folder string) (*imap.Mailbox, error) {
	c := s.byName[name]
	if c == nil {
		return nil, fmt.Errorf("there is no integration %q", name)
	}
	config, isIMAP := c.config.(imap.Config)
	if !isIMAP {
		return nil, fmt.Errorf("the integration %s is not of type imap", name)
	}
	if c.unset != nil {
		return nil, c.unset
	}
	return imap.OpenMailbox(ctx, config, folder)
}

// MailAccount returns the user and the host of an imap integration.
func (s *Integrations) MailAccount(name string) (user, host string) {
	if s.byName[name] == nil {
		return "", ""
	}
	config, _ := s.byName[name].config.(imap.Config)
	address, err := url.Parse(config.URL)
	if err != nil {
		return "", "" // Connecting will say what is wrong.
	}
	return strings.ToLower(address.User.Username()), strings.ToLower(address.Hostname())
}
