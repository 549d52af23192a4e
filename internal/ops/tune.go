package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/yamledit"
)

// Tuned is the outcome of a tuning, with the kept edits as changes to the project's files.
type Tuned struct {
	*eval.Tuning
	// Diff is a unified diff, empty if no edit was kept.
	Diff string `json:"diff"`

	files map[string]yamledit.File
	texts map[string]string
}

// Tune tries edits to the definitions that the project's files hold. It changes no file.
func (e *Eval) Tune(ctx context.Context, options eval.TuneOptions) (*Tuned, error) {
	tuned := &Tuned{files: map[string]yamledit.File{}, texts: map[string]string{}}
	all, places := definitionPlaces(e.project), map[string]definitionPlace{}
	for _, tool := range e.Agent.Tools {
		place, ok := all[placeKey(&tool)]
		if !ok || tool.Internal || tool.Family != "integrations" {
			continue
		}
		// Read now, so that a change made while the tuning runs is noticed when it is applied.
		file, err := yamledit.Read(e.project.Dir, place.node.File())
		if err != nil {
			return nil, err
		}
		places[tool.Name], tuned.files[file.Name] = place, file
	}
	if len(places) == 0 {
		return nil, fmt.Errorf(
			"%w agent: %s has no tool that is defined in integrations/, so there is nothing to tune",
			werk.ErrInvalid,
			e.Agent.Name,
		)
	}
	options.Options = e.request.Options
	options.Editable = func(tool, parameter string) bool {
		place, ok := places[tool]
		return ok && (parameter == "" || place.node.At("input_schema", "properties", parameter).IsMap())
	}
	var err error
	tuned.Tuning, err = untilUnset(ctx, func(ctx context.Context) (*eval.Tuning, error) {
		e.evals.Folder.Hold(ctx, e.project)
		return eval.Tune(werk.WithModel(ctx, e.request.Model), e.Agent, e.Suite, options)
	})
	if err != nil {
		return nil, err
	}
	return tuned, tuned.render(e.Agent, places)
}

func (t *Tuned) render(agent *werk.Agent, places map[string]definitionPlace) (err error) {
	changes := map[string][]yamledit.Change{}
	examples := map[string][]json.RawMessage{}
	for _, tool := range agent.Tools {
		examples[tool.Name] = slices.Clip(tool.InputExamples)
	}
	for _, edit := range t.Edits {
		place := places[edit.Tool]
		set := func(value any, path ...string) {
			changes[place.node.File()] = append(
				changes[place.node.File()], yamledit.Change{Path: slices.Concat(place.path, path), Value: value},
			)
		}
		if edit.Parameter == "" {
			set(edit.After, "description")
		} else {
			set(edit.After, "input_schema", "properties", edit.Parameter, "description")
		}
		if edit.Example != nil {
			examples[edit.Tool] = append(examples[edit.Tool], edit.Example)
			list, _ := json.Marshal(examples[edit.Tool]) // each is valid JSON
			var document yaml.Node
			if err := yaml.Unmarshal(list, &document); err != nil {
				return err
			}
			set(document.Content[0], "input_examples")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		t.texts[name], err = yamledit.Apply(t.files[name].Text, changes[name]...)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		t.Diff += t.files[name].Diff(t.texts[name])
	}
	return nil
}

// Apply makes the changes of Diff. It leaves a file alone that has changed since the tuning began.
func (t *Tuned) Apply() error {
	var errs []error
	for name, text := range t.texts {
		if err := t.files[name].Save(text); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
