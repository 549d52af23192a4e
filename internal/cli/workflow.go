package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"
)

func workflowCommand(s *session) *cobra.Command {
	var as, model, fromRun string
	var dryRun, approve bool
	command := &cobra.Command{
		Use:     "workflow NAME [JSON]",
		Short:   "Run a workflow",
		Long:    "Run a workflow with an input, which - reads from standard input. A terminal is asked for approvals; otherwise the run waits.",
		Example: `  werk workflow dunning '{"customer": "Meyer"}'`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if fromRun != "" {
				return s.saveProgram(ctx, fromRun, args[0])
			}
			user, err := s.user(ctx, as)
			if err != nil {
				return err
			}
			workflow, err := s.app.Project().Workflows.Get(args[0], user)
			if err != nil {
				return err
			}
			input, err := s.jsonArgument(append(args, "{}")[1])
			if err != nil {
				return err
			}
			task, err := workflow.Task(json.RawMessage(input))
			if err != nil {
				return err
			}
			if err := s.app.Project().CheckVariables(task.Agent); err != nil {
				return err
			}
			task.User, task.DryRun = user, dryRun
			d, err := s.driver(ctx)
			if err != nil {
				return err
			}
			d.model, d.approveAll = model, approve
			_, err = d.start(ctx, task)
			return err
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "make the reads, and only show the writes")
	command.Flags().StringVar(&as, "as", "", "run it for this `USER`")
	command.Flags().BoolVar(&approve, "approve", false, "say yes to every write")
	command.Flags().StringVar(&fromRun, "from", "", "run nothing, but write it from the last program of this `RUN`")
	addModelFlag(command, &model)
	return command
}

func (s *session) saveProgram(ctx context.Context, run, name string) error {
	saved, err := s.app.SaveProgram(ctx, run, name, "")
	switch {
	case err != nil:
		return err
	case s.json:
		return s.printJSON(saved)
	case saved.Saved:
		s.say(plain, "Wrote %s. Check it for dates and names that are meant for one run only.", saved.File)
	default:
		s.say(plain, "The folder is read-only. Add this as %s:\n\n%s", saved.File, saved.Text)
	}
	return nil
}
