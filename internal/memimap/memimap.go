// Package memimap is an IMAP server in memory, for the demo and for tests.
package memimap

import (
	"bytes"
	"io"
	"log"
	"net"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

// A Server has one account, with an INBOX. It is safe for concurrent use.
type Server struct {
	URL string // with name and password

	server  *imapserver.Server
	watched chan struct{}
	user    *imapmemserver.User

	mu          sync.Mutex // guards the two maps, and keeps deliveries out of a renumbering
	delivered   map[string][]delivery
	connections map[net.Conn]bool
}

type delivery struct {
	raw []byte
	at  time.Time
}

// Start starts a server on loopback.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:         "imap://office:mailbox-password@" + listener.Addr().String(),
		watched:     make(chan struct{}),
		user:        imapmemserver.NewUser("office", "mailbox-password"),
		delivered:   map[string][]delivery{},
		connections: map[net.Conn]bool{},
	}
	s.create("INBOX")
	onIdle := sync.OnceFunc(func() { close(s.watched) })
	accounts := imapmemserver.New()
	accounts.AddUser(s.user)
	s.server = imapserver.New(&imapserver.Options{
		NewSession: func(conn *imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.connections[conn.NetConn()] = true
			return session{accounts.NewSession().(imapserver.SessionIMAP4rev2), onIdle}, nil, nil
		},
		Caps:         imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapMove: {}, imap.CapUIDPlus: {}},
		InsecureAuth: true,
		Logger:       log.New(io.Discard, "", 0),
	})
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

type session struct {
	imapserver.SessionIMAP4rev2
	onIdle func()
}

func (s session) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	s.onIdle()
	return s.SessionIMAP4rev2.Idle(w, stop)
}

// Watched is closed once a client has begun to wait for new mail.
func (s *Server) Watched() <-chan struct{} { return s.watched }

// Close stops the server.
func (s *Server) Close() error { return s.server.Close() }

// Deliver puts a mail into a folder, which it makes if need be.
func (s *Server) Deliver(folder string, raw []byte) { s.DeliverAt(folder, raw, time.Now()) }

// DeliverAt is Deliver for a mail that arrived at another time.
func (s *Server) DeliverAt(folder string, raw []byte, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.create(folder)
	s.delivered[folder] = append(s.delivered[folder], delivery{raw, at})
	s.add(folder, delivery{raw, at})
}

// Renumber gives a folder a new UIDVALIDITY and ends all connections, as a server does after
// a restore. The folder then holds every mail that was delivered to it, with its old date.
func (s *Server) Renumber(folder string) {
	s.mu.Lock()
	_ = s.user.Delete(folder) // It fails only if there is no such folder.
	s.create(folder)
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

func (s *Server) create(folder string) {
	_ = s.user.Create(folder, nil) // It fails only if the folder exists.
}

// add cannot fail, since the folder has been made.
func (s *Server) add(folder string, mail delivery) {
	_, _ = s.user.Append(folder, bytes.NewReader(mail.raw), &imap.AppendOptions{Time: mail.at})
}
