package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/inmail"
	"github.com/werk/werk/internal/mailhead"
)

// arrival returns a workflow's input as its trigger would give it, and the files of the case's mail.
func (r *ready) arrival() (json.RawMessage, []inmail.File, error) {
	given := json.RawMessage("{}")
	if r.Input != nil {
		given = r.Input
	}
	if r.Mail == "" && r.suite.Plan.Origin != werk.FromMail {
		return given, nil, nil
	}
	mail := inmail.Mail{Input: inmail.Input{MessageID: "case@eval.invalid"}}
	if r.Mail != "" {
		raw, err := r.suite.read(Attachment{Path: r.Mail})
		if err == nil {
			mail, err = inmail.Parse(raw)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", r.Mail, err)
		}
		mail.Files = append(mail.Files, inmail.File{Name: mailhead.FileName, MediaType: "message/rfc822", Data: raw})
	}
	mail.Input.To, mail.Input.Files = append([]string{}, mail.Input.To...), append([]string{}, mail.Input.Files...)
	hasMail := r.Mail != ""
	for _, attachment := range r.Attachments {
		if name := attachment.name(); name == mailhead.FileName {
			hasMail = true
		} else {
			mail.Input.Files = append(mail.Input.Files, name)
		}
	}
	var input, own map[string]json.RawMessage
	if json.Unmarshal([]byte(show(mail.Input)), &input) != nil || json.Unmarshal(given, &own) != nil {
		return nil, nil, errors.New("that of a mail has keys, such as subject")
	}
	for name := range own {
		if input[name] == nil {
			return nil, nil, fmt.Errorf("a mail has no %q, but %s", name,
				strings.Join(slices.Sorted(maps.Keys(input)), ", "))
		}
	}
	maps.Copy(input, own)
	if !hasMail {
		mail.Files = []inmail.File{mailOf(json.RawMessage(show(input)))}
	}
	return json.RawMessage(show(input)), mail.Files, nil
}

// mailOf returns the mail that an input stands for, since a workflow may read or show it.
func mailOf(input json.RawMessage) inmail.File {
	var text bytes.Buffer
	line := func(key string) string { return strings.Join(strings.Fields(gjson.GetBytes(input, key).Str), " ") }
	fmt.Fprintf(&text, "From: %s\r\nSubject: %s\r\n", line("from"), line("subject"))
	fmt.Fprintf(&text, "Message-ID: <%s>\r\n", strings.Trim(line("message_id"), "<>"))
	text.WriteString("Content-Type: text/plain; charset=utf-8\r\n\r\n" + gjson.GetBytes(input, "text").Str)
	return inmail.File{Name: mailhead.FileName, MediaType: "message/rfc822", Data: text.Bytes()}
}
