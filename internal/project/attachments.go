package project

import (
	"slices"

	"github.com/werk/werk"
)

// TakesFiles reports whether an agent can read or pass on an attachment, by itself or through a
// sub-agent. It goes by the files alone, so a connection that is down changes nothing.
func (p *Project) TakesFiles(file *AgentFile, user werk.User) bool {
	return p.takesFiles(file, user, map[string]bool{})
}

func (p *Project) takesFiles(file *AgentFile, user werk.User, seen map[string]bool) bool {
	if seen[file.Name] {
		return false
	}
	seen[file.Name] = true
	for family, names := range file.Switches {
		if p.Forbidden(family, "") {
			continue
		}
		if family == "files" || family == "run_code" {
			return true
		}
		takes := func(name string) bool {
			option, _ := p.families[family].option(name)
			if p.Forbidden(family, name) || !option.Access.Allows(user) {
				return false
			}
			if family == "agents" {
				other, err := p.AgentFile(name)
				return err == nil && p.takesFiles(other, user, seen)
			}
			return p.optionTakesFiles(family, option)
		}
		if slices.ContainsFunc(names, takes) {
			return true
		}
	}
	return false
}

// optionTakesFiles holds for an integration that sends files or is a Go program's own, and for a workflow.
func (p *Project) optionTakesFiles(family string, option Option) bool {
	return option.takesFiles || family == "workflows" || family == "integrations" && p.Tools[option.Name] != nil
}
