package extract

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/emersion/go-message"

	"github.com/werk/werk/internal/textfile"
)

// A mimePart is a body or an attachment.
type mimePart struct {
	mediaType string
	charset   string
	name      string
	data      []byte
}

// toMIME gives the same bytes each time, since an approval to send them is bound to them.
func (o outlookItem) toMIME(depth int) ([]byte, error) {
	parts, err := o.parts(depth)
	if err != nil {
		return nil, err
	}
	header := o.header()
	header.SetContentType("multipart/mixed", map[string]string{"boundary": fmt.Sprintf("=_level_%d_=", depth)})
	var out bytes.Buffer
	whole, err := message.CreateWriter(&out, header)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		if err := part.writeTo(whole); err != nil {
			return nil, err
		}
	}
	err = whole.Close()
	return out.Bytes(), err
}

func (p mimePart) writeTo(whole *message.Writer) error {
	var header message.Header
	header.SetContentType(p.mediaType, nil)
	if p.charset != "" {
		header.SetContentType(p.mediaType, map[string]string{"charset": p.charset})
	}
	if p.name != "" {
		header.SetContentDisposition("attachment", map[string]string{"filename": oneLine(p.name)})
	}
	if p.mediaType != "message/rfc822" { // a mail may not be encoded again, and its parts are so already
		header.Set("Content-Transfer-Encoding", "base64")
	}
	body, err := whole.CreatePart(header)
	if err != nil {
		return err
	}
	if _, err := body.Write(p.data); err != nil {
		return err
	}
	return body.Close()
}

func (o outlookItem) parts(depth int) ([]mimePart, error) {
	attachments := o.children(attachmentPrefix)
	if depth > maxMailDepth || len(attachments) > maxMailParts {
		return nil, errTooManyParts
	}
	body, err := o.body()
	if err != nil {
		return nil, err
	}
	parts := []mimePart{body}
	for _, a := range attachments {
		name := cmp.Or(a.text(propAttachLongName, propAttachShortName, propDisplayName), "attachment")
		part := mimePart{mediaType: "application/octet-stream", name: name, data: a.binary(propAttachData)}
		inner := a.storages[attachedMail]
		switch {
		case inner != nil && inner.has(propertiesStream):
			part.mediaType = "message/rfc822"
			part.data, err = newOutlookMail(inner, innerMailHeader).toMIME(depth + 1)
			if err != nil {
				return nil, err
			}
		case part.data == nil:
			note := fmt.Sprintf("(The attachment %q is a link or an object of another program, and was not read.)",
				name)
			part = mimePart{mediaType: "text/plain", charset: "utf-8", data: []byte(note)}
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// body prefers HTML, which keeps tables. A mail that has only RTF gets it as an attachment.
func (o outlookItem) body() (mimePart, error) {
	html := o.text(propHTML)
	if html == "" {
		raw := bytes.TrimRight(o.binary(propHTML), "\x00")
		html, _ = textfile.DecodeDeclared(raw, charsetOf(o.number(propInternetCodePage)))
	}
	if html != "" {
		return mimePart{mediaType: "text/html", charset: "utf-8", data: []byte(html)}, nil
	}
	text, compressed := o.text(propBody), o.binary(propCompressedRTF)
	if strings.TrimSpace(text) != "" || compressed == nil {
		return mimePart{mediaType: "text/plain", charset: "utf-8", data: []byte(text)}, nil
	}
	rtf, err := expandRTF(compressed)
	return mimePart{mediaType: "application/rtf", name: "body.rtf", data: rtf}, err
}

// rtfDictionary is what the compression of [MS-OXRTFCP] starts out with.
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript ` +
	`\fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" +
	`\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// expandRTF undoes that compression. Each bit of a control byte announces a
// literal byte, or a reference into the last 4,096 bytes.
func expandRTF(data []byte) ([]byte, error) {
	const headerBytes, window, notCompressed = 16, 4096, "MELA"
	if len(data) < headerBytes {
		return nil, errDamaged
	}
	if string(data[8:12]) == notCompressed {
		return data[headerBytes:], nil
	}
	out := append(make([]byte, window), rtfDictionary...)
	start := len(out)
	for data = data[headerBytes:]; len(data) > 0 && len(out) < maxText; {
		control := data[0]
		data = data[1:]
		for bit := 0; bit < 8 && len(data) > 0; bit++ {
			if control>>bit&1 == 0 {
				out, data = append(out, data[0]), data[1:]
				continue
			}
			if len(data) < 2 {
				return nil, errDamaged
			}
			reference := int(binary.BigEndian.Uint16(data))
			data = data[2:]
			distance := (len(out) - reference>>4) % window
			if distance == 0 {
				return out[start:], nil
			}
			for range reference&0xF + 2 {
				out = append(out, out[len(out)-distance])
			}
		}
	}
	return nil, errDamaged
}
