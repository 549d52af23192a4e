package systems

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// An Address is where a system is from now on. Its login is given anew, since no stored secret goes to a new address.
type Address struct {
	URL          string `json:"url" maxLength:"2000" doc:"For an API, its base URL"`
	Username     string `json:"username,omitempty" maxLength:"300" doc:"Of a database or a mail server"`
	Secret       string `json:"secret,omitempty" maxLength:"16000" writeOnly:"true" doc:"The password, token or key"`
	TrustNetwork bool   `json:"trust_network,omitempty" doc:"A database on another machine needs no checked certificate"`
}

// canMove leaves out what is on the host, and what would take its users' own logins along.
func (s System) canMove() bool {
	isRemote := slices.Contains([]string{"sql", "imap", "smtp", "openapi", "http", "mcp"}, s.Type)
	return isRemote && !s.Personal && !strings.HasPrefix(s.Address, "sqlite:")
}

// Move returns the change that gives a system another address, and leaves its tools and
// agents as they are. It is refused unless the system answers there.
func Move(ctx context.Context, key project.Switch, to Address) change.Request {
	var p *plan
	build := func(set *change.Set) error {
		system, err := Find(set.Project(), key)
		if err != nil {
			return err
		}
		if !system.Movable {
			return change.Refuse("system_not_movable", "this address can be changed only in "+system.File)
		}
		p = newPlan(set.Project(), Form{
			Name: system.Name, URL: to.URL, Username: strings.TrimSpace(to.Username), Secret: to.Secret,
			TrustNetwork: to.TrustNetwork,
		})
		return p.move(ctx, set, system)
	}
	inspect := func(draft *project.Project) error {
		system, err := Find(draft, key)
		if err != nil {
			return err
		}
		failure := Test(ctx, draft, system)
		if failure == nil {
			return nil
		}
		failure.Message = p.hide(failure.Message)
		return failure.refusal()
	}
	return change.Request{Build: build, Inspect: inspect}
}

// A setting is a value that a move writes, by its path in the system's own entry.
type setting struct {
	path  []string
	value string
}

func (p *plan) move(ctx context.Context, set *change.Set, system System) error {
	settings, err := p.fillMove(system)
	if err != nil {
		return err
	}
	for _, host := range p.hosts {
		if err := checkResolved(ctx, host); err != nil {
			return err
		}
	}
	var entry, replaced []string
	if system.Family == mcpFamily {
		entry = []string{"mcp", system.Name}
	}
	var errs []error
	for _, s := range settings {
		old := system.node
		for _, key := range s.path {
			old = old.At(key)
		}
		replaced = append(replaced, project.VariablesIn(old.Text())...)
		errs = append(errs, set.Edit(system.File, yamledit.Change{Path: slices.Concat(entry, s.path), Value: s.value}))
	}
	for name, value := range p.variables {
		errs = append(errs, set.SetVariable(name, value), set.IgnoreDotEnv())
	}
	for _, name := range system.ownVariables(p.project) {
		if slices.Contains(replaced, name) {
			errs = append(errs, set.SetVariable(name, ""))
		}
	}
	return errors.Join(errs...)
}

func (p *plan) fillMove(system System) ([]setting, error) {
	switch system.Type {
	case "sql":
		p.URL = withOptionsOf(p.project.Expand(system.node.At("dsn").Text()), p.URL)
		dsn, err := p.databaseAddress()
		return []setting{{[]string{"dsn"}, dsn}}, err
	case "imap", "smtp":
		address, err := parseMailServer(p.URL, mailSchemes[system.Type]...)
		if err != nil {
			return nil, err
		}
		p.takeLogin(address)
		if p.Username == "" {
			return nil, needsUser()
		}
		return []setting{{[]string{"url"}, p.withLogin(p.Name, address)}}, nil
	case "mcp":
		address, written, err := p.serverAddress()
		if err != nil {
			return nil, err
		}
		return p.withCredential(system, address, setting{[]string{"url"}, written})
	}
	address, err := p.parseBase(p.URL)
	if err != nil {
		return nil, err
	}
	return p.withCredential(system, address, setting{[]string{"base_url"}, address.String()})
}

// withOptionsOf gives a database's address, if it has no options, those of the old one that say how to
// read the data. Those on encryption stay behind, since they were chosen for the old network.
func withOptionsOf(old, typed string) string {
	_, query, _ := strings.Cut(old, "?")
	options, _ := url.ParseQuery(query) // What cannot be read is not taken along.
	for option := range options {
		if !slices.Contains([]string{"search_path", "timezone", "charset", "collation"}, option) {
			options.Del(option)
		}
	}
	if len(options) == 0 || strings.Contains(typed, "?") {
		return typed
	}
	return strings.TrimSpace(typed) + "?" + options.Encode()
}

// withCredential adds the typed secret in the place of the one with which a web service logs in, if it has one.
func (p *plan) withCredential(system System, address *url.URL, moved setting) ([]setting, error) {
	found := slices.Concat(withVariables(system.node.At("auth"), "auth"),
		withVariables(system.node.At("headers"), "headers"))
	if len(found) == 0 {
		return []setting{moved}, nil
	}
	credential := found[0]
	names := project.VariablesIn(credential.value)
	reference := "${" + names[0] + "}"
	if len(found) > 1 || len(names) > 1 || !strings.Contains(credential.value, reference) {
		return nil, change.Refuse("system_not_movable", "this login can be changed only in "+system.File)
	}
	secret := strings.TrimSpace(p.Secret)
	if secret == "" {
		return nil, change.Refuse("system_secret_anew", "enter the password, token or key anew")
	}
	suffix := "TOKEN"
	if slices.Contains(credential.path, "password") {
		secret, suffix = p.Secret, "PASSWORD"
	} else if slices.Contains(credential.path, "bearer") || strings.HasPrefix(credential.value, "Bearer ") {
		secret = p.token()
	}
	p.secrets = append(p.secrets, secret)
	credential.value = strings.ReplaceAll(credential.value, reference, p.newVariable(p.Name, suffix, secret))
	return []setting{moved, credential}, p.checkEncrypted(address)
}

// withVariables returns the values in and below a node that name a variable.
func withVariables(node yamldoc.Node, path ...string) (found []setting) {
	if project.VariablesIn(node.Text()) != nil {
		return []setting{{path, node.Text()}}
	}
	for key, inner := range node.Entries() {
		found = append(found, withVariables(inner, append(slices.Clip(path), key)...)...)
	}
	return found
}
