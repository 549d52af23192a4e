package cli

import (
	"encoding/json"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
)

func toolsCommand(s *session) *cobra.Command {
	var as string
	command := &cobra.Command{
		Use:   "tools AGENT",
		Short: "Show an agent's tools as the model gets them",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			user, err := s.user(command.Context(), as)
			if err != nil {
				return err
			}
			agent, err := s.resolve(command.Context(), args[0], user)
			if err != nil {
				return err
			}
			definitions, err := agent.Definitions()
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(append([]werk.Definition{}, definitions...))
			}
			s.showDefinitions(agent, definitions)
			return nil
		},
	}
	command.Flags().StringVar(&as, "as", "", "as this `USER` gets them")
	return command
}

func (s *session) showDefinitions(agent *werk.Agent, definitions []werk.Definition) {
	unshown := map[string]werk.Tool{}
	for _, tool := range agent.Tools {
		if !tool.Internal {
			unshown[tool.Name] = tool
		}
	}
	tokens := 0
	for _, definition := range definitions {
		tokens += definition.Tokens()
		s.say(bold, "%s", definition.Name)
		if tool, ok := unshown[definition.Name]; ok {
			s.say(dim, "%s, from %s", effectOf(tool), tool.Family+" "+tool.Source)
		}
		delete(unshown, definition.Name)
		s.say(plain, "%s", definition.Description)
		s.say(dim, "schema: %s", definition.InputSchema)
		for _, example := range definition.InputExamples {
			s.say(dim, "example: %s", example)
		}
		s.say(plain, "")
	}
	s.say(plain, "%s, about %d tokens.", count(len(definitions), "tool"), tokens)
	if len(unshown) > 0 {
		s.say(plain, "The model loads %d more with find_tools.", len(unshown))
	}
}

func effectOf(tool werk.Tool) string {
	switch {
	case len(tool.ApprovalRules) > 0:
		return string(tool.Effect) + ", approval by rules"
	case tool.Effect == werk.Read && !tool.Approval.Always:
		return "read"
	case tool.Effect == werk.Read:
		return "read, needs approval"
	case tool.Approval.Waived:
		return "write, runs unasked"
	case tool.Approval.Pool != "":
		return "write, needs the approval of " + tool.Approval.Pool
	}
	return "write, needs approval"
}

func callCommand(s *session) *cobra.Command {
	var as string
	var approve, dryRun bool
	command := &cobra.Command{
		Use:   "call AGENT TOOL [JSON]",
		Short: "Make one call through the gate, with no model",
		Long: "Make one call through the gate, with no model, and print what the model would get.\n" +
			"A JSON of - is read from standard input.",
		Args: cobra.RangeArgs(2, 3),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			input, err := s.jsonArgument(append(args, "{}")[2])
			if err != nil {
				return err
			}
			user, err := s.user(ctx, as)
			if err != nil {
				return err
			}
			if _, err := s.resolve(ctx, args[0], user); err != nil {
				return err
			}
			var unset atomic.Bool
			ctx = project.OnUnset(ctx, func(error) { unset.Store(true) })
			d, err := s.driver(ctx)
			if err != nil {
				return err
			}
			d.approveAll, d.bare = approve, true
			_, err = d.start(
				ctx,
				werk.Task{
					Agent:   args[0],
					Tool:    args[1],
					Message: args[1] + " (call)",
					Input:   json.RawMessage(input),
					User:    user,
					DryRun:  dryRun,
				},
			)
			if unset.Load() {
				return exitUsage // the result has named them
			}
			return err
		},
	}
	command.Flags().BoolVar(&approve, "approve", false, "say yes to a write")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only show what a write would do")
	command.Flags().StringVar(&as, "as", "", "act as this `USER`")
	return command
}
