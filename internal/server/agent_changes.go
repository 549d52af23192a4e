package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk/internal/agentfiles"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// AgentValues are those to change in an agent's file. What is left out stays.
type AgentValues struct {
	Description  *string         `json:"description,omitempty"`
	Model        *string         `json:"model,omitempty"`
	Instructions *string         `json:"instructions,omitempty"`
	Callable     *bool           `json:"callable,omitempty"`
	Access       *project.Access `json:"access,omitempty" doc:"With no teams and no users, everyone. A list that is left out stays"`
	Limits       agentLimits     `json:"limits,omitzero"`
	Tools        map[string]any  `json:"tools,omitempty" doc:"For each family: true, false or a list of names"`
}

type agentChangeInput struct {
	ChangeParams
	Name string `path:"name"`
	Body struct {
		Version string `json:"version"`
		Preview bool   `json:"preview,omitempty" doc:"The same as the parameter"`
		AgentValues
	}
}

type newAgentInput struct {
	ChangeParams
	Body struct {
		Name   string `json:"name"`
		CopyOf string `json:"copy_of,omitempty" doc:"The agent from which it takes all that is not given"`
		AgentValues
	}
}

type renameAgentInput struct {
	ChangeParams
	Name string `path:"name"`
	Body struct {
		Name string `json:"name"`
	}
}

type deleteAgentInput struct {
	ChangeParams
	Name   string `path:"name"`
	Cancel int    `query:"cancel" minimum:"0" doc:"How many unfinished runs may be cancelled; with more, nothing is deleted"`
}

type agentDeletion struct {
	change.Outcome
	Unfinished int `json:"unfinished" doc:"The runs that are cancelled with the agent"`
}

func (s *Server) makeAgent(ctx context.Context, in *newAgentInput) (change.Outcome, error) {
	return s.applyChange(ctx, in.ChangeParams, change.Request{Build: func(set *change.Set) (err error) {
		var original *project.AgentFile
		if in.Body.CopyOf != "" {
			original, err = visibleAgent(ctx, set.Project(), in.Body.CopyOf)
			if err != nil {
				return err
			}
		}
		values, err := in.Body.changesTo(cmp.Or(original, &project.AgentFile{}))
		if err != nil {
			return err
		}
		return agentfiles.Editor{Set: set, Journal: s.Store}.Make(ctx, in.Body.Name, original, values...)
	}})
}

func (s *Server) changeAgent(ctx context.Context, in *agentChangeInput) (page agentPage, _ error) {
	in.Preview = in.Preview || in.Body.Preview
	outcome, err := s.applyChange(ctx, in.ChangeParams, change.Request{
		Build: func(set *change.Set) error {
			file, err := visibleAgent(ctx, set.Project(), in.Name)
			if err != nil {
				return err
			}
			values, err := in.Body.changesTo(file)
			if err := cmp.Or(set.Expect(file.Node.File(), in.Body.Version), err); err != nil {
				return err
			}
			return set.Edit(file.Node.File(), values...)
		},
		Inspect: func(draft *project.Project) (err error) {
			page, err = s.agentPage(ctx, draft, in.Name)
			return err
		},
	})
	page.Outcome, page.Version = outcome, outcome.Versions[page.File]
	return page, err
}

func (s *Server) renameAgent(ctx context.Context, in *renameAgentInput) (change.Outcome, error) {
	return s.applyChange(ctx, in.ChangeParams, change.Request{Build: func(set *change.Set) error {
		agent, err := visibleAgent(ctx, set.Project(), in.Name)
		if err != nil {
			return err
		}
		return agentfiles.Editor{Set: set, Journal: s.Store}.Rename(ctx, agent, in.Body.Name)
	}})
}

func (s *Server) deleteAgent(ctx context.Context, in *deleteAgentInput) (agentDeletion, error) {
	var unfinished []string
	outcome, err := s.applyChange(ctx, in.ChangeParams, change.Request{Build: func(set *change.Set) error {
		agent, err := visibleAgent(ctx, set.Project(), in.Name)
		if err != nil {
			return err
		}
		if agent.Name != in.Name { // A former name must not delete the agent that has it now.
			return NotFound("agent", in.Name)
		}
		unfinished, err = agentfiles.Editor{Set: set, Journal: s.Store}.Delete(ctx, agent)
		if err == nil && !in.Preview && len(unfinished) > in.Cancel {
			const message = "%s has unfinished runs; to cancel them with it, add cancel=%d"
			return change.Refuse("agent_has_runs", fmt.Sprintf(message, agent.Name, len(unfinished)))
		}
		return err
	}})
	if outcome.Saved {
		for _, run := range unfinished {
			_, failure := s.cancelRun(context.WithoutCancel(ctx), &ByID{run})
			err = errors.Join(err, failure)
		}
	}
	return agentDeletion{outcome, len(unfinished)}, err
}

// changesTo skips the values that the agent already has, also by default, so that its file gains no needless line.
func (v AgentValues) changesTo(file *project.AgentFile) (changes []yamledit.Change, _ error) {
	set := func(differs bool, value any, path ...string) {
		if differs {
			changes = append(changes, yamledit.Change{Path: path, Value: value})
		}
	}
	text := func(key string, given *string, old string) {
		if given != nil {
			set(*given != old, strings.ReplaceAll(*given, "\r\n", "\n"), key)
		}
	}
	text("description", v.Description, file.Description)
	text("model", v.Model, file.Model)
	text("instructions", v.Instructions, file.Instructions)
	set(v.Callable != nil && *v.Callable != file.Callable, !file.Callable, "callable")
	if v.Access != nil {
		lists := accessLists(file.Access, v.Access)
		set(lists == nil, nil, "access")
		set(lists != nil && !reflect.DeepEqual(lists, accessLists(file.Access)), lists, "access")
	}
	limits := limitsOf(file)
	set(cmp.Or(v.Limits.Steps, limits.Steps) != limits.Steps, v.Limits.Steps, "limits", "steps")
	set(cmp.Or(v.Limits.CostUSD, limits.CostUSD) != limits.CostUSD, v.Limits.CostUSD, "limits", "cost_usd")
	set(cmp.Or(v.Limits.Time, limits.Time) != limits.Time, v.Limits.Time, "limits", "time")
	for _, family := range slices.Sorted(maps.Keys(v.Tools)) {
		value := v.Tools[family]
		chosen, on := file.Switches[family]
		same := value == false && !on
		if list, ok := value.([]any); ok {
			same = len(list) == len(chosen) &&
				!slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(list, any(name)) })
		}
		set(!same, value, "tools", family)
	}
	return changes, checkTimeLimit(v.Limits.Time, limits.Time)
}

// checkTimeLimit refuses a new time limit of zero. In a file, zero means the
// default, but a person would mean no limit or no time.
func checkTimeLimit(given, old string) error {
	if given == "" || given == old {
		return nil
	}
	var limit time.Duration
	node, err := yamldoc.Parse("", fmt.Appendf(nil, "%q", given))
	if err != nil || node.Decode(&limit) != nil || limit <= 0 {
		return change.Refuse("bad_time_limit", "a time limit must be a duration above zero, such as 90s or 10m")
	}
	return nil
}
