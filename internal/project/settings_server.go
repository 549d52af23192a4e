package project

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/werk/werk/internal/sandbox"
	"github.com/werk/werk/internal/yamldoc"
)

// ServerSettings is the key server of werk.yaml.
type ServerSettings struct {
	URL        string         `json:"url" werk:"connection" jsonschema:"Where people reach the server, such as https://werk.example.com"`
	Hosts      []string       `json:"hosts" jsonschema:"Further names that the server answers to"`
	OIDC       *OIDC          `json:"oidc"`
	MaxRuns    int            `json:"max_runs" jsonschema:"Runs that one machine advances at once; 1000 by default"`
	MaxQueued  int            `json:"max_queued" jsonschema:"Runs that may wait for their turn; 10000 by default"`
	Drain      *time.Duration `json:"drain" jsonschema:"How long runs may go on at a shutdown; 10s by default"`
	FileQuota  ByteSize       `json:"file_quota" jsonschema:"How much room one user's files may take; 2GB by default"`
	DailyInput ByteSize       `json:"daily_input" jsonschema:"How much one user may send in a day, besides files; 512MB by default"`
}

func (s ServerSettings) check(node yamldoc.Node) error {
	var errs []error
	if s.URL != "" && !isOrigin(s.URL) {
		errs = append(errs, node.At("url").Errorf("url must be a scheme and a host, such as https://werk.example.com"))
	}
	return errors.Join(errs...)
}

func isOrigin(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || strings.Trim(address.Path, "/") != "" {
		return false
	}
	return address.Scheme == "http" || address.Scheme == "https"
}

// OIDC sets up the login through an OpenID Connect provider.
type OIDC struct {
	Name         string   `json:"name" jsonschema:"What the login button calls the provider"`
	Issuer       string   `json:"issuer" werk:"required,connection" jsonschema:"The provider's issuer URL"`
	ClientID     string   `json:"client_id" werk:"required,connection" jsonschema:"This server's client ID at the provider"`
	ClientSecret string   `json:"client_secret" werk:"secret" jsonschema:"Its client secret"`
	Scopes       []string `json:"scopes" jsonschema:"Scopes to ask for besides openid, email and profile"`
	Domains      []string `json:"domains" jsonschema:"Email domains whose people become members at their first login; all others need an account first"`
	TeamsClaim   string   `json:"teams_claim" jsonschema:"The claim, such as groups, that sets a person's teams at each login"`
	TrustEmail   bool     `json:"trust_email" jsonschema:"Accept an address without the claim email_verified, for a provider whose users cannot choose theirs"`
}

// TraceSettings is the key traces of werk.yaml.
type TraceSettings struct {
	URL     string            `json:"url" werk:"connection" jsonschema:"An OTLP/HTTP endpoint, such as http://localhost:4318/v1/traces"`
	Headers map[string]string `json:"headers" werk:"connection"`
	Content bool              `json:"content" jsonschema:"Whether spans hold messages, arguments and results"`
	Sample  float64           `json:"sample" jsonschema:"The share of runs to trace, above 0 and up to 1; 1 by default"`
}

func (s TraceSettings) check(node yamldoc.Node) error {
	collector, err := url.Parse(s.URL)
	if s.URL != "" && (err != nil || collector.Host == "") {
		return node.At("url").Errorf("url must be like http://localhost:4318/v1/traces")
	}
	if node.At("sample").Exists() && (s.Sample <= 0 || s.Sample > 1) {
		return node.At("sample").Errorf("sample must be above 0 and at most 1")
	}
	return nil
}

// ByteSize is written like 512MB.
type ByteSize int64

func (s *ByteSize) UnmarshalText(text []byte) error {
	size, err := sandbox.ParseSize(string(text))
	*s = ByteSize(size)
	return err
}
