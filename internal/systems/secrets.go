package systems

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
)

// A Secret is a variable that holds a credential. Its value is never given out.
type Secret struct {
	Name    string   `json:"name"`
	Missing bool     `json:"missing"`
	Empty   bool     `json:"empty" doc:"It has no value. Unless it is missing too, it may need none, as behind a gateway"`
	Fixed   bool     `json:"fixed" doc:"The server's environment sets it, so the app cannot"`
	Systems []string `json:"systems,omitempty" doc:"The systems that use it, as FAMILY/NAME"`
	Models  []string `json:"models,omitempty" doc:"The models that use it"`
}

// withUser splits a URL around its password, which it may lack.
var withUser = regexp.MustCompile(`^(\w+://[^/:?#]+)(?::[^/?#]*)?(@[^@/?#]+(?:[/?].*)?)$`)

// canSet reports whether the app may set a variable. It may not set an address, or a value that a
// program gets. If the variable is a whole URL, it may set only the password.
func canSet(p *project.Project, variable project.Variable) bool {
	return variable.IsCredential() || variable.Role == project.RoleURL && withUser.MatchString(p.Env(variable.Name))
}

// Secrets returns the variables whose credential can be put in or replaced.
func Secrets(p *project.Project) (all []Secret) {
	for _, variable := range p.Variables() {
		if !canSet(p, variable) {
			continue
		}
		secret := Secret{Name: variable.Name, Missing: variable.Missing, Fixed: variable.InEnvironment}
		secret.Empty = p.Env(variable.Name) == ""
		for _, user := range variable.Users {
			switch user.Family {
			case integrationsFamily, mcpFamily:
				secret.Systems = append(secret.Systems, user.Family+"/"+user.Option)
			case "models":
				secret.Models = append(secret.Models, user.Option)
			}
		}
		all = append(all, secret)
	}
	return all
}

// SetSecret returns the change that gives one of [Secrets] a new credential. If a system refuses
// the new login, the change is refused too, and the old credential stays.
func SetSecret(ctx context.Context, name, credential string) change.Request {
	var variable project.Variable
	build := func(set *change.Set) error {
		p := set.Project()
		variable, _ = p.Variable(name)
		if !canSet(p, variable) || credential == "" {
			message := fmt.Sprintf("the app cannot set %.100s: the files use it as no credential, or not only as one",
				name)
			return change.Refuse("system_not_a_secret", message)
		}
		value := credential
		switch variable.Role {
		case project.RoleSecret:
			// A pasted key often has a stray space. In a password, a space may be intended.
			if variable.Users[0].Family == "models" {
				value = cmp.Or(strings.TrimSpace(credential), credential)
			}
		case project.RolePassword:
			value = escape(credential)
		case project.RoleURL:
			parts := withUser.FindStringSubmatch(p.Env(name))
			value = parts[1] + ":" + escape(credential) + parts[2]
		}
		return errors.Join(set.SetVariable(name, value), set.IgnoreDotEnv())
	}
	inspect := func(draft *project.Project) error {
		for _, user := range variable.Users {
			system, err := Find(draft, user)
			if err != nil {
				continue // It is a model, or another setting.
			}
			failure := Test(ctx, draft, system)
			if failure != nil && failure.Reason.Code == loginRefused {
				return change.Refuse(loginRefused, system.Name+" refuses the login with this secret")
			}
		}
		return nil
	}
	return change.Request{Build: build, Inspect: inspect}
}
