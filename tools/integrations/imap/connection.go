package imap

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/tools/integrations"
)

const (
	commandTimeout  = time.Minute
	downloadTimeout = 10 * time.Minute
)

var errSilent = errors.New("the mail server does not answer")

// An account is where the mail lies. Each use of it has a connection of its own.
type account struct {
	integrations.MailServer
	verifier mailhead.Verifier
	roots    *x509.CertPool // nil means the system's
}

func newAccount(config Config) (*account, error) {
	server, err := integrations.MailProtocol{Scheme: "imap", Port: 143, TLSPort: 993}.Server(config.URL, config.Auth)
	verifier := mailhead.Verifier{Server: config.VerifiedBy, LookupTXT: config.LookupTXT}
	return &account{MailServer: server, verifier: verifier}, err
}

// Check logs in and opens the inbox.
func (a *account) Check(ctx context.Context) (string, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return a.Address(), err
	}
	defer c.close()
	folder, err := c.open(ctx, inbox, readOnly)
	if err != nil {
		return a.Address(), err
	}
	return fmt.Sprintf("%s, %d mails in %s", a.Address(), folder.NumMessages, inbox), nil
}

// Close does nothing, since no connection outlives its use.
func (*account) Close() error { return nil }

// A connection is logged in, and serves one goroutine.
type connection struct {
	conn    net.Conn
	client  *imapclient.Client
	arrived chan struct{} // holds a value once the server has announced mail
}

func (a *account) connect(ctx context.Context) (c *connection, err error) {
	if a.Login == nil {
		return nil, errors.New("the url names no user")
	}
	err = a.LogIn(ctx, func(credentials integrations.Credentials) error {
		c, err = a.dial(ctx)
		if err != nil {
			return fmt.Errorf("cannot reach the mail server: %w", err)
		}
		err = c.do(ctx, commandTimeout, func() error { return c.logIn(credentials) })
		if err != nil {
			c.close()
		}
		return err
	})
	return c, err
}

func (a *account) dial(ctx context.Context) (*connection, error) {
	dialer := net.Dialer{Timeout: integrations.ConnectTimeout, Control: dial.Control}
	conn, err := dialer.DialContext(ctx, "tcp", a.Address())
	if err != nil {
		return nil, err
	}
	c := &connection{conn: conn, arrived: make(chan struct{}, 1)}
	options := &imapclient.Options{
		TLSConfig:             &tls.Config{ServerName: a.Host, RootCAs: a.roots},
		UnilateralDataHandler: &imapclient.UnilateralDataHandler{Mailbox: c.announce},
	}
	err = c.do(ctx, 2*integrations.ConnectTimeout, func() (err error) {
		switch {
		case a.StartTLS:
			c.client, err = imapclient.NewStartTLS(conn, options)
			if err != nil {
				return fmt.Errorf("STARTTLS failed, and no password is sent without it: %w", err)
			}
			return nil
		case a.ImplicitTLS:
			secured := tls.Client(conn, options.TLSConfig)
			if err := secured.Handshake(); err != nil {
				return err
			}
			c.client = imapclient.New(secured, options)
		default:
			c.client = imapclient.New(conn, options)
		}
		return c.client.WaitGreeting()
	})
	if err != nil {
		conn.Close()
	}
	return c, err
}

func (c *connection) announce(data *imapclient.UnilateralDataMailbox) {
	if data.NumMessages == nil {
		return
	}
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *connection) logIn(credentials integrations.Credentials) (err error) {
	if credentials.Token != "" {
		err = c.client.Authenticate(xoauth2(credentials))
	} else {
		err = c.client.Login(credentials.Username, credentials.Password).Wait()
	}
	refusal, refused := errors.AsType[*imap.Error](err)
	if !refused {
		return err
	}
	switch refusal.Code {
	case imap.ResponseCodeUnavailable, imap.ResponseCodeLimit, imap.ResponseCodeInUse, imap.ResponseCodeServerBug:
		return reason.With(fmt.Errorf("the mail server takes no login just now: %s", refusal.Text), "system_busy")
	}
	return fmt.Errorf("%w: %s", integrations.ErrLoginRefused, refusal.Text)
}

