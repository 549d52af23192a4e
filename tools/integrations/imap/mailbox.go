package imap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/werk/werk/internal/mailhead"
)

// MaxMailBytes is the size of the largest mail that is read, with its attachments as they are encoded.
const MaxMailBytes = 50 << 20

const (
	inbox    = "INBOX"
	slowPoll = 30 * time.Second
	// Small mails are downloaded together, so that a backlog does not cost a round trip each.
	batchMails = 100
	batchBytes = 1 << 20
)

// ErrRenumbered says that the folder has a new UIDVALIDITY, so that its old UIDs mean nothing.
var ErrRenumbered = errors.New("the mail server has renumbered the folder")

// A Mailbox reads the mail that arrives in one folder. It changes nothing, not even a
// flag, and serves one goroutine. After an error, close it and open another.
type Mailbox struct {
	connection *connection
	verifier   mailhead.Verifier
	folder     string
	validity   uint32
	last       uint32
	poll       time.Duration
	unwatch    func() bool
}

// A Message is a mail as the server has it.
type Message struct {
	UID      uint32
	Received time.Time
	Size     int64
	// Raw is nil for a mail that is larger than MaxMailBytes. From and Subject say which one that is.
	Raw           []byte
	From, Subject string
	Verified      bool // it is proven to come from the domain of From
}

// OpenMailbox connects to a folder; an empty name means the inbox. The connection is cut when ctx ends.
func OpenMailbox(ctx context.Context, config Config, folder string) (*Mailbox, error) {
	account, err := newAccount(config)
	if err != nil {
		return nil, err
	}
	c, err := account.connect(ctx)
	if err != nil {
		return nil, err
	}
	m := &Mailbox{connection: c, verifier: account.verifier, folder: cmp.Or(folder, inbox), poll: slowPoll}
	if err := m.open(ctx); err != nil {
		c.close()
		return nil, err
	}
	m.unwatch = context.AfterFunc(ctx, c.close)
	return m, nil
}

func (m *Mailbox) open(ctx context.Context) error {
	folder, err := m.connection.open(ctx, m.folder, readOnly)
	if err != nil {
		return err
	}
	m.validity = folder.UIDValidity
	if folder.UIDNext > 0 {
		m.last = uint32(folder.UIDNext) - 1
		return nil
	}
	if folder.NumMessages == 0 {
		return nil
	}
	// Some servers do not say which UID comes next.
	newest := imap.SeqSetNum(folder.NumMessages)
	uids, err := m.connection.search(ctx, &imap.SearchCriteria{SeqNum: []imap.SeqSet{newest}})
	if err != nil || len(uids) == 0 {
		return cmp.Or(err, errors.New("the mail server does not say which mail is the newest"))
	}
	m.last = uint32(uids[0])
	return nil
}

// Validity returns the folder's UIDVALIDITY. UIDs mean something only together with it.
func (m *Mailbox) Validity() uint32 { return m.validity }

// Last returns a UID that all mail arriving after the opening exceeds.
func (m *Mailbox) Last() uint32 { return m.last }

// Close ends the connection.
func (m *Mailbox) Close() error {
	m.unwatch()
	m.connection.close()
	return nil
}

// After yields the mails above a UID, in ascending order, and ends at the first error. Unless since
// is zero, it leaves out those received before that second. It holds one mail, or 1 MB of small ones.
func (m *Mailbox) After(ctx context.Context, uid uint32, since time.Time) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		uids, err := m.uidsAfter(ctx, uid, since)
		if err != nil {
			yield(Message{}, err)
			return
		}
		for page := range slices.Chunk(uids, batchMails) {
			messages, err := m.list(ctx, page, since)
			for err == nil && len(messages) > 0 {
				var batch []Message
				count := batchLength(messages)
				batch, err = m.download(ctx, messages[:count])
				messages = messages[count:]
				for _, message := range batch {
					if !yield(message, nil) {
						return
					}
				}
			}
			if err != nil {
				yield(Message{}, err)
				return
			}
		}
	}
}

func (m *Mailbox) uidsAfter(ctx context.Context, uid uint32, since time.Time) ([]imap.UID, error) {
	c := m.connection
	// A search may see only the mail that the server has announced.
	if err := c.do(ctx, commandTimeout, func() error { return c.client.Noop().Wait() }); err != nil {
		return nil, err
	}
	select {
	case <-c.arrived:
	default:
	}
	criteria := &imap.SearchCriteria{UID: []imap.UIDSet{{{Start: imap.UID(uid) + 1}}}}
	if !since.IsZero() {
		criteria.Since = since.AddDate(0, 0, -2) // The server compares days, in a zone of its own.
	}
	uids, err := c.search(ctx, criteria)
	// An open range always includes the newest mail, even one below its start.
	return slices.DeleteFunc(uids, func(found imap.UID) bool { return uint32(found) <= uid }), err
}

