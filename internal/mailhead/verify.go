package mailhead

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-msgauth/dkim"
)

const (
	maxSignatures = 5
	dnsTimeout    = 10 * time.Second
)

// A Verifier finds out whether a mail comes from the domain in its From.
type Verifier struct {
	// Server is the name with which the receiving server begins its
	// Authentication-Results, or [Microsoft]. Without one, only DKIM counts.
	Server string
	// LookupTXT finds DKIM keys. Nil means the system's resolver.
	LookupTXT func(ctx context.Context, name string) ([]string, error)
}

// Verified reports whether the named server vouches for the sender, or the sender's domain has signed the mail.
func (v Verifier) Verified(ctx context.Context, h *Header) bool {
	if h.From() == "" {
		return false
	}
	domain := domainOf(h.From())
	// A server puts its field on top, so any field below may have come with the mail.
	topmost := h.fields.Get("Authentication-Results")
	return vouches(v.Server, topmost, domain) || v.isSigned(ctx, h, domain)
}

func (v Verifier) isSigned(ctx context.Context, h *Header, domain string) bool {
	// A signature covers the last field of a name, and readers see the first.
	subjects := len(h.fields.Values("Subject"))
	if !h.fields.Has("Dkim-Signature") || subjects > 1 || len(h.fields.Values("Content-Type")) > 1 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	lookup := v.LookupTXT
	if lookup == nil {
		lookup = net.DefaultResolver.LookupTXT
	}
	options := &dkim.VerifyOptions{MaxVerifications: maxSignatures}
	options.LookupTXT = func(name string) ([]string, error) {
		_, signer, _ := strings.Cut(strings.ToLower(name), "._domainkey.")
		if !speaksFor(signer, domain) {
			return nil, errors.New("the key of another domain would prove nothing")
		}
		return lookup(ctx, name)
	}
	signatures, _ := dkim.VerifyWithOptions(bytes.NewReader(h.raw), options)
	return slices.ContainsFunc(signatures, func(signature *dkim.Verification) bool {
		if signature == nil || signature.Err != nil || !speaksFor(strings.ToLower(signature.Domain), domain) {
			return false
		}
		isSubject := func(name string) bool { return strings.EqualFold(name, "Subject") }
		return subjects == 0 || slices.ContainsFunc(signature.HeaderKeys, isSubject)
	})
}

// speaksFor reports whether a proven domain is the sender's, or one above it.
func speaksFor(proven, sender string) bool {
	return strings.Contains(proven, ".") && (proven == sender || strings.HasSuffix(sender, "."+proven))
}
