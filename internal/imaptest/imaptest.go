// Package imaptest is an IMAP server in memory, for tests.
package imaptest

import (
	"bytes"
	"io"
	"log"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

// A Server has one account, with an INBOX. It is safe for concurrent use.
type Server struct {
	URL string // with name and password

	t    testing.TB
	user *imapmemserver.User

	mu          sync.Mutex // guards the two maps, and keeps deliveries out of a renumbering
	delivered   map[string][]delivery
	connections map[net.Conn]bool
}

type delivery struct {
	raw []byte
	at  time.Time
}

// Start starts a server on loopback, and stops it when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{
		URL:         "imap://office:mailbox-password@" + listener.Addr().String(),
		t:           t,
		user:        imapmemserver.NewUser("office", "mailbox-password"),
		delivered:   map[string][]delivery{},
		connections: map[net.Conn]bool{},
	}
	s.check(s.user.Create("INBOX", nil))
	accounts := imapmemserver.New()
	accounts.AddUser(s.user)
	server := imapserver.New(&imapserver.Options{
		NewSession: func(conn *imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.connections[conn.NetConn()] = true
			return accounts.NewSession(), nil, nil
		},
		Caps:         imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapMove: {}, imap.CapUIDPlus: {}},
		InsecureAuth: true,
		Logger:       log.New(io.Discard, "", 0),
	})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Deliver puts a mail into a folder, which it makes if need be.
func (s *Server) Deliver(folder string, raw []byte) { s.DeliverAt(folder, raw, time.Now()) }

// DeliverAt is Deliver for a mail that arrived at another time.
func (s *Server) DeliverAt(folder string, raw []byte, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.user.Create(folder, nil) // It fails if the folder exists.
	s.delivered[folder] = append(s.delivered[folder], delivery{raw, at})
	s.add(folder, delivery{raw, at})
}

// Renumber gives a folder a new UIDVALIDITY and ends all connections, as a server does after
// a restore. The folder then holds every mail that was delivered to it, with its old date.
func (s *Server) Renumber(folder string) {
	s.mu.Lock()
	s.check(s.user.Delete(folder))
	s.check(s.user.Create(folder, nil))
	for _, mail := range s.delivered[folder] {
		s.add(folder, mail)
	}
	s.mu.Unlock()
	s.DropConnections()
}

// DropConnections closes every connection without a word.
func (s *Server) DropConnections() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.connections {
		conn.Close()
	}
	clear(s.connections)
}

// Count returns the number of mails in a folder, or zero if there is no such folder.
func (s *Server) Count(folder string) int {
	status, err := s.user.Status(folder, &imap.StatusOptions{NumMessages: true})
	if err != nil {
		return 0
	}
	return int(*status.NumMessages)
}

func (s *Server) add(folder string, mail delivery) {
	_, err := s.user.Append(folder, bytes.NewReader(mail.raw), &imap.AppendOptions{Time: mail.at})
	s.check(err)
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Errorf("the test's IMAP server: %v", err)
	}
}