// list returns the sizes and times of mails, without their content.
func (m *Mailbox) list(ctx context.Context, uids []imap.UID, since time.Time) (messages []Message, err error) {
	mails, err := m.connection.fetch(ctx, uids, imap.FetchOptions{InternalDate: true, RFC822Size: true})
	if err != nil {
		return nil, err
	}
	for _, uid := range uids {
		mail := mails[uid]
		if mail == nil {
			if err := m.checkGone(ctx, uid); err != nil {
				return nil, err
			}
		} else if !mail.InternalDate.Before(since.Truncate(time.Second)) {
			messages = append(messages, Message{UID: uint32(uid), Received: mail.InternalDate, Size: mail.RFC822Size})
		}
	}
	return messages, nil
}

func batchLength(messages []Message) int {
	count, size := 1, messages[0].Size
	for count < len(messages) && size+messages[count].Size <= batchBytes {
		size += messages[count].Size
		count++
	}
	return count
}

// download returns mails with their content. With an error, it returns those before the one that failed.
func (m *Mailbox) download(ctx context.Context, listed []Message) (messages []Message, err error) {
	var uids []imap.UID
	for _, message := range listed {
		uids = append(uids, imap.UID(message.UID))
	}
	part := imap.PartSpecifierNone
	if listed[0].Size > MaxMailBytes { // Such a mail is alone in its batch.
		part = imap.PartSpecifierHeader
	}
	contents, err := m.connection.content(ctx, uids, part)
	if err != nil {
		return nil, err
	}
	for _, message := range listed {
		raw := contents[imap.UID(message.UID)]
		if len(raw) == 0 && (raw == nil || message.Size > 0) {
			if err := m.checkGone(ctx, imap.UID(message.UID)); err != nil {
				return messages, err
			}
			continue
		}
		message.Size = max(message.Size, int64(len(raw)))
		if message.Size <= MaxMailBytes {
			message.Raw = raw
		}
		if header, err := mailhead.Read(raw); err == nil {
			message.From, message.Subject = header.From(), header.Subject()
			message.Verified = m.verifier.Verified(ctx, header)
		}
		if ctx.Err() != nil { // A check that was cut short is no verdict.
			return messages, context.Cause(ctx)
		}
		messages = append(messages, message)
	}
	return messages, nil
}

// checkGone fails unless someone has removed a mail that the server did not give, so that no cursor passes it.
func (m *Mailbox) checkGone(ctx context.Context, uid imap.UID) error {
	if err := m.reopen(ctx); err != nil {
		return err
	}
	found, err := m.connection.search(ctx, &imap.SearchCriteria{UID: []imap.UIDSet{imap.UIDSetNum(uid)}})
	if err == nil && len(found) > 0 {
		return fmt.Errorf("the mail server lists mail %d in %s, but does not give it", uid, m.folder)
	}
	return err
}

// reopen takes a fresh look at the folder, which may have been replaced or have new mail.
func (m *Mailbox) reopen(ctx context.Context) error {
	folder, err := m.connection.open(ctx, m.folder, readOnly)
	if err == nil && folder.UIDValidity != m.validity {
		return ErrRenumbered
	}
	return err
}

// Wait returns when there may be mail that the last [Mailbox.After] has not seen: when the server
// announces some, and at the latest after 30 seconds. That also finds a connection that has died.
func (m *Mailbox) Wait(ctx context.Context) error {
	c := m.connection
	announced := false
	err := c.do(ctx, m.poll+commandTimeout, func() (err error) {
		if !c.client.Caps().Has(imap.CapIdle) {
			announced, err = m.await()
			return err
		}
		idle, err := c.client.Idle()
		if err != nil {
			return err
		}
		announced, err = m.await()
		return cmp.Or(err, idle.Close(), idle.Wait())
	})
	if err != nil || announced {
		return err
	}
	return m.reopen(ctx)
}

// await reports whether the server announces mail before the next poll is due.
func (m *Mailbox) await() (bool, error) {
	select {
	case <-m.connection.arrived:
		return true, nil
	case <-time.After(m.poll):
		return false, nil
	case <-m.connection.client.Closed():
		return false, errors.New("the connection to the mail server has ended")
	}
}
