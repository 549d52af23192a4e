package demo

import (
	"io"
	"log"
	"mime"
	"net"

	"github.com/emersion/go-smtp"
	"github.com/wneessen/go-mail"
)

// Mail is a mail as the demo's mailbox received it.
type Mail struct {
	To            []string
	Subject, Body string
}

// mailbox is an SMTP server on loopback that delivers nowhere.
type mailbox struct {
	server *smtp.Server
	url    string
}

func startMailbox(onMail func(Mail)) (*mailbox, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	newSession := func(*smtp.Conn) (smtp.Session, error) { return &delivery{onMail: onMail}, nil }
	server := smtp.NewServer(smtp.BackendFunc(newSession))
	server.ErrorLog = log.New(io.Discard, "", 0)
	go func() { _ = server.Serve(listener) }()
	return &mailbox{server, "smtp://" + listener.Addr().String()}, nil
}

type delivery struct {
	onMail func(Mail)
	to     []string
}

func (d *delivery) Reset()                               { d.to = nil }
func (d *delivery) Logout() error                        { return nil }
func (d *delivery) Mail(string, *smtp.MailOptions) error { return nil }

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.to = append(d.to, to)
	return nil
}

func (d *delivery) Data(content io.Reader) error {
	message, err := mail.EMLToMsgFromReader(content)
	if err != nil {
		return err
	}
	received := Mail{To: d.to}
	for _, subject := range message.GetGenHeader(mail.HeaderSubject) {
		received.Subject, _ = new(mime.WordDecoder).DecodeHeader(subject)
	}
	for _, part := range message.GetParts() {
		if part.GetContentType() == mail.TypeTextPlain {
			text, _ := part.GetContent()
			received.Body += string(text)
		}
	}
	if d.onMail != nil {
		d.onMail(received)
	}
	return nil
}
