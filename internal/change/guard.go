package change

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk/internal/project"
)

// guard refuses a change by which its author could start a program on the host, read the
// host's files, or send a secret that they have not just given to another address. It
// reads only the text of the change, since loading a file may already open others.
func (s *Set) guard() error {
	before, after, err := s.connections()
	if err != nil {
		return err
	}
	if err := s.guardVariables(after); err != nil {
		return err
	}
	if err := s.guardSpecs(); err != nil {
		return err
	}
	slices.SortFunc(after, func(a, b connection) int { return strings.Compare(a.String(), b.String()) })
	for _, c := range after {
		if err := s.guardConnection(c, before, after); err != nil {
			return err
		}
	}
	return nil
}

// reserved matches the variables that werk, a provider or the system reads by itself.
var reserved = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(ANTHROPIC|OPENAI|AWS|GOOGLE|CLOUD|OTEL|SSL|LD)_` +
		`|^(WERK_DATABASE|PG[A-Z]+|PATH|HOME|NODE_OPTIONS|(HTTPS?|ALL|NO)_PROXY)$`)
})

func (s *Set) guardVariables(after []connection) error {
	for name, value := range s.variables {
		if name == "ANTHROPIC_API_KEY" || name == "OPENAI_API_KEY" {
			continue
		}
		used := slices.ContainsFunc(after, func(c connection) bool { return c.uses(name) })
		if used == (value == "") || reserved().MatchString(name) {
			return Refuse("change_variable_name",
				fmt.Sprintf("the app cannot set the variable %.100s", name), "name", name)
		}
	}
	return nil
}

func variablesOf(values map[string]string) (names []string) {
	for _, value := range values {
		names = append(names, project.VariablesIn(value)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (c connection) uses(variable string) bool {
	return slices.Contains(variablesOf(c.values()), variable)
}

func (s *Set) gives(variable string) bool { return s.variables[variable] != "" }

// guardConnection checks a connection against the earlier connections with the same address, whatever
// their names. Only values that this address has not had before need a closer look.
func (s *Set) guardConnection(c connection, before, after []connection) error {
	if len(c.values()) == 0 {
		return nil
	}
	var known []connection
	for _, old := range before {
		if s.sameAddress(old, c) {
			known = append(known, old)
		}
	}
	if known == nil {
		if err := s.guardAddress(c); err != nil {
			return err
		}
	}
	keepsName := slices.ContainsFunc(known, func(old connection) bool { return old.name == c.name })
	if !keepsName && s.hasLogin(c) {
		return secretStays(c, "its saved login")
	}
	values := c.values()
	for _, at := range slices.Sorted(maps.Keys(values)) {
		if slices.ContainsFunc(known, func(old connection) bool { return old.values()[at] == values[at] }) {
			continue
		}
		if err := s.guardValue(c, at, before, after); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) sameAddress(old, c connection) bool {
	if old.kind != c.kind || c.kind == fixed && old.name != c.name {
		return false
	}
	// Without a base URL, the description says where an API is.
	if c.address["base_url"] == "" && s.changesSpec(c.address["spec"]) {
		return false
	}
	return maps.Equal(old.address, c.address) && !slices.ContainsFunc(variablesOf(c.address), s.gives)
}

// guardValue checks a value that has not yet been sent to the connection's address.
func (s *Set) guardValue(c connection, at string, before, after []connection) error {
	value := c.values()[at]
	for _, name := range project.VariablesIn(value) {
		// If another connection shares the variable, this one would also be sent
		// any value that is later entered for the other.
		shared := slices.ContainsFunc(after, func(other connection) bool {
			return other.String() != c.String() && other.uses(name)
		})
		usedBefore := slices.ContainsFunc(before, func(old connection) bool {
			return old.String() == c.String() && old.values()[at] == value && maps.Equal(old.address, c.address)
		})
		if !s.gives(name) || reserved().MatchString(name) || shared && !usedBefore {
			return secretStays(c, "${"+name+"}")
		}
	}
	_, isCredential := c.credentials[at]
	key := at[strings.LastIndex(at, ".")+1:]
	if project.VariablesIn(value) != nil || !project.IsCredential(key, value) {
		return nil
	}
	for _, old := range before {
		if isCredential && old.credentials[at] == value {
			return secretStays(c, at)
		}
	}
	return nil
}

// hasLogin reports whether werk login has left a token under the connection's name.
func (s *Set) hasLogin(c connection) bool {
	folder := map[connectionKind]string{integration: "logins", mcpServer: "mcp"}[c.kind]
	_, err := os.Stat(s.project.StateDir(folder, c.name+".json"))
	return folder != "" && err == nil
}

func secretStays(c connection, secret string) error {
	message := fmt.Sprintf("%s would send %s to an address that has not had it; enter its secrets anew", c, secret)
	return Refuse("change_secret_moves", message, "name", c.name)
}
