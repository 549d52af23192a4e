// Package mcp speaks the Model Context Protocol in both directions. A [Client]
// turns a server's tools into werk tools, and a [Server] offers an agent's
// tools to any MCP client, with the gate in force.
package mcp

import (
	"errors"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/personal"
)

const (
	// maxMessageBytes bounds one message in either direction.
	maxMessageBytes = 32 << 20
	// maxTools bounds a server's list, and with it the paging.
	maxTools = 10_000
)

// Config describes one server. It needs either Command or URL.
type Config struct {
	Command  []string          `json:"command" werk:"connection" jsonschema:"The program and its arguments, for a server on stdio"`
	Env      map[string]string `json:"env" werk:"secret" jsonschema:"The program's environment, beside PATH, HOME, LANG and TMPDIR"`
	URL      string            `json:"url" werk:"connection" jsonschema:"The address of a server on streamable HTTP"`
	Headers  map[string]string `json:"headers" werk:"secret" jsonschema:"Headers to send with each request"`
	OAuth    OAuth             `json:"oauth" jsonschema:"The OAuth client, for a server that does not register clients itself"`
	Personal Personal          `json:"personal" jsonschema:"Each user connects an account of their own: true for OAuth, bearer or basic"`

	Tools      []string      `json:"tools" jsonschema:"The only tools to take, by the server's names; all by default"`
	Reads      []string      `json:"reads" jsonschema:"Tools that only read, and so run unasked"`
	TrustHints bool          `json:"trust_hints" jsonschema:"Believe the server when it says that a tool only reads"`
	Approval   ApprovalRules `json:"approval" jsonschema:"Who approves writes: required (the user), a pool's name, none, or rules"`
	Timeout    time.Duration `json:"timeout" jsonschema:"The longest that one call may take; a minute by default"`

	// Dir is the program's working directory.
	Dir string `json:"-"`
	// TokenFile keeps the login that [Client.LogIn] obtains.
	TokenFile string `json:"-"`
	// Vault keeps personal accounts, and Description says what the server is for before a user has connected.
	Vault       *personal.Vault `json:"-"`
	Description string          `json:"-"`
	// OnChange is called when [Client.Catalogue] may have a new answer.
	OnChange func() `json:"-"`
}

// OAuth identifies werk to a server's authorization server.
type OAuth struct {
	ClientID     string `json:"client_id" werk:"connection"`
	ClientSecret string `json:"client_secret" werk:"secret"`
	// Grant defaults to client_credentials where there is a secret.
	Grant string `json:"grant" enum:"authorization_code,client_credentials"`
	// RedirectPort fixes the loopback port to which a login returns.
	RedirectPort int `json:"redirect_port"`
}

func (o OAuth) forMachine() bool {
	return o.Grant == "client_credentials" || o.Grant == "" && o.ClientSecret != ""
}

func (c Config) hasOwnAuthorization() bool {
	for name := range c.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return true
		}
	}
	return false
}

// Check reports every mistake that can be found without connecting.
func (c Config) Check() error {
	var problems []error
	refuse := func(broken bool, key, message string) {
		if broken {
			problems = append(problems, yamldoc.Under(errors.New(message), key))
		}
	}
	if (len(c.Command) == 0) == (c.URL == "") {
		return errors.New("an MCP server needs either command or url")
	}
	if c.URL != "" {
		address, err := url.Parse(c.URL)
		isWeb := err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
		refuse(isWeb && c.Personal != "" && address.User != nil, "url", "with personal, it must name no user")
		refuse(!isWeb, "url", "write it as https://host/path")
	}
	refuse(c.URL != "" && len(c.Env) > 0, "env", "only a server with a command has an environment; use headers")
	refuse(c.URL == "" && len(c.Headers) > 0, "headers", "only a server with a url takes headers; use env")
	refuse(c.URL == "" && c.OAuth != OAuth{}, "oauth", "only a server with a url uses OAuth")
	if c.Personal != "" {
		refuse(c.URL == "", "personal", "only a server with a url has personal accounts")
		refuse(c.hasOwnAuthorization() || c.OAuth.Grant == "client_credentials",
			"personal", "each user has their own login; take the shared one out")
	}
	refuse(c.OAuth.forMachine() && (c.OAuth.ClientID == "" || c.OAuth.ClientSecret == ""),
		"oauth", "client credentials need client_id and client_secret")
	problems = append(problems, yamldoc.Under(applyApproval(c.Approval, &werk.Tool{}, ""), "approval"))
	refuse(c.Timeout < 0, "timeout", "it must not be negative")
	return errors.Join(problems...)
}

func implementation() *sdk.Implementation {
	self := &sdk.Implementation{Name: "werk", Version: "(devel)"}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		self.Version = build.Main.Version
	}
	return self
}
