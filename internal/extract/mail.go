package extract

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // mail that is not in UTF-8
	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-message/textproto"
)

const (
	maxMailDepth  = 12 // parts in parts
	maxMailParts  = 500
	maxMailHeader = 1 << 20
)

var errTooManyParts = fmt.Errorf("%w: more than %d parts, or parts nested more than %d deep",
	errTooLarge, maxMailParts, maxMailDepth)

// A letter gathers the text and the attachments of a mail.
type letter struct {
	*reading
	doc    *Document
	blocks []string
	parts  int
}

func (r *reading) mail(data []byte) (*Document, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	limited := &io.LimitedReader{R: bytes.NewReader(data), N: maxMailHeader}
	body := bufio.NewReader(limited)
	fields, err := textproto.ReadHeader(body)
	if limited.N == 0 {
		return nil, errOver(maxMailHeader, " of header")
	}
	if err != nil {
		return nil, damaged(err)
	}
	limited.N = int64(len(data))
	header := message.Header{Header: fields}
	var head []string
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"} {
		if value, _ := header.Text(name); value != "" {
			head = append(head, name+": "+oneLine(value))
		}
	}
	l := &letter{reading: r, doc: &Document{Kind: Text}, blocks: []string{strings.Join(head, "\n")}}
	if err := l.add(header, body, 1); err != nil {
		return nil, damaged(err)
	}
	l.doc.Title, _ = header.Text("Subject")
	l.doc.Parts = []Part{{Text: strings.ToValidUTF8(strings.Join(l.blocks, "\n\n"), "\ufffd")}}
	return l.doc, nil
}

func (l *letter) add(header message.Header, body io.Reader, depth int) error {
	l.parts++
	if depth > maxMailDepth || l.parts > maxMailParts {
		return errTooManyParts
	}
	mediaType, params, _ := header.ContentType()
	name, _ := (&mail.AttachmentHeader{Header: header}).Filename()
	switch {
	case strings.HasPrefix(mediaType, "multipart/"):
		parts := textproto.NewMultipartReader(body, params["boundary"])
		return l.addParts(parts, mediaType == "multipart/alternative", depth)
	case name == "" && (mediaType == "text/plain" || mediaType == "text/html"):
		return l.addBody(header, body)
	}
	l.addAttachment(attachmentName(name, mediaType), header, body)
	return nil
}

func (l *letter) addParts(parts *textproto.MultipartReader, areAlternatives bool, depth int) error {
	start := len(l.blocks)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the mail is cut off
			return nil
		}
		if err != nil {
			return err
		}
		before := len(l.blocks)
		if err := l.add(message.Header{Header: part.Header}, part, depth+1); err != nil {
			return err
		}
		if areAlternatives && len(l.blocks) > before { // the last form is the richest
			l.blocks = slices.Delete(l.blocks, start, before)
		}
	}
}

func (l *letter) addBody(header message.Header, body io.Reader) error {
	entity, _ := message.New(header, body) // what has an unknown encoding comes as it is
	data, err := io.ReadAll(entity.Body)
	if err != nil {
		return err
	}
	mediaType, params, _ := header.ContentType()
	if strings.EqualFold(params["format"], "flowed") && strings.EqualFold(params["delsp"], "yes") {
		// Such a break may lie inside a word.
		data = []byte(strings.NewReplacer(" \r\n", "", " \n", "").Replace(string(data)))
	}
	doc, err := l.plain(File{Data: data, Type: mediaType})
	if err == nil && doc.HasText() {
		l.blocks = append(l.blocks, doc.Text())
	}
	return err
}

// addAttachment keeps the bytes as they were attached, so text is not converted to UTF-8.
func (l *letter) addAttachment(name string, header message.Header, body io.Reader) {
	var transfer message.Header
	transfer.Set("Content-Transfer-Encoding", header.Get("Content-Transfer-Encoding"))
	entity, err := message.New(transfer, body)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(entity.Body)
	}
	if err != nil {
		l.doc.attachUnreadable(name, damaged(err))
		return
	}
	declared := ""
	if mediaType, _, _ := header.ContentType(); strings.HasPrefix(mediaType, "text/") {
		declared = header.Get("Content-Type") // of other types, mail programs know no more than the name says
	}
	l.doc.attach(name, declared, data)
}

// attachmentName makes up a name where there is none, and lets a forwarded mail end in .eml.
func attachmentName(name, mediaType string) string {
	if mediaType == "message/rfc822" && !strings.EqualFold(path.Ext(name), ".eml") {
		return strings.ReplaceAll(cmp.Or(name, "mail"), "/", "-") + ".eml"
	}
	if name != "" {
		return name
	}
	// The system's list of types is not asked, since a path must be the same on every machine.
	_, subtype, _ := strings.Cut(mediaType, "/")
	switch subtype {
	case "pdf", "xml", "zip", "csv", "json", "rtf", "png", "jpeg", "gif", "webp", "tiff":
		return "attachment." + subtype
	case "calendar":
		return "attachment.ics"
	}
	return "attachment"
}
