package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
)

// maxCompletions bounds the runs or requests that the shell is offered.
const maxCompletions = 100

// addCompletion completes a command's arguments by their names in its usage line.
func (s *session) addCompletion(command *cobra.Command) {
	names := strings.Fields(command.Use)[1:]
	command.ValidArgsFunction = func(
		command *cobra.Command, args []string, _ string,
	) ([]cobra.Completion, cobra.ShellCompDirective) {
		name := ""
		if len(args) < len(names) || strings.Contains(command.Use, "...") {
			name = strings.Trim(names[min(len(args), len(names)-1)], "[.]")
		}
		return s.complete(command.Context(), name, args)
	}
	for _, flag := range []string{"agent", "model"} {
		// The error only says that this command has no such flag.
		_ = command.RegisterFlagCompletionFunc(
			flag,
			func(command *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
				return s.complete(command.Context(), strings.ToUpper(flag), nil)
			},
		)
	}
}

// complete offers what a name can stand for. If the project does not load, that is nothing.
func (s *session) complete(
	ctx context.Context, name string, before []string,
) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	if slices.Contains([]string{"FILE", "DIR", "BEFORE", "AFTER"}, name) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if _, err := s.open(); err == nil {
		s.candidates(ctx, name, before, func(value, description string) {
			found = append(found, cobra.CompletionWithDesc(value, oneLine(description, 80)))
		})
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

func (s *session) candidates(ctx context.Context, name string, before []string, offer func(value, description string)) {
	p := s.app.Project()
	switch name {
	case "AGENT":
		for _, agent := range p.Agents {
			offer(agent.Name, agent.Description)
		}
	case "MODEL":
		for _, model := range p.ModelNames() {
			offer(model, "")
		}
	case "SUITE":
		for _, suite := range s.app.Evals().Suites() {
			offer(suite.Name, "")
		}
	case "NAME", "SOURCE", "SERVER":
		families := map[string]string{"NAME": "workflows", "SOURCE": "knowledge", "SERVER": "mcp"}
		for _, option := range p.Family(families[name]).Options {
			offer(option.Name, option.Description)
		}
	case "TOOL":
		if agent, err := p.Agent(ctx, before[0], project.Operator); err == nil {
			for _, tool := range agent.Tools {
				if !tool.Internal {
					offer(tool.Name, tool.Description)
				}
			}
		}
	case "RUN":
		if runner, err := s.log(ctx); err == nil {
			runs, _ := runner.Journal().Runs(ctx, werk.RunFilter{RootsOnly: true, Limit: maxCompletions})
			for _, run := range runs {
				offer(run.ID, string(run.Status)+": "+run.Message)
			}
		}
	case "ID":
		if runner, err := s.log(ctx); err == nil {
			requests, _ := runner.Journal().Requests(ctx, werk.RequestFilter{Open: true, Limit: maxCompletions})
			for _, request := range requests {
				offer(request.ID, request.Tool+" "+string(request.Input))
			}
		}
	}
}
