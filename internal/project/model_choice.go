package project

import "github.com/werk/werk"

// DefaultModel is the model of a project's first agent, and is offered to a project that has none yet.
const DefaultModel = "claude-sonnet-5-6"

// MissingModelKeys returns, for each model that lacks a credential, the variable that is not set.
func (p *Project) MissingModelKeys() map[string]string { return p.missingModelKeys() }

func (p *Project) findMissingModelKeys() map[string]string {
	missing := map[string]string{}
	for _, variable := range p.Variables() {
		for _, user := range variable.Users {
			if variable.Missing && variable.IsCredential() && user.Family == "models" {
				missing[user.Option] = variable.Name
			}
		}
	}
	return missing
}

// CheckModel returns why an agent could not run on a model now.
func (p *Project) CheckModel(agent, name string) error {
	model, err := p.namedModel(name)
	if err != nil {
		return err
	}
	return (&werk.Agent{Name: agent, Model: model}).Check()
}

// CheckModelWithKey is CheckModel as it would be once the model has a key.
func (p *Project) CheckModelWithKey(agent, name string) error {
	entry, err := p.ModelEntry(name)
	if err != nil || p.MissingModelKeys()[name] == "" {
		return p.CheckModel(agent, name)
	}
	entry.APIKey = "any" // Making a model sends nothing.
	model, err := p.providers()[entry.Provider](p, entry)
	if err != nil {
		return err
	}
	return (&werk.Agent{Name: agent, Model: model}).Check()
}
