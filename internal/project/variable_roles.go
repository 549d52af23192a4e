package project

import (
	"cmp"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/internal/yamldoc"
)

// A Role says what the files do with a variable's value.
type Role string

// The roles. A variable that has several has RoleOther.
const (
	RoleSecret   Role = "secret"   // it is only ever sent as a credential
	RolePassword Role = "password" // it stands for the password in a URL, and so is percent-encoded
	RoleURL      Role = "url"      // it is the whole URL of a database or a mail server
	RoleOther    Role = "other"    // it may be an address, or a program on the host gets it
)

// A Variable is a name in the files, or the key of a model that needs no entry in them.
type Variable struct {
	Name          string
	Role          Role
	Missing       bool     // it has no value, and needs one
	InEnvironment bool     // the real environment sets it, so .env cannot
	Users         []Switch // what names it; the Family is also "models", or empty for any other setting
}

// A Switch is one option of a family, such as the integration billing.
type Switch struct{ Family, Option string }

// IsCredential reports whether the variable is only a credential. A new value for it then
// cannot redirect another secret, or reach a program on the host.
func (v Variable) IsCredential() bool { return v.Role == RoleSecret || v.Role == RolePassword }

var (
	beforePassword = regexp.MustCompile(`^\w+://[^/:@?#]*:$`)
	// readByWerk matches the variables that have a meaning even where no file names them.
	readByWerk = regexp.MustCompile(`^((ANTHROPIC|OPENAI|AWS|GOOGLE)_.*|WERK_DATABASE)$`)
)

// modelKeys holds two variables for each provider: the one with its key, and one that can make the key unnecessary.
var modelKeys = map[string]struct{ key, address string }{
	"anthropic": {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"},
	"openai":    {"OPENAI_API_KEY", "OPENAI_BASE_URL"},
}

// Variables returns what the project takes from the environment or .env, sorted by name.
func (p *Project) Variables() []Variable {
	c := &variableCensus{project: p, byName: map[string]*Variable{}}
	types := integrationTypes()
	for _, file := range p.Integrations.Files {
		if kind, known := types[file.Node.At("type").Text()]; known {
			c.decode(Switch{"integrations", file.Name}, file.Node, reflect.New(kind.file).Interface())
		}
	}
	for name, node := range p.Node.At("mcp").Entries() {
		if node.At("command").Exists() {
			c.noteAllAsOther(Switch{"mcp", name}, node)
		} else {
			c.decode(Switch{"mcp", name}, node, new(MCPEntry))
		}
	}
	for name, node := range p.Node.At("models").Entries() {
		c.decode(Switch{"models", name}, node, new(ModelEntry))
	}
	c.decode(Switch{}, p.Node.Without("mcp", "models", "server"), new(Settings))
	c.noteAllAsOther(Switch{}, p.Node.At("server"))
	for _, file := range p.Workflows.Files {
		c.noteAllAsOther(Switch{"workflows", file.Name}, file.Node.At("trigger"))
	}
	c.noteModelKeys()
	var all []Variable
	for _, name := range slices.Sorted(maps.Keys(c.byName)) {
		all = append(all, *c.byName[name])
	}
	return all
}

// Variable returns one of [Project.Variables].
func (p *Project) Variable(name string) (Variable, bool) {
	all := p.Variables()
	i := slices.IndexFunc(all, func(v Variable) bool { return v.Name == name })
	if i < 0 {
		return Variable{}, false
	}
	return all[i], true
}

// lacksOnlyCredentials reports whether all that is missing could be put in through the app.
func (p *Project) lacksOnlyCredentials() bool {
	return !slices.ContainsFunc(p.Variables(), func(v Variable) bool { return v.Missing && !v.IsCredential() })
}

type variableCensus struct {
	project *Project
	byName  map[string]*Variable
}

// decode notes the variables in the connection fields of a node, which has the type of into.
func (c *variableCensus) decode(user Switch, node yamldoc.Node, into any) {
	kind := node.At("type").Text()
	holdsLogin := slices.Contains([]string{"sql", "imap", "smtp"}, kind) && !node.At("auth").Exists()
	note := func(field yamldoc.Node, secret bool) (string, error) {
		text := field.Text()
		for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
			before, after, role := text[:at[0]], text[at[1]:], RoleOther
			switch {
			case secret:
				role = RoleSecret
			case beforePassword.MatchString(before) && strings.HasPrefix(after, "@"):
				role = RolePassword
			case before+after == "" && holdsLogin && field.Key() != "from":
				role = RoleURL
			}
			hasDefault := at[4] >= 0
			c.note(user, text[at[2]:at[3]], role, !hasDefault)
		}
		return text, nil
	}
	_ = yamldoc.Decoder{Expand: note}.Decode(node, into) // Loading reports the mistakes.
}

func (c *variableCensus) noteAllAsOther(user Switch, node yamldoc.Node) {
	if !node.Exists() {
		return
	}
	for _, match := range reference.FindAllStringSubmatch(string(node.JSON()), -1) {
		c.note(user, match[1], RoleOther, match[2] == "")
	}
}

func (c *variableCensus) noteModelKeys() {
	p := c.project
	for _, agent := range p.Agents {
		for _, name := range p.WithFallbacks(agent.Model) {
			entry, _ := p.ModelEntry(name)
			variables, known := modelKeys[entry.Provider]
			if known && entry.BaseURL == "" && entry.APIKey == "" {
				c.note(Switch{"models", name}, variables.key, RoleSecret, p.Env(variables.address) == "")
			}
		}
	}
}

func (c *variableCensus) note(user Switch, name string, role Role, needed bool) {
	if readByWerk.MatchString(name) && !strings.HasSuffix(name, "_API_KEY") {
		role = RoleOther
	}
	v := cmp.Or(c.byName[name], &Variable{Name: name, Role: role, InEnvironment: os.Getenv(name) != ""})
	c.byName[name] = v
	if v.Role != role {
		v.Role = RoleOther
	}
	v.Missing = v.Missing || needed && c.project.Env(name) == ""
	if !slices.Contains(v.Users, user) {
		v.Users = append(v.Users, user)
	}
}
