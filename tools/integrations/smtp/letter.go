package smtp

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	netmail "net/mail"
	"strings"
	"unicode"

	"github.com/wneessen/go-mail"
	"golang.org/x/net/idna"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/tools/integrations"
)

// A letter is a mail with every value filled in. What is shown and what is sent both come from it.
type letter struct {
	addresses     map[mail.AddrHeader][]*netmail.Address
	subject, body string
	html          string // the body as HTML, if it has that form too
	attachments   []integrations.File

	inReplyTo  string
	references []string // the IDs of the mails before that one
	isAnswer   bool
	origin     string  // what started the work, if no person did
	withheld   *remark // why it is not sent
	diverted   *remark // why a person must see it first
}

func oneLineSubject(subject string) string { return strings.Join(strings.Fields(subject), " ") }

// parseAddresses reads lists with commas or semicolons, as address fields in databases hold them.
func parseAddresses(texts ...string) (all []*netmail.Address, err error) {
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		list, err := netmail.ParseAddressList(text)
		if err != nil {
			list, err = netmail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a mail address", text)
		}
		all = append(all, list...)
	}
	return all, nil
}

func parseSender(text string) ([]*netmail.Address, error) {
	from, err := parseAddresses(text)
	if err == nil && len(from) != 1 {
		err = errors.New("it must be one address")
	}
	return from, err
}

// spelled returns an address as the envelope has it: with the quotes that its local part needs.
func spelled(address *netmail.Address) string {
	bracketed := (&netmail.Address{Address: address.Address}).String()
	return bracketed[1 : len(bracketed)-1]
}

func (l *letter) action() werk.Action {
	action := werk.Action{Title: "Send a mail", TitleKey: "send_mail", Body: l.body, HTML: l.html}
	add := func(key, name, value string, why *werk.Reason) {
		action.Fields = append(action.Fields, werk.Field{Key: key, Name: name, Value: value, Reason: why})
	}
	if l.withheld != nil {
		add("mail_withheld", "Will not be sent", l.withheld.text, l.withheld.reason)
	} else if l.diverted != nil {
		add("warning", "Warning", l.diverted.text, l.diverted.reason)
		action.NeedsApproval = true
	}
	headers := []mail.AddrHeader{mail.HeaderFrom, mail.HeaderTo, mail.HeaderCc, mail.HeaderBcc, mail.HeaderReplyTo}
	for _, header := range headers {
		var shown []string
		for _, address := range l.addresses[header] {
			if address.Name == "" {
				shown = append(shown, spelled(address))
			} else {
				shown = append(shown, fmt.Sprintf("%q <%s>", address.Name, spelled(address)))
			}
		}
		if shown != nil {
			add("mail_"+strings.ToLower(string(header)), string(header), strings.Join(shown, ", "), nil)
		}
	}
	add("mail_subject", "Subject", l.subject, nil)
	if l.inReplyTo != "" && !mailhead.IsStandIn(l.inReplyTo) {
		add("mail_in-reply-to", "In-Reply-To", l.inReplyTo, nil)
	}
	for _, file := range l.attachments {
		add("mail_attachment", "Attachment", fmt.Sprintf("%s (%d bytes)", file.Name, len(file.Data)), nil)
		sum := sha256.Sum256(file.Data)
		action.Data = append(action.Data, sum[:]...)
	}
	return action
}

func (l *letter) message() (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	for header, addresses := range l.addresses {
		var ascii []*netmail.Address
		for _, address := range addresses {
			ascii = append(ascii, &netmail.Address{Name: address.Name, Address: withASCIIDomain(address.Address)})
		}
		if len(ascii) > 0 {
			message.SetAddrHeaderFromMailAddress(header, ascii...)
		}
	}
	message.Subject(l.subject)
	message.SetBodyString(mail.TypeTextPlain, l.body)
	if l.html != "" {
		message.AddAlternativeString(mail.TypeTextHTML, l.html)
	}
	l.mark(message)
	for _, file := range l.attachments {
		if err := message.AttachReader(file.Name, bytes.NewReader(file.Data)); err != nil {
			return nil, err
		}
	}
	return message, nil
}

// withASCIIDomain spells a domain such as müller.de as every mail server takes it.
func withASCIIDomain(address string) string {
	at := strings.LastIndexByte(address, '@') + 1
	if domain, err := idna.Lookup.ToASCII(address[at:]); err == nil && !isASCII(address[at:]) {
		return address[:at] + domain
	}
	return address
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
