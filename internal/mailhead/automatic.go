package mailhead

import (
	"slices"
	"strings"

	"github.com/werk/werk"
)

// OriginField marks a mail that werk sent unattended. Its value says what started the work.
const OriginField = "X-Werk-Origin"

// Notice is the origin of werk's mail to its own users.
const Notice = "notice"

// The kinds of mail that a program wrote.
const (
	Own       = "own"        // werk sent it
	Bounce    = "bounce"     // a report on the delivery or the reading of a mail
	AutoReply = "auto_reply" // such as an out-of-office reply
	Generated = "generated"  // such as a shop's invoice or a newsletter: it may be work, but wants no answer
)

// Automatic returns the kind of a mail that a program wrote, or nothing. It follows RFC 3834 and common usage.
func (h *Header) Automatic() string {
	switch {
	case h.isOwn():
		return Own
	case h.isBounce():
		return Bounce
	case h.isAutoReply():
		return AutoReply
	case h.isGenerated():
		return Generated
	}
	return ""
}

// isOwn takes every mail that werk sent because of a mail, and every notice, as its own, so that no
// circle can form. What another company's werk sends for other reasons, such as an invoice, is work.
func (h *Header) isOwn() bool {
	origin := h.keyword(OriginField)
	switch origin {
	case "":
		return false
	case string(werk.FromMail), Notice:
		return true
	}
	sender := domainOf(h.From())
	recipients := h.Addresses("To", "Cc", "Delivered-To", "X-Original-To")
	return slices.ContainsFunc(recipients, func(address string) bool { return domainOf(address) == sender })
}

func (h *Header) isBounce() bool {
	if h.keyword("Content-Type") == "multipart/report" {
		return true
	}
	return h.fields.Has("X-Failed-Recipients") || h.senderName() == "mailerdaemon"
}

func (h *Header) isAutoReply() bool {
	if h.keyword("Auto-Submitted") == "auto-replied" || h.keyword("Precedence") == "auto_reply" {
		return true
	}
	if h.fields.Has("X-Autoreply") || h.fields.Has("X-Autorespond") {
		return true
	}
	// Exchange calls its out-of-office replies generated, and sends them with no return path.
	return h.fields.Has("In-Reply-To") && h.hasNoReturnPath()
}

func (h *Header) isGenerated() bool {
	submitted := h.keyword("Auto-Submitted")
	suppressed := strings.ToLower(h.fields.Get("X-Auto-Response-Suppress"))
	return slices.Contains([]bool{
		submitted != "" && submitted != "no",
		slices.Contains([]string{"bulk", "list", "junk"}, h.keyword("Precedence")),
		h.fields.Has("List-Id") || h.fields.Has("List-Unsubscribe"),
		strings.Contains(suppressed, "all") || strings.Contains(suppressed, "autoreply"),
		h.hasNoReturnPath(),
		strings.HasPrefix(h.senderName(), "noreply") || strings.HasPrefix(h.senderName(), "donotreply"),
	}, true)
}

func (h *Header) hasNoReturnPath() bool { return h.keyword("Return-Path") == "<>" }

// senderName returns what stands before the @ of the sender, without punctuation.
func (h *Header) senderName() string {
	name, _, _ := strings.Cut(h.From(), "@")
	return strings.NewReplacer("-", "", "_", "", ".", "").Replace(name)
}

// keyword returns a field's first word in lower case, without its parameters.
func (h *Header) keyword(name string) string {
	value := strings.ToLower(strings.TrimSpace(h.fields.Get(name)))
	if end := strings.IndexAny(value, "; \t("); end >= 0 {
		return value[:end]
	}
	return value
}
