package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/tooledit"
	"github.com/werk/werk/internal/yamledit"
)

// Tuned is the outcome of a tuning, with the kept edits as changes to the project's files.
type Tuned struct {
	*eval.Tuning
	// Diff is a unified diff, empty if no edit was kept.
	Diff string `json:"diff"`
	// Texts holds the new text of each file that Diff changes.
	Texts map[string]string `json:"-"`

	files map[string]yamledit.File
}

// CheckTune reports what would keep Tune from starting, and spends no token.
func (e *Eval) CheckTune() error {
	if len(e.editableTools()) == 0 {
		const text = "%w agent: %s has no tool that the project's files describe, so there is nothing to tune"
		return fmt.Errorf(text, werk.ErrInvalid, e.Agent.Name)
	}
	return eval.CheckTune(e.Agent, e.Suite)
}

// editableTools returns, by name, the tools whose description a file can hold.
func (e *Eval) editableTools() map[string]*tooledit.EditableTool {
	editable := map[string]*tooledit.EditableTool{}
	for _, tool := range e.Agent.Tools {
		if t := tooledit.Of(e.project, tool); !tool.Internal && t.Allows([]string{"description"}) {
			editable[tool.Name] = &t
		}
	}
	return editable
}

// Tune tries edits to the definitions that the project's files hold. It changes no file.
func (e *Eval) Tune(ctx context.Context, options eval.TuneOptions) (*Tuned, error) {
	if err := e.CheckTune(); err != nil {
		return nil, err
	}
	tuned, editable := &Tuned{files: map[string]yamledit.File{}}, e.editableTools()
	for _, tool := range editable {
		if _, ok := tuned.files[tool.File]; ok {
			continue
		}
		// Read now, so that a change made while the tuning runs is noticed when it is applied.
		file, err := yamledit.Read(e.project.Dir, tool.File)
		if err != nil {
			return nil, err
		}
		tuned.files[tool.File] = file
	}
	options.Options = e.request.Options
	options.Editable = func(name, parameter string) bool {
		tool, path := editable[name], []string{"input_schema", "properties", parameter, "description"}
		return tool != nil && (parameter == "" || tool.Allows(path))
	}
	options.Settle = func(d werk.Definition) (werk.Definition, error) { return e.settle(tuned.files, d) }
	var err error
	tuned.Tuning, err = untilUnset(ctx, func(ctx context.Context) (*eval.Tuning, error) {
		e.evals.Folder.Hold(ctx, e.project)
		return eval.Tune(werk.WithModel(ctx, e.request.Model), e.Agent, e.Suite, options)
	})
	if err != nil {
		return nil, err
	}
	tuned.Texts, err = e.textsWith(tuned.files, e.editsFor(tuned.Tools...))
	for _, name := range slices.Sorted(maps.Keys(tuned.Texts)) {
		tuned.Diff += tuned.files[name].Diff(tuned.Texts[name])
	}
	return tuned, err
}

// settle refuses a definition that its file cannot take, before anything is spent on measuring it.
func (e *Eval) settle(files map[string]yamledit.File, d werk.Definition) (werk.Definition, error) {
	// A proposal may repeat, on one line, what werk itself puts after the description.
	added := tooledit.Of(e.project, e.Agent.Tools[e.positionOf(d.Name)]).Added
	d.Description = strings.TrimSuffix(d.Description, strings.Join(strings.Fields(added), " "))
	edits := e.editsFor(d)
	if _, err := e.textsWith(files, edits); err != nil {
		return d, err
	}
	tools, _ := tooledit.Apply(e.project, e.Agent.Tools, edits) // textsWith has found no mistake
	return tools[e.positionOf(d.Name)].Definition, nil
}

func (e *Eval) positionOf(name string) int {
	return slices.IndexFunc(e.Agent.Tools, func(tool werk.Tool) bool { return tool.Name == name && !tool.Internal })
}

func (e *Eval) editsFor(definitions ...werk.Definition) (edits []tooledit.Edit) {
	for _, d := range definitions {
		edits = append(edits, tooledit.Between(e.project, e.Agent.Tools[e.positionOf(d.Name)], d)...)
	}
	return edits
}

// textsWith returns the text of each file that the edits change.
func (e *Eval) textsWith(files map[string]yamledit.File, edits []tooledit.Edit) (map[string]string, error) {
	changes, err := tooledit.Changes(e.project, e.Agent.Tools, edits)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for name := range changes {
		texts[name], err = yamledit.Apply(files[name].Text, changes[name]...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return texts, nil
}

// Apply makes the changes of Diff. It leaves a file alone that has changed since the tuning began.
func (t *Tuned) Apply() error {
	var errs []error
	for name, text := range t.Texts {
		if err := t.files[name].Save(text); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
