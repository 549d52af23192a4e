// Package imaptest gives a test an IMAP server in memory.
package imaptest

import (
	"testing"

	"github.com/werk/werk/internal/memimap"
)

// A Server has one account, with an INBOX.
type Server = memimap.Server

// Start starts a server on loopback, and stops it when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	server, err := memimap.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}
