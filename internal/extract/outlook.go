package extract

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"mime"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"golang.org/x/text/encoding/unicode"

	"github.com/werk/werk/internal/textfile"
)

// The names of streams and storages in a .msg file, as [MS-OXMSG] gives them.
const (
	propertiesStream = "__properties_version1.0"
	recipientPrefix  = "__recip_version1.0_"
	attachmentPrefix = "__attach_version1.0_"
	attachedMail     = "__substg1.0_3701000D"
)

// The bytes before the first property of fixed size, which differ with the kind of object.
const (
	outerMailHeader = 32
	innerMailHeader = 24
	childHeader     = 8
)

// The properties that are read, as [MS-OXPROPS] numbers them.
const (
	propSubject          = 0x0037
	propSubmitTime       = 0x0039
	propAuthorName       = 0x0042
	propAuthorAddress    = 0x0065
	propReplyNames       = 0x0050
	propRecipientType    = 0x0C15
	propSenderName       = 0x0C1A
	propSenderAddress    = 0x0C1F
	propDisplayCc        = 0x0E03
	propDisplayTo        = 0x0E04
	propDeliveryTime     = 0x0E06
	propBody             = 0x1000
	propCompressedRTF    = 0x1009
	propHTML             = 0x1013
	propDisplayName      = 0x3001
	propAddress          = 0x3003
	propAttachData       = 0x3701
	propAttachShortName  = 0x3704
	propAttachLongName   = 0x3707
	propSMTPAddress      = 0x39FE
	propInternetCodePage = 0x3FDE
	propMessageCodePage  = 0x3FFD
	propSenderSMTP       = 0x5D01
	propAuthorSMTP       = 0x5D02
)

// An outlookItem is a mail, or one of its recipients or attachments.
type outlookItem struct {
	*storage
	headerBytes int
	charset     string // of texts that are not in UTF-16
}

// outlookMail reads a .msg file as the MIME mail that it stands for. So a mail
// that is attached to it, and has no bytes of its own there, becomes a .eml file.
func (r *reading) outlookMail(root *storage) (*Document, error) {
	data, err := newOutlookMail(root, outerMailHeader).toMIME(1)
	if err != nil {
		return nil, damaged(err)
	}
	return r.mail(data)
}

func newOutlookMail(s *storage, headerBytes int) outlookItem {
	item := outlookItem{storage: s, headerBytes: headerBytes}
	item.charset = charsetOf(item.number(propMessageCodePage))
	return item
}

func charsetOf(codePage uint64) string {
	page := uint32(codePage)
	switch {
	case page >= 1250 && page <= 1258:
		return fmt.Sprintf("windows-%d", page)
	case page >= 28591 && page <= 28606:
		return fmt.Sprintf("iso-8859-%d", page-28590)
	}
	return map[uint32]string{
		932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 20866: "koi8-r", 50220: "iso-2022-jp", 65001: "utf-8",
	}[page]
}

func (o outlookItem) stream(property, valueType int) []byte {
	return o.streams[fmt.Sprintf("__substg1.0_%04X%04X", property, valueType)]
}

func (o outlookItem) binary(property int) []byte { return o.stream(property, 0x0102) }

// text returns the first of the properties that is not empty.
func (o outlookItem) text(properties ...int) string {
	const narrow, wide = 0x001E, 0x001F
	for _, property := range properties {
		utf8, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(o.stream(property, wide))
		text := strings.TrimRight(string(utf8), "\x00")
		if raw := bytes.TrimRight(o.stream(property, narrow), "\x00"); text == "" && len(raw) > 0 {
			decoded, _ := textfile.DecodeDeclared(raw, o.charset)
			text = cmp.Or(decoded, strings.ToValidUTF8(string(raw), "\ufffd"))
		}
		if text != "" {
			return text
		}
	}
	return ""
}

// number returns the eight bytes of a property of fixed size, or 0.
func (o outlookItem) number(property uint16) uint64 {
	const entryBytes = 16
	entries := o.streams[propertiesStream]
	for entry := range slices.Chunk(entries[min(o.headerBytes, len(entries)):], entryBytes) {
		if len(entry) == entryBytes && binary.LittleEndian.Uint16(entry[2:]) == property {
			return binary.LittleEndian.Uint64(entry[8:])
		}
	}
	return 0
}

func (o outlookItem) children(prefix string) []outlookItem {
	var items []outlookItem
	for _, name := range slices.Sorted(maps.Keys(o.storages)) {
		if strings.HasPrefix(name, prefix) {
			items = append(items, outlookItem{o.storages[name], childHeader, o.charset})
		}
	}
	return items
}

// mailbox leaves out an address that only an Exchange server understands.
func mailbox(name, address string) string {
	if !strings.Contains(address, "@") || name == address {
		return encodeField(cmp.Or(name, address))
	}
	return strings.TrimSpace(encodeField(name) + " <" + oneLine(address) + ">")
}

func encodeField(text string) string { return mime.QEncoding.Encode("utf-8", oneLine(text)) }

func (o outlookItem) header() message.Header {
	const to, cc, bcc, typeBits = 1, 2, 3, 0xF
	recipients := map[uint64][]string{}
	for _, r := range o.children(recipientPrefix) {
		kind := cmp.Or(r.number(propRecipientType)&typeBits, to)
		recipients[kind] = append(recipients[kind],
			mailbox(r.text(propDisplayName), r.text(propSMTPAddress, propAddress)))
	}
	author := mailbox(o.text(propAuthorName), o.text(propAuthorSMTP, propAuthorAddress))
	sender := mailbox(o.text(propSenderName), o.text(propSenderSMTP, propSenderAddress))
	var header mail.Header
	for _, field := range [][2]string{
		{"Subject", encodeField(o.text(propSubject))},
		{"Bcc", strings.Join(recipients[bcc], ", ")},
		{"Cc", cmp.Or(strings.Join(recipients[cc], ", "), encodeField(o.text(propDisplayCc)))},
		{"To", cmp.Or(strings.Join(recipients[to], ", "), encodeField(o.text(propDisplayTo)))},
		{"Reply-To", encodeField(o.text(propReplyNames))},
		{"From", cmp.Or(author, sender)},
	} {
		if field[1] != "" {
			header.Set(field[0], field[1])
		}
	}
	const ticksPerSecond, secondsFrom1601To1970 = 10_000_000, 11_644_473_600
	if ticks := cmp.Or(o.number(propSubmitTime), o.number(propDeliveryTime)); ticks > 0 {
		header.SetDate(time.Unix(int64(ticks/ticksPerSecond)-secondsFrom1601To1970, 0).UTC())
	}
	return header.Header
}
