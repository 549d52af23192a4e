package app

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/records"
)

func TestAMemberCannotBlockASchedule(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{
		"workflows/round.yaml": roundFile + "schedule: {cron: '0 8 1 1 *', as: bob@example.com}",
	})
	lookalike := jsonObject{"agent": "workflow:round", "message": "Scheduled for 2020-01-01 08:00 UTC"}
	s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", lookalike)), werk.Waiting)
	for _, years := range []int{0, 3} {
		s.check(s.jobs.FireSchedules(t.Context(), time.Now().AddDate(years, 0, 0)))
	}
	s.bob.expect(200, "GET /runs", nil).has(`"origin":"schedule"`)
}

// greylist is a mail server that turns Bob's first mail away for the moment.
type greylist struct {
	mu        sync.Mutex
	deferred  bool
	delivered []string
}

type greylistSession struct {
	*greylist
	to string
}

func (g *greylist) NewSession(*smtp.Conn) (smtp.Session, error) {
	return &greylistSession{greylist: g}, nil
}

func (*greylistSession) Reset()                               {}
func (*greylistSession) Logout() error                        { return nil }
func (*greylistSession) Mail(string, *smtp.MailOptions) error { return nil }

func (s *greylistSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if to == bobID && !s.deferred {
		s.deferred = true
		return &smtp.SMTPError{Code: 451, Message: "try again later"}
	}
	s.to = to
	return nil
}

func (s *greylistSession) Data(io.Reader) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delivered = append(s.delivered, s.to)
	return nil
}

func TestANoticeIsTriedAgainOnlyForWhoeverMissedIt(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	mailbox := &greylist{}
	mailServer := smtp.NewServer(mailbox)
	go func() { _ = mailServer.Serve(listener) }()
	defer mailServer.Close()
	s := newTestSite(t, map[string]string{
		"werk.yaml":              strings.Replace(siteSettings, "[accounting]", "[accounting], notify: {via: post}", 1),
		"integrations/post.yaml": fmt.Sprintf("type: smtp\nurl: smtp://%s\nfrom: werk@example.com", listener.Addr()),
	})
	s.addUser(accounts.Account{Email: "cem@example.com", Teams: []string{"accounting"}})
	request := s.ada.ask("call pay {}", werk.Waiting).Pending[0]
	s.eventually("everyone was told", func() bool {
		told, err := s.Told(t.Context(), request.ID, records.ByMail)
		return err == nil && told[records.Everyone]
	})
	mailbox.mu.Lock()
	defer mailbox.mu.Unlock()
	if !slices.Equal(mailbox.delivered, []string{"cem@example.com", bobID}) {
		t.Errorf("delivered to %v", mailbox.delivered)
	}
}
