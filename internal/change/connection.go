package change

import (
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
)

// A connection is a part of the files that can reach another system, a secret or the host.
// Whatever is not known to be harmless counts as its address, so a new key is guarded from the start.
type connection struct {
	kind        connectionKind
	name        string
	address     map[string]string // the values by their path, such as auth.oauth2.token_url
	credentials map[string]string
}

type connectionKind string

const (
	integration connectionKind = "integration"
	mcpServer   connectionKind = "MCP server"
	model       connectionKind = "model"
	fixed       connectionKind = "setting" // the app may only replace its credentials
)

func (c connection) String() string { return string(c.kind) + " " + c.name }

// values returns the address and the credentials together.
func (c connection) values() map[string]string {
	all := maps.Clone(c.address)
	maps.Copy(all, c.credentials)
	return all
}

var credentialPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(^|\.)(bearer|password|secret|client_secret|refresh_token|api_key)$|(^|\.)(headers|header|query)\.`)
})

func newConnection(kind connectionKind, name string, node yamldoc.Node) connection {
	c := connection{kind: kind, name: name, address: map[string]string{}, credentials: map[string]string{}}
	c.add("", node)
	return c
}

func (c connection) add(at string, node yamldoc.Node) {
	below := func(key string) string { return strings.TrimPrefix(at+"."+key, ".") }
	switch {
	case node.IsMap():
		for key, value := range node.Entries() {
			c.add(below(key), value)
		}
	case node.IsList():
		for i, item := range node.Items() {
			c.add(below(strconv.Itoa(i)), item)
		}
	case !node.Exists():
	case credentialPath().MatchString(at) && !strings.HasPrefix(at, "env."):
		c.credentials[at] = node.Text()
	default:
		c.address[at] = node.Text()
	}
}

func holdsConnections(file string) bool {
	return file == project.SettingsFile || path.Dir(file) == "integrations" || path.Dir(file) == "workflows"
}

// connectionsIn returns the connections that one file declares.
func connectionsIn(file string, root yamldoc.Node) (all []connection) {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch path.Dir(file) {
	case "integrations":
		root = root.Without("description", "access", "tools", "hours", "days", "check", "idempotency_header")
		return []connection{newConnection(integration, name, root)}
	case "workflows":
		return []connection{newConnection(fixed, "trigger of "+name, root.At("trigger"))}
	}
	for key, node := range root.Without("forbid").Entries() {
		switch key {
		case "mcp":
			for name, entry := range node.Entries() {
				entry = entry.Without("description", "access", "tools", "reads", "trust_hints", "approval", "timeout",
					"overrides")
				all = append(all, newConnection(mcpServer, name, entry))
			}
		case "models":
			for name, entry := range node.Entries() {
				entry = entry.Without("model", "context", "max_output", "vision", "price", "effort", "fallback")
				all = append(all, newConnection(model, name, entry))
			}
		case "run_code":
			policy := node.Without("enabled", "languages", "timeout", "memory", "disk", "output", "processes",
				"access", "approval")
			for inner, value := range policy.Entries() {
				all = append(all, newConnection(fixed, key+"."+inner, value))
			}
		default:
			all = append(all, newConnection(fixed, key, node))
		}
	}
	return all
}

// connections returns the project's connections before and after the change.
func (s *Set) connections() (before, after []connection, _ error) {
	nodes := map[string]yamldoc.Node{project.SettingsFile: s.project.Node}
	for _, file := range s.project.Integrations.Files {
		nodes[file.Node.File()] = file.Node
	}
	for _, file := range s.project.Workflows.Files {
		nodes[file.Node.File()] = file.Node
	}
	for name, node := range nodes {
		before = append(before, connectionsIn(name, node)...)
	}
	for _, f := range s.changed() {
		delete(nodes, f.name)
		if f.after == nil || !holdsConnections(f.name) {
			continue
		}
		node, err := yamldoc.Parse(f.name, f.after)
		if err != nil {
			return nil, nil, s.mistakes(err)
		}
		nodes[f.name] = node
	}
	for name, node := range nodes {
		after = append(after, connectionsIn(name, node)...)
	}
	return before, after, nil
}
