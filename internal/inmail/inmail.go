// Package inmail turns a mail into the input and the files of a run.
package inmail

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/mailhead"
)

const (
	maxText       = 256 << 10
	maxSubject    = 1000
	maxRecipients = 200
)

// A Mail is a mail that has been read.
type Mail struct {
	Input Input
	Files []File // in the order of Input.Files; none is called mail.eml
	Key   string // the same for each delivery of this mail
	// Automatic says why the mail must start no run: "auto_reply", "bounce" or "own".
	// It is empty for other mail that a program wrote, such as a shop's invoice.
	Automatic string
}

// Input is what a workflow sees of a mail. It has no Reply-To, with which a sender could divert the answer.
type Input struct {
	From      string   `json:"from"` // the address alone, in lower case
	Verified  bool     `json:"verified"`
	To        []string `json:"to"`
	Subject   string   `json:"subject"`
	Date      string   `json:"date"` // RFC 3339, or empty
	Text      string   `json:"text"`
	MessageID string   `json:"message_id"`
	Files     []string `json:"files"`
}

// A File is an attachment.
type File struct {
	Name, MediaType string
	Data            []byte
}

// Parse reads a mail, and leaves Input.Verified false. Text that is cut, and an attachment that
// is damaged, are named in the text. With an error, the Mail still has what its header says.
func Parse(raw []byte) (Mail, error) {
	header, err := mailhead.Read(raw)
	if err != nil {
		return Mail{}, err
	}
	to := header.Addresses("To")
	mail := Mail{Key: header.Key(), Input: Input{
		From:      header.From(),
		To:        to[:min(len(to), maxRecipients)],
		Subject:   clip.To(header.Subject(), maxSubject),
		Date:      header.Date(),
		MessageID: header.ID(),
		Files:     []string{},
	}}
	if kind := header.Automatic(); kind != mailhead.Generated {
		mail.Automatic = kind
	}
	doc, err := extract.Read(context.Background(), extract.File{Name: mailhead.FileName, Data: header.Raw()})
	if err != nil {
		return mail, fmt.Errorf("the mail cannot be read: %w", err)
	}
	_, text, _ := strings.Cut(doc.Text(), "\n\n") // The first paragraph repeats the header.
	if len(text) > maxText {
		text = clip.To(text, maxText) + "\n\n[The text is cut here. The mail's own file has all of it.]"
	}
	mail.Input.Text = text
	mail.attach(doc.Files)
	return mail, nil
}

func (m *Mail) attach(attachments []extract.Inner) {
	taken := filenames.Taken{mailhead.FileName: true}
	for _, attachment := range attachments {
		file, err := attachment.Open()
		if err != nil {
			m.Input.Text += fmt.Sprintf("\n\n[The attachment %s is left out: %v]", attachment.Path, err)
			continue
		}
		name := taken.Take(attachment.Path)
		mediaType := cmp.Or(file.Type, mime.TypeByExtension(path.Ext(name)), http.DetectContentType(file.Data))
		m.Files = append(m.Files, File{Name: name, MediaType: mediaType, Data: file.Data})
		m.Input.Files = append(m.Input.Files, name)
	}
}
