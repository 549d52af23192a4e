package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/tools/workflows"
)

type workflowFlags struct {
	as, model, fromRun, mail string
	dryRun, approve          bool
	attach                   []string
}

func workflowCommand(s *session) *cobra.Command {
	var f workflowFlags
	command := &cobra.Command{
		Use:   "workflow NAME [JSON]",
		Short: "Run a workflow",
		Long: "Run a workflow with an input, which - reads from standard input.\n" +
			"A terminal is asked for approvals; otherwise the run waits.",
		Example: `  werk workflow dunning '{"customer": "Meyer"}'
  werk workflow invoice_intake --mail invoice.eml --dry-run`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			return s.runWorkflow(command.Context(), f, args[0], args[1:])
		},
	}
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "make the reads, and only show the writes")
	command.Flags().StringVar(&f.as, "as", "", "run it for this `USER`")
	command.Flags().BoolVar(&f.approve, "approve", false, "say yes to every write")
	command.Flags().StringVar(&f.fromRun, "from", "", "run nothing, but write it from the last program of this `RUN`")
	command.Flags().StringArrayVar(&f.attach, "attach", nil, "give the run this `FILE`; may be repeated")
	command.Flags().StringVar(&f.mail, "mail", "", "take the input and the files from the mail in this `FILE`")
	addModelFlag(command, &f.model)
	return command
}

func (s *session) runWorkflow(ctx context.Context, f workflowFlags, name string, input []string) error {
	user, err := s.user(ctx, f.as)
	if err != nil {
		return err
	}
	if f.fromRun != "" {
		return s.saveProgram(ctx, f.fromRun, name)
	}
	workflow, err := s.app.Project().Workflows.Get(name, user)
	if err != nil {
		return err
	}
	var task werk.Task
	if f.mail == "" {
		task, err = s.workflowTask(workflow, append(input, "{}")[0])
	} else if len(input) > 0 {
		err = usagef("with --mail, the mail is the input; leave the JSON out")
	}
	if err != nil {
		return err
	}
	if err := s.app.Project().CheckVariables(workflows.AgentPrefix + name); err != nil {
		return err
	}
	d, err := s.driver(ctx)
	if err == nil && f.mail != "" {
		task, err = d.mailTask(ctx, workflow, user, f.mail)
	}
	if err != nil {
		return err
	}
	task.User, task.DryRun = user, f.dryRun
	for _, path := range f.attach {
		if err := d.attach(ctx, &task, path); err != nil {
			return err
		}
	}
	d.model, d.approveAll = f.model, f.approve
	_, err = d.start(ctx, task)
	return err
}

func (s *session) workflowTask(workflow *workflows.Workflow, argument string) (werk.Task, error) {
	input, err := s.jsonArgument(argument)
	if err != nil {
		return werk.Task{}, err
	}
	return workflow.Task(json.RawMessage(input))
}

// mailTask leaves the mail unverified, since a file proves nothing of its sender.
func (d *driver) mailTask(ctx context.Context, w *workflows.Workflow, user werk.User, path string) (werk.Task, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return werk.Task{}, usagef("--mail: %w", err)
	}
	return deliveries.MailTask(ctx, d.runner, w, user, rand.Text(), raw, false)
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
