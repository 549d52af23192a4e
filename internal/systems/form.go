// Package systems lets an admin connect a database, an API, a mailbox or an MCP server
// in the app. It turns what they type into a [change.Set], with tools that scaffold drafts.
//
// Nothing that is typed, or that the other system says, becomes a variable or a template.
// Each secret gets a variable of its own, so no address is ever sent an older one.
package systems

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/scaffold"
	"github.com/werk/werk/internal/secrets"
)

// The families that hold systems.
const (
	integrationsFamily = "integrations"
	mcpFamily          = "mcp"
)

// variablePrefix begins the names of the variables that the app makes, and may therefore remove.
const variablePrefix = "SYSTEM_"

// A Form is what an admin says about a new system.
type Form struct {
	Kind     string `json:"kind" enum:"database,api,mailbox,mcp"`
	Name     string `json:"name" maxLength:"200"`
	URL      string `json:"url,omitempty" maxLength:"2000" doc:"For an API, that of its description"`
	Username string `json:"username,omitempty" maxLength:"300"`
	Secret   string `json:"secret,omitempty" maxLength:"16000" writeOnly:"true" doc:"The password, token or key"`
	Personal bool   `json:"personal,omitempty" doc:"Each user connects an account; the login here is only for the test"`

	TrustNetwork bool   `json:"trust_network,omitempty" doc:"A database on another machine needs no checked certificate"`
	Document     string `json:"document,omitempty" doc:"An API's description, in place of url"`
	BaseURL      string `json:"base_url,omitempty" maxLength:"2000" doc:"Of an API"`
	Header       string `json:"header,omitempty" maxLength:"100" doc:"The header for the key of an API or MCP server"`
	SendURL      string `json:"send_url,omitempty" maxLength:"2000" doc:"A mailbox's SMTP server"`
	From         string `json:"from,omitempty" maxLength:"300" doc:"The sender of its mail; by default the user"`
}

// A plan is a new system as it would stand in the files.
type plan struct {
	Form
	project   *project.Project
	parts     []*part
	variables map[string]string
	files     map[string]string // beside those of the parts
	hosts     []string          // that it connects to
	secrets   []string          // all that were typed, also within an address
	caution   *reason.Reason
}

func newPlan(p *project.Project, form Form) *plan {
	return &plan{Form: form, project: p, variables: map[string]string{}, files: map[string]string{}}
}

// A part is one integration or MCP server. A mailbox that also sends has two.
type part struct {
	project.Switch
	head  string         // of an integration's file
	check string         // a path on which an API's credentials can be tried
	entry map[string]any // of an MCP server
	tools []scaffold.Tool

	// With personal accounts, these are saved in place of the head or the entry that was tested.
	personalHead  string
	personalEntry map[string]any
}

