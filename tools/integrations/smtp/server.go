package smtp

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/tools/integrations"
)

// mailServer is where mail is handed over.
type mailServer struct {
	integrations.MailServer
	roots *x509.CertPool // nil means the system's
}

func newMailServer(config Config) (mailServer, error) {
	server, err := integrations.MailProtocol{Scheme: "smtp", Port: 587, TLSPort: 465}.Server(config.URL, config.Auth)
	return mailServer{MailServer: server}, err
}

// Check connects and logs in.
func (s mailServer) Check(ctx context.Context) (string, error) {
	return s.Address(), s.session(ctx, func(*smtp.Client) error { return nil })
}

// Close does nothing, since each mail has a connection of its own.
func (mailServer) Close() error { return nil }

// session connects, secures the connection, logs in and calls use. The
// connection is cut when ctx ends.
func (s mailServer) session(ctx context.Context, use func(*smtp.Client) error) error {
	return s.LogIn(ctx, func(account integrations.Credentials) error { return s.sessionAs(ctx, account, use) })
}

func (s mailServer) sessionAs(
	ctx context.Context, account integrations.Credentials, use func(*smtp.Client) error,
) error {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	secure := &tls.Config{ServerName: s.Host, RootCAs: s.roots}
	options := []mail.Option{
		mail.WithPort(s.Port),
		mail.WithTLSConfig(secure),
		mail.WithTLSPolicy(mail.NoTLS),
		mail.WithTimeout(2 * integrations.ConnectTimeout),
		mail.WithDialContextFunc(func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := dial.Context(dialing, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { conn.Close() })
			if s.ImplicitTLS {
				return tls.Client(conn, secure), nil
			}
			return conn, nil
		}),
	}
	if s.StartTLS {
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	dialer, err := mail.NewClient(s.Host, options...)
	if err != nil {
		return err
	}
	client, err := dialer.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return reason.With(fmt.Errorf("cannot reach the mail server: %w", err), "mail_unreachable")
	}
	if err := s.authenticate(client, account); err != nil {
		return loginError(err)
	}
	// From here on ctx sets the time limit; servers may check a mail for minutes.
	if err := client.UpdateDeadline(10 * time.Minute); err != nil {
		return err
	}
	if err := use(client); err != nil {
		return err
	}
	_ = client.UpdateDeadline(time.Second)
	_ = client.Quit() // The work is done, even if QUIT fails.
	return nil
}

// loginError distinguishes refused credentials from a failure that says nothing about them.
func loginError(err error) error {
	const firstPermanentCode = 500
	answer, answered := errors.AsType[*textproto.Error](err)
	if answered && answer.Code >= firstPermanentCode {
		return fmt.Errorf("%w: %w", integrations.ErrLoginRefused, err)
	}
	return reason.With(fmt.Errorf("cannot log in to the mail server: %w", err), "mail_unreachable")
}

func (s mailServer) authenticate(client *smtp.Client, account integrations.Credentials) error {
	if s.Login == nil {
		return nil
	}
	const withoutTLS = true // session has already insisted on TLS where it is needed
	if account.Token != "" {
		return client.Auth(smtp.XOAuth2Auth(account.Username, account.Token))
	}
	_, offered := client.Extension("AUTH")
	if strings.Contains(offered, "LOGIN") && !strings.Contains(offered, "PLAIN") {
		return client.Auth(smtp.LoginAuth(account.Username, account.Password, s.Host, withoutTLS))
	}
	return client.Auth(smtp.PlainAuth("", account.Username, account.Password, s.Host, withoutTLS))
}

// send delivers a message to all its recipients or to none. The server acts on
// the dot that ends the message: a failure before it, or a refusal of it, is
// certain, and silence after it is not.
func (s mailServer) send(ctx context.Context, message *mail.Msg) error {
	unanswered := false
	err := s.session(ctx, func(client *smtp.Client) error {
		data, err := sendAllButTheDot(client, message)
		if err != nil {
			return err
		}
		if err := werk.CallFrom(ctx).MayAct(); err != nil {
			return err
		}
		err = data.Close()
		_, refused := errors.AsType[*textproto.Error](err)
		unanswered = err != nil && !refused
		return err
	})
	switch {
	case err == nil:
		return nil
	case unanswered:
		return werk.Unknown(fmt.Errorf("the mail was handed over, but the server did not confirm it: %w", err))
	}
	return werk.NotDone(reason.Default(fmt.Errorf("the mail was not sent: %w", err), "mail_refused"))
}

// sendAllButTheDot sends the envelope and the content. Closing its result sends the dot.
func sendAllButTheDot(client *smtp.Client, message *mail.Msg) (io.Closer, error) {
	var content bytes.Buffer
	_, renderErr := message.WriteTo(&content)
	sender, senderErr := message.GetSender(false)
	recipients, recipientsErr := message.GetRecipients()
	if err := errors.Join(renderErr, senderErr, recipientsErr); err != nil {
		return nil, err
	}
	// A relay may bounce a mail that is marked SMTPUTF8 where the next server
	// lacks that, so only one that needs the mark gets it.
	client.SkipSMTPUTF8(isASCII(content.String()) && isASCII(strings.Join(recipients, "")))
	if err := client.Mail(sender); err != nil {
		return nil, fmt.Errorf("the mail server did not accept the sender %s: %w", sender, err)
	}
	for _, recipient := range recipients {
		if err := client.Rcpt(recipient); err != nil {
			err = fmt.Errorf("the mail server did not accept the recipient %s: %w", recipient, err)
			return nil, reason.With(err, "recipient_refused", "address", strings.Trim(recipient, "<>"))
		}
	}
	data, err := client.Data()
	if err != nil {
		return nil, err
	}
	_, err = data.Write(content.Bytes())
	return data, err
}
