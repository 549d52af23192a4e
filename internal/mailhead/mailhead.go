// Package mailhead reads the header of a mail: who sent it, whether that is
// proven, and whether a program wrote it. It links no document reader.
package mailhead

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // headers that are not in UTF-8
	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-message/textproto"
)

// FileName is the name under which the mail that started a run is a file of its thread.
const FileName = "mail.eml"

const (
	maxHeader = 1 << 20
	maxID     = 900 // leaves room in a header's line of 998 bytes
	// standInDomain ends the ID of a mail that came without one.
	standInDomain = "@no-id.invalid"
)

// ErrNotMail is in every error of [Read].
var ErrNotMail = errors.New("this is not a mail")

// A Header is the header of a mail.
type Header struct {
	fields mail.Header
	raw    []byte // the whole mail
	body   []byte
}

// Read reads the header of a mail, as a server gives it or a program saves it.
func Read(raw []byte) (*Header, error) {
	raw = bytes.TrimPrefix(raw, []byte("\ufeff"))
	if bytes.HasPrefix(raw, []byte("From ")) { // An mbox file begins each mail with such a line.
		_, raw, _ = bytes.Cut(raw, []byte("\n"))
	}
	limited := &io.LimitedReader{R: bytes.NewReader(raw), N: maxHeader}
	buffered := bufio.NewReader(limited)
	fields, err := textproto.ReadHeader(buffered)
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("%w: its header is larger than %d MB", ErrNotMail, maxHeader>>20)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%w: a line of its header has no name", ErrNotMail)
	case fields.Len() == 0:
		return nil, fmt.Errorf("%w: it has no header", ErrNotMail)
	}
	length := maxHeader - int(limited.N) - buffered.Buffered()
	return &Header{fields: mail.Header{Header: message.Header{Header: fields}}, raw: raw, body: raw[length:]}, nil
}

// Raw returns the whole mail, without what a file may have before it.
func (h *Header) Raw() []byte { return h.raw }

// From returns the sender's address in lower case. It is empty unless the mail
// names exactly one, since programs differ in which of several they show.
func (h *Header) From() string {
	from := h.Addresses("From")
	if len(from) != 1 || len(h.fields.Values("From")) != 1 {
		return ""
	}
	return from[0]
}

// Addresses returns the addresses in the named fields, in lower case and without names.
func (h *Header) Addresses(names ...string) []string {
	addresses := []string{}
	for _, name := range names {
		for _, value := range h.fields.Values(name) {
			for _, address := range parseAddresses(value) {
				addresses = append(addresses, strings.ToLower(address.Address))
			}
		}
	}
	return addresses
}

// parseAddresses also takes one address behind a name that lacks its quotes, as in Meier, Ann <ann@example.com>.
func parseAddresses(value string) []*mail.Address {
	list, err := mail.ParseAddressList(value)
	name, rest, bracketed := strings.Cut(value, "<")
	if err != nil && bracketed && !strings.Contains(name, "@") {
		list, _ = mail.ParseAddressList("<" + rest)
	}
	return list
}

// Subject returns the subject as one line.
func (h *Header) Subject() string {
	subject, _ := h.fields.Subject() // An unknown character set leaves it as it was written.
	return strings.ToValidUTF8(strings.Join(strings.Fields(subject), " "), "\ufffd")
}

// Date returns the time that the sender gives, in RFC 3339 with the sender's offset, or nothing.
func (h *Header) Date() string {
	date, err := h.fields.Date()
	if err != nil || date.IsZero() {
		return ""
	}
	return date.Format("2006-01-02T15:04:05Z07:00")
}

// ID returns the Message-ID without its brackets. A mail that has no usable one gets a stand-in, made of its Key.
func (h *Header) ID() string {
	value := h.fields.Get("Message-Id")
	if _, bracketed, found := strings.Cut(value, "<"); found {
		value, _, _ = strings.Cut(bracketed, ">")
	}
	id, err := ParseID(value)
	if err != nil {
		return h.Key() + standInDomain
	}
	return id
}

// ParseID returns a Message-ID without its brackets, if it is fit for a header.
func ParseID(text string) (string, error) {
	id := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "<"), ">")
	unfit := func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' }
	if id == "" || len(id) > maxID || strings.ContainsFunc(id, unfit) {
		return "", errors.New("it is not the ID of a mail, such as 4711@example.com")
	}
	return id, nil
}

// IsStandIn reports whether an ID is one that [Header.ID] has made up.
func IsStandIn(id string) bool { return strings.HasSuffix(id, standInDomain) }

// References returns the IDs of the earlier mails of the conversation, oldest first.
func (h *Header) References() []string {
	ids, _ := h.fields.MsgIDList("References")
	if len(ids) == 0 {
		ids, _ = h.fields.MsgIDList("In-Reply-To")
	}
	var fit []string
	for _, text := range ids {
		if id, err := ParseID(text); err == nil {
			fit = append(fit, id)
		}
	}
	return fit
}

// Key is the same for each delivery of one mail, whatever servers have added on
// the way. It covers the content, since anyone can repeat a Message-ID.
func (h *Header) Key() string {
	hash := sha256.New()
	for _, name := range []string{"From", "To", "Message-Id", "Date", "Subject"} {
		fmt.Fprintf(hash, "%q", strings.Fields(strings.Join(h.fields.Values(name), " ")))
	}
	for line := range bytes.Lines(bytes.TrimRight(h.body, "\r\n")) {
		hash.Write(bytes.TrimRight(line, "\r\n"))
		hash.Write([]byte{'\n'})
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func domainOf(address string) string { return address[strings.LastIndexByte(address, '@')+1:] }
