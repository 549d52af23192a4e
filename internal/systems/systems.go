package systems

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// A System is an integration or an MCP server in the project's files.
type System struct {
	Family      string   `json:"family" enum:"integrations,mcp"`
	Name        string   `json:"name"`
	Type        string   `json:"type" doc:"That of an integration; mcp; or program, which the app neither starts nor changes"`
	File        string   `json:"file"`
	Description string   `json:"description,omitempty"`
	Address     string   `json:"address,omitempty" doc:"Without credentials"`
	Agents      []string `json:"agents,omitempty" doc:"Those that have it"`
	Personal    bool     `json:"personal" doc:"Each user connects an account of their own"`
	Drafts      bool     `json:"drafts" doc:"Its tools can be chosen in the app"`
	Movable     bool     `json:"movable" doc:"Its address can be changed in the app"`
	node        yamldoc.Node
}

func (s System) key() project.Switch { return project.Switch{Family: s.Family, Option: s.Name} }

// List returns a project's systems, sorted by name. It connects to nothing.
func List(p *project.Project) []System {
	var all []System
	for _, file := range p.Integrations.Files {
		kind := file.Node.At("type").Text()
		drafts := slices.Contains([]string{"sql", "openapi", "imap", "smtp"}, kind)
		all = append(all, System{
			Family: integrationsFamily, Name: file.Name, Type: kind, Drafts: drafts, node: file.Node,
		})
	}
	for name, node := range p.Node.At("mcp").Entries() {
		system := System{Family: mcpFamily, Name: name, Type: "mcp", Drafts: true, node: node}
		if node.At("command").Exists() {
			system.Type, system.Drafts = "program", false
		}
		all = append(all, system)
	}
	for i := range all {
		s := &all[i]
		s.File, s.Description = s.node.File(), s.node.At("description").Text()
		s.Address = p.Redact(shownAddress(p.Expand(s.node.At("dsn").Text() + s.node.At("url").Text() +
			s.node.At("base_url").Text())))
		s.Personal = s.node.At("auth", "personal").Exists()
		if s.Family == mcpFamily && p.Settings.MCP[s.Name].Personal != "" {
			s.Personal, s.Drafts = true, false // Each user may get other tools.
		}
		s.Movable = s.canMove()
		for _, agent := range p.Agents {
			if slices.Contains(agent.Switches[s.Family], s.Name) {
				s.Agents = append(s.Agents, agent.Name)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b System) int { return strings.Compare(a.Name, b.Name) })
	return all
}

var login = regexp.MustCompile(`^(\w+://)[^?]*@`)

// shownAddress keeps a URL's scheme and host, and a database's name. Any other part may be a secret.
func shownAddress(text string) string {
	if strings.HasPrefix(text, "sqlite:") {
		return text
	}
	text = login.ReplaceAllString(text, "$1")
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || strings.Contains(text, "@") {
		return ""
	}
	if strings.HasPrefix(address.Scheme, "http") {
		address.Path = ""
	}
	return address.Scheme + "://" + address.Host + address.Path
}

// Find returns one system, or a werk.ErrNotFound.
func Find(p *project.Project, key project.Switch) (System, error) {
	for _, system := range List(p) {
		if system.key() == key {
			return system, nil
		}
	}
	return System{}, fmt.Errorf("system %.100s: %w", key.Option, werk.ErrNotFound)
}

// Test tries a system's connection, and returns nil if it works.
func Test(ctx context.Context, p *project.Project, system System) *Failure {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	err := system.checkUsable(p)
	if err == nil && system.Family == mcpFamily {
		_, err = draftTools(ctx, p, system.key())
	} else if err == nil {
		_, err = p.Integrations.Check(ctx, system.Name)
	}
	return failureOf(err, p.Redact)
}

// checkUsable refuses a system to which the app may not or cannot connect.
func (s System) checkUsable(p *project.Project) error {
	if s.Type == "program" {
		return change.Refuse("system_is_program", s.Name+" is a program on the host, which the app does not start")
	}
	if s.Family == mcpFamily && s.Personal {
		return change.Refuse("system_is_personal", s.Name+" answers only to its users' own accounts")
	}
	for _, variable := range p.Variables() {
		if variable.Missing && slices.Contains(variable.Users, s.key()) {
			return change.Refuse("system_lacks_secret", variable.Name+" is not set", "name", variable.Name)
		}
	}
	return nil
}

// Remove takes a system out of the files and away from its agents. It also removes the
// OpenAPI description and the secrets that were made for it.
func Remove(set *change.Set, system System) error {
	p := set.Project()
	var errs []error
	if system.Family == mcpFamily {
		errs = append(errs, set.Edit(system.File, yamledit.Change{Path: []string{"mcp", system.Name}}))
	} else {
		errs = append(errs, set.Delete(system.File))
	}
	spec := path.Clean(system.node.At("spec").Text())
	sharesSpec := func(other project.File[yamldoc.Node]) bool {
		return other.Name != system.Name && path.Clean(other.Node.At("spec").Text()) == spec
	}
	if set.Exists(spec) && !slices.ContainsFunc(p.Integrations.Files, sharesSpec) {
		errs = append(errs, set.Delete(spec))
	}
	for _, name := range system.Agents {
		errs = append(errs, switchFor(set, name, system, false))
	}
	for _, name := range system.ownVariables(p) {
		errs = append(errs, set.SetVariable(name, ""))
	}
	return errors.Join(errs...)
}

// ownVariables returns those that the app has made for the system, and that nothing else names.
func (s System) ownVariables(p *project.Project) (names []string) {
	for _, variable := range p.Variables() {
		isOwn := strings.HasPrefix(variable.Name, variablePrefix) && !variable.InEnvironment
		if isOwn && slices.Equal(variable.Users, []project.Switch{s.key()}) {
			names = append(names, variable.Name)
		}
	}
	return names
}

// SetAgents gives a system to exactly these agents.
func SetAgents(set *change.Set, system System, agents []string) error {
	var errs []error
	for _, name := range slices.Concat(system.Agents, agents) {
		errs = append(errs, switchFor(set, name, system, slices.Contains(agents, name)))
	}
	return errors.Join(errs...)
}

func switchFor(set *change.Set, name string, system System, on bool) error {
	agent, err := set.Project().AgentFile(name)
	if err != nil {
		return err
	}
	names := agent.Switches[system.Family]
	if slices.Contains(names, system.Name) == on {
		return nil
	}
	if on {
		return give(set, agent.Node.File(), agent.Switches, []project.Switch{system.key()})
	}
	rest := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == system.Name })
	return set.Edit(agent.Node.File(), yamledit.SetList(rest, "tools", system.Family))
}
