// Package webhook checks who has sent a webhook, and turns its body into a workflow's input.
package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/nearest"
)

// The ways in which a sender proves that it knows the secret.
const (
	HMAC     = "hmac"     // HMAC-SHA256 of the body, in a header of the sender's choice
	GitHub   = "github"   // the same, in X-Hub-Signature-256
	Standard = "standard" // Standard Webhooks
	Stripe   = "stripe"
	Token    = "token" // the secret itself
)

// NamedSchemes lists the schemes that need no further settings.
func NamedSchemes() []string { return []string{GitHub, Standard, Stripe, Token} }

// A Signature says where a request carries its proof. It is written as a
// scheme's name, or as its fields.
type Signature SignatureFields

// SignatureFields is the long form of a Signature.
type SignatureFields struct {
	Scheme   string `json:"scheme" enum:"hmac,token" jsonschema:"HMAC-SHA256 of the body, or the secret itself"`
	Header   string `json:"header" werk:"required" jsonschema:"The header that holds it"`
	Encoding string `json:"encoding" enum:"hex,base64" jsonschema:"Of an HMAC; hex by default"`
	Prefix   string `json:"prefix" jsonschema:"What stands before it, such as sha256="`
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Signature) UnmarshalJSON(data []byte) error {
	var name string
	if json.Unmarshal(data, &name) == nil {
		return s.setNamed(name)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode((*SignatureFields)(s)) != nil {
		const text = "a signature is one of %s, or has the keys header, encoding, prefix and scheme"
		return fmt.Errorf(text, strings.Join(NamedSchemes(), ", "))
	}
	s.Scheme, s.Encoding = cmp.Or(s.Scheme, HMAC), cmp.Or(s.Encoding, "hex")
	switch {
	case s.Header == "":
		return errors.New("name the header that holds the signature")
	case !slices.Contains([]string{HMAC, Token}, s.Scheme):
		return errors.New("with a header, the scheme is hmac or token")
	case !slices.Contains([]string{"hex", "base64"}, s.Encoding):
		return errors.New("the encoding is hex or base64")
	}
	return nil
}

func (s *Signature) setNamed(name string) error {
	switch name {
	case GitHub:
		*s = Signature{Header: "X-Hub-Signature-256", Encoding: "hex", Prefix: "sha256="}
	case Standard:
		*s = Signature{Header: "Webhook-Signature", Encoding: "base64"}
	case Stripe:
		*s = Signature{Header: "Stripe-Signature", Encoding: "hex"}
	case Token:
		*s = Signature{Header: "Authorization", Prefix: "Bearer "}
	case HMAC:
		return errors.New("say where the HMAC is, as in {header: X-Shop-Signature, encoding: hex}")
	default:
		return fmt.Errorf("unknown signature %q%s", name, nearest.Hint(name, NamedSchemes()))
	}
	s.Scheme = name
	return nil
}