var (
	systemName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,29}$`)
	headerName = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

// fill checks the form and fills the plan. It connects only to fetch an API's description.
func (p *plan) fill(ctx context.Context) error {
	if !systemName.MatchString(p.Name) {
		return change.Refuse("system_bad_name",
			"a name begins with a letter, and has up to 30 small letters from a to z, digits and _")
	}
	p.Username, p.Header = strings.TrimSpace(p.Username), strings.TrimSpace(p.Header)
	if p.Header != "" && !headerName.MatchString(p.Header) {
		return change.Refuse("system_bad_header", "a header's name has only letters, digits and -, as in X-Api-Key")
	}
	if err := checkFree(p.project, p.Name); err != nil {
		return err
	}
	switch p.Kind {
	case "database":
		return p.fillDatabase()
	case "mailbox":
		return p.fillMailbox()
	case "mcp":
		return p.fillServer()
	}
	return p.fillAPI(ctx)
}

func checkFree(p *project.Project, name string) error {
	sameName := func(option project.Option) bool { return strings.EqualFold(option.Name, name) }
	for _, family := range project.Families() {
		if family.Key == name || family.Sources && slices.ContainsFunc(p.Family(family.Key).Options, sameName) {
			return change.Refuse("system_name_taken", "the name "+name+" is taken", "name", name)
		}
	}
	return nil
}

// takeLogin moves a user and a password out of an address. Those in their own fields win.
func (p *plan) takeLogin(address *url.URL) {
	password, _ := address.User.Password()
	p.Username, p.Secret = cmp.Or(p.Username, address.User.Username()), cmp.Or(p.Secret, password)
	p.secrets = append(p.secrets, password)
	p.hosts = append(p.hosts, address.Hostname())
	address.User = nil
}

// newVariable puts a secret into a variable with an unused name, and returns the reference to it.
func (p *plan) newVariable(system, suffix, value string) string {
	dotEnv, _ := p.project.ReadFile(project.DotEnvFile) // A project need not have one.
	taken := string(dotEnv)
	for _, variable := range p.project.Variables() {
		taken += " " + variable.Name
	}
	name := scaffold.FreshVariable(variablePrefix+system+"_"+suffix, taken)
	p.variables[name] = value
	return "${" + name + "}"
}

// hide takes what was typed as a secret out of a message, however short it is.
func (p *plan) hide(text string) string {
	return secrets.Hide(text, secrets.Spellings(append(slices.Clip(p.secrets), p.Secret, escape(p.Secret))))
}

// withLogin returns an address with the user, and a variable for the password.
func (p *plan) withLogin(system string, address *url.URL) string {
	login := escape(p.Username)
	if p.Secret != "" {
		login += ":" + p.newVariable(system, "PASSWORD", escape(p.Secret))
	}
	return strings.Replace(address.String(), "://", "://"+login+"@", 1)
}

func (p *plan) addIntegration(name, head string, tools []scaffold.Tool) *part {
	added := &part{Switch: project.Switch{Family: integrationsFamily, Option: name}, head: head, tools: tools}
	p.parts = append(p.parts, added)
	return added
}

func needsUser() error { return change.Refuse("system_no_user", "name the user who logs in") }

// databaseAddress returns the dsn for the form's address and login.
func (p *plan) databaseAddress() (string, error) {
	address, err := parseDatabase(p.URL)
	if err != nil {
		return "", err
	}
	if p.Personal {
		return "", unfitForPersonal()
	}
	p.takeLogin(address)
	if p.Username == "" {
		return "", needsUser()
	}
	address.RawQuery = databaseQuery(address, p.Secret != "", p.TrustNetwork)
	return p.withLogin(p.Name, address), nil
}

func (p *plan) fillDatabase() error {
	dsn, err := p.databaseAddress()
	if err != nil {
		return err
	}
	// Until the tables are known, a free query stands in for the tools.
	standIn := []scaffold.Tool{{Key: "query", Chosen: true, Entry: "free_query: true"}}
	p.addIntegration(p.Name, "type: sql\ndsn: "+scaffold.Quoted(dsn)+"\n", standIn)
	return nil
}

var mailSchemes = map[string][]string{"imap": {"imaps", "imap"}, "smtp": {"smtp", "smtps"}}

// parseMailServer reads a mail server's address. A bare host name gets the first of the schemes.
func parseMailServer(text string, schemes ...string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = schemes[0] + "://" + strings.TrimSpace(text)
	}
	address, err := parseAddress(text, schemes...)
	if err == nil {
		address = &url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host}
	}
	return address, err
}

func (p *plan) fillMailbox() error {
	address, err := parseMailServer(p.URL, mailSchemes["imap"]...)
	if err != nil {
		return err
	}
	p.takeLogin(address)
	if p.Username == "" {
		return needsUser()
	}
	p.addMailServer(p.Name, "imap", address)
	if strings.TrimSpace(p.SendURL) == "" {
		return nil
	}
	address, err = parseMailServer(p.SendURL, mailSchemes["smtp"]...)
	if err != nil {
		return err
	}
	p.takeLogin(address)
	from := cmp.Or(strings.TrimSpace(p.From), p.Username)
	if _, err := mail.ParseAddress(from); err != nil || !scaffold.IsInert(from) {
		return change.Refuse("system_bad_sender", "the sender must be a mail address")
	}
	name := p.Name + "_send"
	p.addMailServer(name, "smtp", address).head += "from: " + scaffold.Quoted(from) + "\n"
	return checkFree(p.project, name)
}

func (p *plan) addMailServer(name, kind string, address *url.URL) *part {
	const head = "type: %s\nurl: %s\n"
	added := p.addIntegration(name, fmt.Sprintf(head, kind, scaffold.Quoted(p.withLogin(name, address))), nil)
	added.personalHead = fmt.Sprintf(head, kind, scaffold.Quoted(address.String())) + "auth: {personal: basic}\n"
	return added
}

// checkEncrypted refuses to send a secret over the internet in the clear.
func (p *plan) checkEncrypted(address *url.URL) error {
	carriesSecret := p.Secret != "" || p.Personal
	if carriesSecret && address.Scheme == "http" && !httpclient.IsPrivate(address) {
		return change.Refuse("system_unencrypted", "a secret goes to a public address only over https://")
	}
	return nil
}

// token returns the secret without what is often pasted along with it.
func (p *plan) token() string {
	if p.Header != "" {
		return strings.TrimSpace(p.Secret)
	}
	return strings.TrimPrefix(strings.TrimSpace(p.Secret), "Bearer ")
}

func unfitForPersonal() error {
	return change.Refuse("system_personal_unfit",
		"personal accounts need a mailbox, or an API or MCP server that takes a bearer token or a password")
}
