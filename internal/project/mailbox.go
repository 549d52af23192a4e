package project

import (
	"context"
	"fmt"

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
