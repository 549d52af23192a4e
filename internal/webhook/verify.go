package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// tolerance is how far a signed time may be from ours, as in Stripe's and Standard Webhooks' own libraries.
	tolerance = 5 * time.Minute
	// leastToken keeps a token from being guessed.
	leastToken = 16
)

// Why a request is refused.
var (
	ErrUnsigned = errors.New("the request has no signature")
	ErrMismatch = errors.New("the signature does not fit the secret and the body")
	ErrStale    = errors.New("the signature's time is more than 5 minutes from the server's")
)

// A Verifier checks requests against one secret.
type Verifier struct {
	signature Signature
	key       []byte
}

// NewVerifier returns an error if the secret cannot be one of the signature's scheme.
func NewVerifier(signature Signature, secret string) (*Verifier, error) {
	key := []byte(secret)
	if signature.Scheme == Standard {
		encoded := strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "=")
		decoded, err := base64.RawStdEncoding.DecodeString(encoded)
		if err != nil {
			return nil, errors.New("a secret of Standard Webhooks is whsec_ followed by base64")
		}
		key = decoded
	}
	switch {
	case len(key) == 0:
		return nil, errors.New("the secret is empty")
	case signature.Scheme == Token && len(key) < leastToken:
		return nil, fmt.Errorf("a token needs at least %d characters", leastToken)
	}
	return &Verifier{signature, key}, nil
}

// A Proof is what a request's headers claim of its body.
type Proof struct {
	*Verifier
	id       string
	preamble string   // what is signed before the body
	offered  [][]byte // there are several while a secret is being replaced
}

// Begin makes every check that needs no body, so that a request which fails one is never read.
func (v *Verifier) Begin(header http.Header, now time.Time) (Proof, error) {
	proof := Proof{Verifier: v}
	value := header.Get(v.signature.Header)
	if value == "" {
		return proof, fmt.Errorf("%w in %s", ErrUnsigned, v.signature.Header)
	}
	var err error
	switch v.signature.Scheme {
	case Token:
		proof.id = header.Get("Idempotency-Key")
		return proof, v.checkToken(value)
	case Standard:
		proof.id = header.Get("Webhook-Id")
		signedAt := header.Get("Webhook-Timestamp")
		proof.preamble = proof.id + "." + signedAt + "."
		proof.offer(valuesAfter("v1,", strings.Fields(value))...)
		err = checkTime(signedAt, now)
	case Stripe:
		parts := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
		signedAt := strings.Join(valuesAfter("t=", parts), ",")
		proof.preamble = signedAt + "."
		proof.offer(valuesAfter("v1=", parts)...)
		err = checkTime(signedAt, now)
	case GitHub:
		proof.id = header.Get("X-GitHub-Delivery")
		fallthrough
	default:
		proof.offer(valuesAfter(v.signature.Prefix, []string{value})...)
	}
	if len(proof.offered) == 0 {
		return proof, ErrMismatch
	}
	return proof, err
}

// checkToken compares hashes, so that the time it takes says nothing of the secret's length.
func (v *Verifier) checkToken(value string) error {
	prefix := v.signature.Prefix
	if len(value) < len(prefix) || !strings.EqualFold(value[:len(prefix)], prefix) {
		return ErrMismatch
	}
	given, wanted := sha256.Sum256([]byte(value[len(prefix):])), sha256.Sum256(v.key)
	if !hmac.Equal(given[:], wanted[:]) {
		return ErrMismatch
	}
	return nil
}

func (p *Proof) offer(encoded ...string) {
	decode := hex.DecodeString
	if p.signature.Encoding == "base64" {
		decode = base64.StdEncoding.DecodeString
	}
	for _, text := range encoded {
		sum, err := decode(text)
		if err == nil && len(sum) == sha256.Size {
			p.offered = append(p.offered, sum)
		}
	}
}

// Check returns the sender's ID for the delivery, which is empty if the scheme has none.
func (p Proof) Check(body []byte) (id string, _ error) {
	if p.signature.Scheme == Token {
		return p.id, nil
	}
	mac := hmac.New(sha256.New, p.key)
	mac.Write([]byte(p.preamble))
	mac.Write(body)
	wanted := mac.Sum(nil)
	for _, sum := range p.offered {
		if !hmac.Equal(sum, wanted) {
			continue
		}
		if p.signature.Scheme == Stripe {
			return gjson.GetBytes(body, "id").String(), nil
		}
		return p.id, nil
	}
	return "", ErrMismatch
}

func valuesAfter(prefix string, parts []string) (values []string) {
	for _, part := range parts {
		if value, found := strings.CutPrefix(part, prefix); found {
			values = append(values, value)
		}
	}
	return values
}

func checkTime(unixSeconds string, now time.Time) error {
	seconds, err := strconv.ParseInt(unixSeconds, 10, 64)
	if err != nil {
		return ErrMismatch
	}
	if seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
		return ErrStale
	}
	return nil
}
