//go:build linux

package campaign

import (
	"io"
	"log"
	"net"
	"strings"

	"github.com/emersion/go-smtp"
)

// startPostbox starts the mail server of one node, so that a mail shows who
// sends it. It returns the variable that points the node at it.
func (c *campaign) startPostbox(node int) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(c, err)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &delivery{campaign: c, node: node, over: make(chan struct{})}, nil
	}))
	server.ErrorLog = log.New(io.Discard, "", 0) // Each kill breaks connections.
	go func() { _ = server.Serve(listener) }()
	c.Cleanup(func() { _ = server.Close() })
	return "MAIL_URL=smtp://" + listener.Addr().String()
}

// A delivery is one connection to a postbox.
type delivery struct {
	campaign *campaign
	node     int
	key      string
	over     chan struct{}
}

func (d *delivery) Mail(string, *smtp.MailOptions) error { return nil }
func (d *delivery) Reset()                               {}

// Rcpt may freeze the sender, which is then in the middle of its mail.
func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	key, _, _ := strings.Cut(to, "@")
	d.key = "/mail/" + key
	c := d.campaign
	if take(&c.world.mailFreezes) {
		sender := c.nodes[d.node]
		sender.turn.Lock()
		c.suspend(sender, "fault: node frozen in the middle of a mail")
		c.background.Go(func() { <-d.over }) // The audit must see what the sender does once it wakes.
	}
	return nil
}

func (d *delivery) Data(message io.Reader) error {
	if _, err := io.Copy(io.Discard, message); err != nil {
		return err
	}
	d.campaign.world.record(d.key)
	return nil
}

func (d *delivery) Logout() error {
	close(d.over)
	return nil
}
