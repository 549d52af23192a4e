package project

import "cmp"

// DefaultModel is offered to a project that has none yet.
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

// CheckModelName returns why a model that has no entry in werk.yaml would not work even with a key.
func (p *Project) CheckModelName(name string) error {
	entry, err := p.ModelEntry(name)
	if _, listed := p.Settings.Models[name]; listed || err != nil {
		return err
	}
	entry.APIKey = cmp.Or(entry.APIKey, "any") // Making a model sends nothing.
	_, err = p.providers()[entry.Provider](p, entry)
	return err
}
