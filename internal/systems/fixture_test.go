package systems

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/scaffold"
	"github.com/werk/werk/lint"
)

// awkward has every character that means something in a URL, a shell, YAML, a template or .env.
const awkward = ` p@ss:w/ö?r#d%41 "x" #'y' #\n${HOME}{{ user.id }}+& `

// An office is a served project with the agent desk.
type office struct {
	*testing.T
	dir    string
	folder *project.Folder
}

func newOffice(t *testing.T, files map[string]string) *office {
	o := &office{T: t, dir: t.TempDir()}
	o.write("werk.yaml", "models: {local: {provider: anthropic, base_url: 'http://127.0.0.1:1'}}\n")
	o.write("agents/desk.yaml", "model: local # the small one\n")
	for name, text := range files {
		o.write(name, text)
	}
	var err error
	o.folder, err = project.OpenFolder(o.dir, project.Options{AllowUnset: true}, slog.New(slog.DiscardHandler))
	o.must(err)
	t.Cleanup(func() { o.must(o.folder.Close()) })
	return o
}

func (o *office) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *office) write(name, text string) {
	o.must(os.MkdirAll(filepath.Join(o.dir, filepath.Dir(name)), 0o755))
	o.must(os.WriteFile(filepath.Join(o.dir, name), []byte(text), 0o644))
}

func (o *office) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(o.dir, name))
	return string(data)
}

func (o *office) apply(build func(*change.Set) error) change.Outcome {
	o.Helper()
	outcome, err := change.Apply(o.Context(), o.folder, change.Request{Build: build})
	o.must(err)
	return outcome
}

func (o *office) try(form Form) Offer {
	o.Helper()
	offer := Try(o.Context(), o.folder, form)
	if offer.Failure != nil {
		o.Fatalf("%+v: %s", offer.Failure.Reason, offer.Failure.Message)
	}
	o.showsNo(form.Secret, offer)
	return offer
}

// fails checks the cause for which a form is refused.
func (o *office) fails(form Form, code string) *Failure {
	o.Helper()
	offer := Try(o.Context(), o.folder, form)
	if offer.Failure == nil || offer.Failure.Reason.Code != code {
		o.Fatalf("%s: got %s, want %s", form.URL, asJSON(offer.Failure), code)
	}
	o.showsNo(form.Secret, offer)
	return offer.Failure
}

// add gives desk a new system with the tools that are chosen by default, and any further ones.
func (o *office) add(form Form, further ...string) change.Outcome {
	o.Helper()
	offer := o.try(form)
	choice := Choice{Tools: append(chosenKeys(offer), further...), Agents: []string{"desk"}}
	outcome := o.apply(func(set *change.Set) error { return offer.Add(set, choice) })
	o.showsNo(form.Secret, outcome, List(o.folder.Project()), Secrets(o.folder.Project()))
	return outcome
}

func (o *office) system(family, name string) System {
	o.Helper()
	system, err := Find(o.folder.Project(), project.Switch{Family: family, Option: name})
	o.must(err)
	return system
}

func (o *office) choose(system System, keys ...string) change.Outcome {
	o.Helper()
	offer := Tools(o.Context(), o.folder.Project(), system)
	return o.apply(func(set *change.Set) error { return offer.Choose(set, system, keys) })
}

func (o *office) setSecret(name, value string) error {
	_, err := change.Apply(o.Context(), o.folder, SetSecret(o.Context(), name, value))
	return err
}

// tools lists what desk has, with a ! after each that needs approval, and the findings of lint.
func (o *office) tools() (string, []lint.Finding) {
	o.Helper()
	agent, err := o.folder.Agent(o.Context(), "desk", project.Operator)
	o.must(err)
	var names []string
	for _, tool := range agent.Tools {
		if tool.Effect != "read" && !tool.Approval.Waived {
			tool.Name += "!"
		}
		names = append(names, tool.Name)
	}
	return strings.Join(names, " "), lint.Check(agent.Tools)
}

func (o *office) hasTools(want string) {
	o.Helper()
	got, findings := o.tools()
	if got != want {
		o.Errorf("desk has %q, want %q", got, want)
	}
	for _, finding := range findings {
		if finding.Severity == lint.Error {
			o.Error(finding)
		}
	}
}

func (o *office) passesStrictLint() {
	o.Helper()
	if _, findings := o.tools(); len(findings) > 0 {
		o.Errorf("lint finds %v", findings)
	}
}

func (o *office) showsNo(secret string, answers ...any) {
	o.Helper()
	text := asJSON(answers)
	for _, spelling := range []string{strings.Trim(asJSON(secret), `"`), escape(secret)} {
		if secret != "" && strings.Contains(text, spelling) {
			o.Errorf("the secret is in %s", text)
		}
	}
}

func (o *office) contains(text string, parts ...string) {
	o.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func chosenKeys(offer Offer) (keys []string) {
	for _, tool := range scaffold.Chosen(offer.Tools) {
		keys = append(keys, tool.Key)
	}
	return keys
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
