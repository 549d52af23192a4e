package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamledit"
)

// A Request describes a change, and what to do with it.
type Request struct {
	// Build makes the change. It runs again for the save, so it must do the same each time.
	Build func(*Set) error
	// Inspect, if set, sees the project as it would be, and may refuse it.
	Inspect func(draft *project.Project) error
	// Preview saves nothing.
	Preview bool
	// Base, if set, is the Outcome.Base of a preview. The change is then
	// saved only if it still equals that preview.
	Base string
	// SeveralNodes says that other servers have their own copies of the files.
	SeveralNodes bool
}

// Why a change is not saved, but given as a patch.
const (
	ReadOnly     = "read_only"
	SeveralNodes = "several_nodes"
)

// An Outcome says what became of a change.
type Outcome struct {
	Saved     bool     `json:"saved"`
	Diff      string   `json:"diff,omitempty" doc:"The change as a patch for git apply"`
	Base      string   `json:"base,omitempty" doc:"Send it with the save, so that no other change is saved than this"`
	Files     []File   `json:"files,omitempty"`
	Variables []string `json:"variables,omitempty" doc:"The names of those that the change sets in .env"`
	Unsavable string   `json:"unsavable,omitempty" enum:"read_only,several_nodes" doc:"Why the patch must be committed"`
	Redacted  bool     `json:"redacted,omitempty" doc:"A secret is hidden in the diff, which git therefore cannot apply"`

	// Versions holds the [Version] of each file that was read, as it is on disk afterwards.
	Versions map[string]string `json:"-"`
}

// A File is one that a change touches.
type File struct {
	Name   string `json:"name"`
	Action string `json:"action" enum:"created,edited,deleted,renamed"`
	From   string `json:"from,omitempty" doc:"Its name before it was renamed"`
}

// saving lets one change through at a time, since two changes can each be valid and yet break the project together.
var saving sync.Mutex

// Apply checks a change, and saves it unless it is a preview or cannot be saved here.
// Its error is a *Refusal, yamledit.ErrConflict, or one from the request's functions.
func Apply(ctx context.Context, folder *project.Folder, request Request) (Outcome, error) {
	if !request.Preview {
		saving.Lock()
		defer saving.Unlock()
	}
	set := New(folder)
	if err := request.Build(set); err != nil {
		return Outcome{}, err
	}
	if request.Base != "" && request.Base != set.base() {
		return Outcome{}, yamledit.ErrConflict
	}
	draft, err := set.Draft(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer draft.Close()
	if request.Inspect != nil {
		if err := request.Inspect(draft); err != nil {
			return Outcome{}, err
		}
	}

	outcome := Outcome{Base: set.base(), Variables: slices.Sorted(maps.Keys(set.variables))}
	outcome.Files, outcome.Diff, outcome.Redacted = set.patch(draft)
	switch {
	case len(outcome.Files)+len(outcome.Variables) == 0:
		outcome.Saved = !request.Preview
	case request.SeveralNodes:
		outcome.Unsavable = SeveralNodes
	case !set.writable():
		outcome.Unsavable = ReadOnly
	case !request.Preview:
		err = folder.Rewrite(set.save)
		outcome.Saved = err == nil
	}
	outcome.Diff += set.attachedPatch(outcome.Unsavable != "")
	outcome.Versions = set.versions(outcome.Saved)
	return outcome, err
}

func (s *Set) versions(saved bool) map[string]string {
	versions := map[string]string{}
	for name, f := range s.files {
		versions[name] = yamledit.VersionOf(f.before)
		if saved {
			versions[name] = yamledit.VersionOf(f.after)
		}
	}
	return versions
}

// base returns a text that differs whenever the patch does.
func (s *Set) base() string {
	var text []byte
	for _, f := range s.changed() {
		text = fmt.Appendln(text, f.name, yamledit.VersionOf(f.before), yamledit.VersionOf(f.after))
	}
	return yamledit.VersionOf(text)
}

// Draft loads the project as it would be with the change, and writes nothing. It refuses a
// change that the guard does not allow, or that would break what works. The caller closes the draft.
func (s *Set) Draft(ctx context.Context) (*project.Project, error) {
	if err := cmp.Or(ctx.Err(), s.guard()); err != nil {
		return nil, err
	}
	edits := map[string][]byte{}
	for _, f := range s.changed() {
		edits[f.name] = f.after
	}
	if len(s.variables) > 0 {
		variables, err := s.editedDotEnv()
		if err != nil {
			return nil, err
		}
		edits[variables.name] = variables.after
	}
	draft, err := s.folder.LoadDraft(edits)
	if err != nil {
		return nil, s.mistakes(err)
	}
	if err := s.checkModels(draft); err != nil {
		return nil, errors.Join(err, draft.Close())
	}
	return draft, nil
}

func (s *Set) mistakes(err error) *Refusal {
	details := s.folder.Describe(err)
	for i := range details {
		details[i] = s.hideVariables(details[i])
	}
	if _, already := s.folder.State(); len(already) > 0 {
		return listMistakes(filesBroken, details)
	}
	return listMistakes("change_breaks", details)
}

// filesBroken is the reason where the files had mistakes before the change.
const filesBroken = "change_files_broken"

func listMistakes(code string, details []string) *Refusal {
	refusal := Refuse(code, strings.Join(details, "\n"))
	refusal.Details = details
	return refusal
}

// checkModels refuses a model that cannot work, such as a misspelt one, and a change that
// stops an agent which can run now. For any other agent, a key may still be missing.
func (s *Set) checkModels(draft *project.Project) error {
	for _, agent := range draft.Agents {
		var problem error
		old, err := s.project.AgentFile(agent.Name)
		inUse := slices.ContainsFunc(s.project.Agents, func(a project.AgentFile) bool { return a.Model == agent.Model })
		switch {
		case err == nil && s.project.CheckModel(old.Name, old.Model) == nil:
			problem = draft.CheckModel(agent.Name, agent.Model)
		case !inUse:
			problem = draft.CheckModelWithKey(agent.Name, agent.Model)
		}
		if problem != nil {
			cause := s.hideVariables(draft.Redact(problem.Error()))
			refusal := Refuse("change_stops_agent",
				agent.Name+" could not run with this model: "+cause, "agent", agent.Name)
			refusal.Details = []string{cause}
			return refusal
		}
	}
	return nil
}