// xoauth2 is the SASL mechanism with which Google and Microsoft take a token.
type xoauth2 integrations.Credentials

func (x xoauth2) Start() (string, []byte, error) {
	return "XOAUTH2", []byte("user=" + x.Username + "\x01auth=Bearer " + x.Token + "\x01\x01"), nil
}

// Next acknowledges the details of a refusal, which the server then completes.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }

// do runs commands, and cuts the connection if ctx ends or the server takes too long.
func (c *connection) do(ctx context.Context, limit time.Duration, commands func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errSilent)
	defer cancel()
	defer context.AfterFunc(ctx, c.close)()
	err := commands()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *connection) close() { c.conn.Close() }

// access says whether a folder is opened so that it can be changed.
type access bool

const (
	readOnly access = false
	writable access = true
)

func (c *connection) open(ctx context.Context, name string, mode access) (folder *imap.SelectData, err error) {
	err = c.do(ctx, commandTimeout, func() error {
		folder, err = c.client.Select(name, &imap.SelectOptions{ReadOnly: mode == readOnly}).Wait()
		return err
	})
	refusal, refused := errors.AsType[*imap.Error](err)
	if !refused {
		return folder, err
	}
	names, listErr := c.folders(ctx)
	if listErr == nil && !hasFolder(names, name) {
		return nil, errNoFolder(name, names)
	}
	return nil, fmt.Errorf("the folder %s cannot be opened: %s", name, refusal.Text)
}

func (c *connection) folders(ctx context.Context) (names []string, err error) {
	err = c.do(ctx, commandTimeout, func() error {
		folders, err := c.client.List("", "*", nil).Collect()
		for _, folder := range folders {
			if !slices.Contains(folder.Attrs, imap.MailboxAttrNoSelect) {
				names = append(names, folder.Mailbox)
			}
		}
		return err
	})
	slices.Sort(names)
	return names, err
}

func hasFolder(names []string, name string) bool {
	return slices.Contains(names, name) || strings.EqualFold(name, inbox)
}

func errNoFolder(name string, names []string) error {
	return fmt.Errorf("there is no folder %q%s", name, nearest.Hint(name, names))
}

// search returns the UIDs of the mails that match, in ascending order.
func (c *connection) search(ctx context.Context, criteria *imap.SearchCriteria) (uids []imap.UID, err error) {
	err = c.do(ctx, commandTimeout, func() error {
		found, err := c.client.UIDSearch(criteria, nil).Wait()
		if err == nil {
			uids = found.AllUIDs()
		}
		return err
	})
	slices.Sort(uids)
	return uids, err
}

// fetch returns what the server has of these mails, by UID. One that is gone is missing.
func (c *connection) fetch(
	ctx context.Context, uids []imap.UID, options imap.FetchOptions,
) (map[imap.UID]*imapclient.FetchMessageBuffer, error) {
	mails := map[imap.UID]*imapclient.FetchMessageBuffer{}
	if len(uids) == 0 {
		return mails, nil
	}
	options.UID = true
	return mails, c.do(ctx, downloadTimeout, func() error {
		fetched, err := c.client.Fetch(imap.UIDSetNum(uids...), &options).Collect()
		for _, mail := range fetched {
			// The server may also report, unasked, that someone has changed a mail's flags.
			if len(mail.BodySection) > 0 || !mail.InternalDate.IsZero() {
				mails[mail.UID] = mail
			}
		}
		return err
	})
}

// content returns whole mails, or only their headers, and marks none as seen. Of a
// mail that is larger than the server has said, it takes one byte more than the limit.
func (c *connection) content(
	ctx context.Context, uids []imap.UID, part imap.PartSpecifier,
) (map[imap.UID][]byte, error) {
	section := &imap.FetchItemBodySection{Specifier: part, Peek: true}
	if part == imap.PartSpecifierNone {
		section.Partial = &imap.SectionPartial{Size: MaxMailBytes + 1}
	}
	mails, err := c.fetch(ctx, uids, imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{section}})
	contents := map[imap.UID][]byte{}
	for uid, mail := range mails {
		if len(mail.BodySection) > 0 && mail.BodySection[0].Bytes != nil {
			contents[uid] = mail.BodySection[0].Bytes
		}
	}
	return contents, err
}
