package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/workflows"
)

func init() { register(workflowCommand) }

func workflowCommand(s *session) *cobra.Command {
	var task werk.Task
	var as string
	command := &cobra.Command{
		Use:     "workflow NAME [JSON]",
		Short:   "Run a workflow",
		Long:    "Run a workflow with an input, which - reads from standard input. A terminal is asked for approvals; otherwise the run waits.",
		Example: `  werk workflow dunning '{"customer": "Meyer"}'`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			if task.User, err = s.user(ctx, as); err != nil {
				return err
			}
			workflow, err := s.app.Workflow(args[0], task.User)
			if err != nil {
				return err
			}
			if len(args) > 1 {
				task.Input = json.RawMessage(args[1])
			}
			if string(task.Input) == "-" {
				if task.Input, err = io.ReadAll(io.LimitReader(s.stdin, werk.MaxMessageBytes+1)); err != nil {
					return err
				}
			}
			if err := workflow.CheckInput(task.Input); err != nil {
				return err
			}
			task.Agent, task.Message = workflows.AgentPrefix+workflow.Name, "Workflow "+workflow.Name
			_, err = s.start(ctx, task)
			return err
		},
	}
	command.Flags().BoolVar(&task.DryRun, "dry-run", false, "make the reads, and only show the writes")
	command.Flags().StringVar(&as, "as", "", "run it for this `USER`")
	return command
}
