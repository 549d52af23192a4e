package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"
)

func sum(secret, text string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

type signed struct {
	signature, secret, body, id string
	headers                     []string // names and values in turn; the first holds the proof
}

const signedAt = 1614265330

// The first two are the examples that GitHub and Standard Webhooks publish.
var signedRequests = []signed{
	{`"github"`, "It's a Secret to Everybody", "Hello, World!", "d-1", []string{
		"X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
		"X-GitHub-Delivery", "d-1",
	}},
	{`"standard"`, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`, "msg_p5jXN8AQM9LWM0D4loKWxJek",
		[]string{
			"webhook-signature", "v1a,other v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
			"webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp", "1614265330",
		}},
	{`"stripe"`, "whsec_abc", `{"id":"evt_1"}`, "evt_1", []string{
		"Stripe-Signature", "t=1614265330,v1=" + hex.EncodeToString(sum("old", "")) +
			",v1=" + hex.EncodeToString(sum("whsec_abc", `1614265330.{"id":"evt_1"}`)),
	}},
	{`{"header":"X-Shopify-Hmac-Sha256","encoding":"base64"}`, "shop", "{}", "", []string{
		"X-Shopify-Hmac-Sha256", base64.StdEncoding.EncodeToString(sum("shop", "{}")),
	}},
	{`"token"`, "a-token-of-some-length", "{}", "k", []string{
		"Authorization", "bearer a-token-of-some-length", "Idempotency-Key", "k",
	}},
	{`{"scheme":"token","header":"X-Gitlab-Token"}`, "a-token-of-some-length", "{}", "", []string{
		"X-Gitlab-Token", "a-token-of-some-length",
	}},
}

func (s signed) verify(t *testing.T, at int64) (string, error) {
	var signature Signature
	if err := signature.UnmarshalJSON([]byte(s.signature)); err != nil {
		t.Fatal(err)
	}
	verifier, err := NewVerifier(signature, s.secret)
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{}
	for i := 0; i < len(s.headers); i += 2 {
		header.Set(s.headers[i], s.headers[i+1])
	}
	proof, err := verifier.Begin(header, time.Unix(at, 0))
	if err != nil {
		return "", err
	}
	return proof.Check([]byte(s.body))
}

func TestEachSchemeTakesItsOwnProofAndNoOther(t *testing.T) {
	for _, good := range signedRequests {
		if id, err := good.verify(t, signedAt+299); err != nil || id != good.id {
			t.Errorf("%s: ID %q, %v", good.signature, id, err)
		}
		expect := func(what string, request signed, at int64, want error) {
			if _, err := request.verify(t, at); !errors.Is(err, want) {
				t.Errorf("%s with %s: %v", good.signature, what, err)
			}
		}
		otherSecret, otherBody, unsigned := good, good, good
		otherSecret.secret += "BBBB"
		otherBody.body += " "
		unsigned.headers = good.headers[2:]
		expect("another secret", otherSecret, signedAt, ErrMismatch)
		expect("no signature", unsigned, signedAt, ErrUnsigned)
		if !strings.Contains(good.signature, Token) {
			expect("another body", otherBody, signedAt, ErrMismatch)
		}
		if good.signature == `"stripe"` || good.signature == `"standard"` {
			expect("an old time", good, signedAt+301, ErrStale)
			expect("a future time", good, signedAt-301, ErrStale)
		}
	}
}

func TestStripesTestSchemeProvesNothing(t *testing.T) {
	header := "t=1614265330,v0=" + hex.EncodeToString(sum("s", "1614265330.{}"))
	request := signed{`"stripe"`, "s", "{}", "", []string{"Stripe-Signature", header}}
	if _, err := request.verify(t, signedAt); !errors.Is(err, ErrMismatch) {
		t.Error(err)
	}
}

func TestABodyBecomesAnObject(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "\uFEFF{\"n\": 12345678901234567890.10}\r\n", `{"n": 12345678901234567890.10}`},
		{form, `{"a":1}`, `{"a":1}`},
		{form, "a=1&b=K%C3%B6ln&a=2", `{"a":["1","2"],"b":"Köln"}`},
		{"application/json", "[1]", `{"body":[1]}`},
		{"text/plain", "a \"b\"", `{"body":"a \"b\""}`},
		{"", "", "{}"},
		{"application/json; charset=utf-8", `{"a":`, "the body is not JSON: unexpected end of JSON input"},
		{"text/plain", "K\xf6ln", "the body is not text in UTF-8"},
		{form, "b=K%F6ln", "the form is not text in UTF-8"},
	} {
		input, err := Input(c.contentType, []byte(c.body))
		got := string(input)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q gives %s, want %s", c.body, got, c.want)
		}
	}
}
