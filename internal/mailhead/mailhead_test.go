package mailhead

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/emersion/go-msgauth/dkim"
)

const plainMail = "From: Ann <Ann@Supplier.example>\r\nTo: books@example.com\r\nSubject: Invoice 7\r\n" +
	"Message-ID: <7@supplier.example>\r\n\r\nPlease pay 10 EUR.\r\n"

func read(t *testing.T, raw string) *Header {
	t.Helper()
	header, err := Read([]byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return header
}

func noDNS(context.Context, string) ([]string, error) { return nil, errors.New("no such host") }

func TestOnlyTheTopmostResultsOfTheNamedServerVerify(t *testing.T) {
	const pass = "dmarc=pass header.from=supplier.example"
	const own = "mx.example.com"
	for name, test := range map[string]struct {
		server  string
		results []string
		want    bool
	}{
		"DMARC":          {own, []string{own + "; " + pass}, true},
		"a version":      {own, []string{"MX.example.com 1;\r\n dmarc=pass (p=NONE; a) header.from=Supplier.example"}, true},
		"DKIM":           {own, []string{own + "; dkim=pass header.i=@supplier.example; dmarc=none"}, true},
		"SPF":            {own, []string{own + "; spf=pass smtp.mailfrom=x@supplier.example"}, true},
		"Microsoft":      {Microsoft, []string{"spf=none (IP is 1) smtp.mailfrom=a.example;" + pass + ";compauth=pass"}, true},
		"no server":      {"", []string{own + "; " + pass}, false},
		"no name":        {own, []string{pass}, false},
		"another server": {own, []string{"mx.other.example; " + pass}, false},
		"a longer name":  {own, []string{own + ".other.example; " + pass}, false},
		"forged below":   {own, []string{own + "; dmarc=fail header.from=supplier.example", own + "; " + pass}, false},
		"below none":     {own, []string{own + "; none", own + "; " + pass}, false},
		"another domain": {own, []string{own + "; dkim=pass header.d=other.example; spf=pass smtp.mailfrom=other.example"}, false},
		"a suffix":       {own, []string{own + "; dmarc=pass header.from=lier.example"}, false},
		"DMARC fails":    {own, []string{own + "; spf=pass smtp.mailfrom=supplier.example; dmarc=fail"}, false},
		"in a comment":   {own, []string{own + "; spf=fail (x; " + pass + " ) smtp.mailfrom=other.example"}, false},
		"in quotes":      {own, []string{own + `; spf=pass smtp.mailfrom="; ` + pass + ` "@other.example`}, false},
		"as a user":      {own, []string{own + `; spf=pass smtp.mailfrom="a@supplier.example "@other.example`}, false},
		"two verdicts":   {own, []string{own + "; " + pass + "; dmarc=none header.from=supplier.example"}, false},
		"left open":      {own, []string{own + "; " + pass + " (; dmarc=fail"}, false},
	} {
		raw := "Authentication-Results: " + strings.Join(test.results, "\r\nAuthentication-Results: ") + "\r\n" + plainMail
		if got := (Verifier{test.server, noDNS}).Verified(t.Context(), read(t, raw)); got != test.want {
			t.Errorf("%s: verified is %t", name, got)
		}
	}
}

func TestDKIMVerifiesOnlyWhatTheSendersDomainSigned(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	record := "v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(key.Public().(ed25519.PublicKey))
	keys := func(context.Context, string) ([]string, error) { return []string{record}, nil }
	sign := func(domain string, fields ...string) string {
		var signed bytes.Buffer
		options := &dkim.SignOptions{Domain: domain, Selector: "s", Signer: key, HeaderKeys: fields}
		if err := dkim.Sign(&signed, strings.NewReader(plainMail), options); err != nil {
			t.Fatal(err)
		}
		return signed.String()
	}
	signed := sign("supplier.example")
	for _, raw := range []string{signed, "Received: by mx\r\n" + signed, strings.ReplaceAll(signed, "\r\n", "\n")} {
		if !(Verifier{LookupTXT: keys}).Verified(t.Context(), read(t, raw)) {
			t.Errorf("not verified: %s", raw)
		}
	}
	if (Verifier{LookupTXT: noDNS}).Verified(t.Context(), read(t, signed)) {
		t.Error("verified without a key")
	}
	for name, raw := range map[string]string{
		"unsigned":         plainMail,
		"another signer":   sign("other.example"),
		"a changed body":   strings.Replace(signed, "10 EUR", "99 EUR", 1),
		"a changed sender": strings.Replace(signed, "Ann@", "Boss@", 1),
		"a second sender":  "From: boss@supplier.example\r\n" + signed,
		"a second subject": "Subject: New account\r\n" + signed,
		"an open subject":  sign("supplier.example", "From"),
	} {
		if (Verifier{LookupTXT: keys}).Verified(t.Context(), read(t, raw)) {
			t.Errorf("%s: verified", name)
		}
	}
}

func TestTheSenderIsTheOneAddressInFrom(t *testing.T) {
	for field, want := range map[string]string{
		`"ann@supplier.example" <x@other.example>`: "x@other.example",
		`Meier, Ann <Ann@supplier.example>`:        "ann@supplier.example",
		"J\xf6rg <j@supplier.example>":             "j@supplier.example",
		`=?iso-8859-15?q?J=F6rg?= <j@a.example>`:   "j@a.example",
		`ann@supplier.example <x@other.example>`:   "",
		`ann@supplier.example, x@other.example`:    "",
		`nobody`:                                   "",
	} {
		if got := read(t, "From: "+field+"\r\n\r\n").From(); got != want {
			t.Errorf("%s gives %q", field, got)
		}
	}
}

func TestAKeyIgnoresTheWayAndHeedsTheContent(t *testing.T) {
	key := read(t, plainMail).Key()
	for _, same := range []string{
		"Received: by mx\r\n" + plainMail, strings.ReplaceAll(plainMail, "\r\n", "\n"), plainMail + "\r\n",
		"\ufeffFrom ann Mon Jan  4 10:00:00 2027\n" + plainMail,
	} {
		if read(t, same).Key() != key {
			t.Errorf("another key for %q", same)
		}
	}
	if read(t, strings.Replace(plainMail, "10", "11", 1)).Key() == key {
		t.Error("another mail with the same Message-ID has the same key")
	}
}

func TestAutomaticMailIsKnown(t *testing.T) {
	for fields, want := range map[string]string{
		"Auto-Submitted: no":                            "",
		"Auto-Submitted: Auto-Replied; owner=x":         AutoReply,
		"X-Autoreply: yes":                              AutoReply,
		"Return-Path: <>\r\nIn-Reply-To: <1@a.example>": AutoReply,
		"Content-Type: multipart/report; boundary=b":    Bounce,
		"Auto-Submitted: auto-generated":                Generated,
		"Precedence: bulk":                              Generated,
		"List-Id: <news.example>":                       Generated,
		"X-Werk-Origin: mail":                           Own,
		"X-Werk-Origin: notice":                         Own,

		"X-Werk-Origin: schedule\r\nCc: x@supplier.example":         Own,
		"X-Werk-Origin: schedule\r\nAuto-Submitted: auto-generated": Generated,
	} {
		if got := read(t, fields+"\r\n"+plainMail).Automatic(); got != want {
			t.Errorf("%s gives %q, want %q", fields, got, want)
		}
	}
}
