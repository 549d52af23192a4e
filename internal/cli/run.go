package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
)

// taskFlags are the flags of the commands that talk to an agent.
type taskFlags struct {
	thread, model, as, language string
	attach                      []string
	dryRun                      bool
}

func (f *taskFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.thread, "thread", "", "continue the thread with this `ID`")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show what writes would do")
	flags.StringArrayVar(&f.attach, "attach", nil, "attach a `FILE`; may be repeated")
	flags.StringVar(&f.as, "as", "", "act as this `USER`")
	flags.StringVar(&f.language, "language", "", "tell the model that the user's language is `TAG`, such as de")
	addModelFlag(command, &f.model)
}

func addModelFlag(command *cobra.Command, model *string) {
	command.Flags().StringVar(model, "model", "", "use the model with this `NAME` in place of the agents' own")
}

// task returns a driver, and a task that lacks only its message.
func (f *taskFlags) task(ctx context.Context, s *session, agent string) (*driver, werk.Task, error) {
	task := werk.Task{Agent: agent, Thread: f.thread, DryRun: f.dryRun, Language: f.language}
	a, err := s.open()
	if err == nil {
		_, err = a.Project().AgentFile(agent)
	}
	if err == nil {
		err = a.Project().CheckVariables(agent)
	}
	if err == nil {
		task.User, err = s.user(ctx, f.as)
	}
	var resolved *werk.Agent
	if err == nil {
		resolved, err = s.resolve(werk.WithModel(ctx, f.model), agent, task.User)
	}
	if err == nil {
		err = project.ModelProblem(resolved)
	}
	if err != nil {
		return nil, task, err
	}
	d, err := s.driver(ctx)
	if err != nil {
		return nil, task, err
	}
	d.model = f.model
	for _, path := range f.attach {
		if err := d.attach(ctx, &task, path); err != nil {
			return nil, task, err
		}
	}
	return d, task, nil
}

func (d *driver) attach(ctx context.Context, task *werk.Task, path string) error {
	source, err := os.Open(path)
	if err != nil {
		return usagef("cannot attach: %w", err)
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, werk.MaxFileBytes+1))
	if err != nil {
		return usagef("cannot attach: %w", err)
	}
	file, err := d.runner.Upload(ctx, task.User, filepath.Base(path), mime.TypeByExtension(filepath.Ext(path)), data)
	if err == nil {
		task.Attachments = append(task.Attachments, file.ID)
	}
	return err
}

func runCommand(s *session) *cobra.Command {
	var flags taskFlags
	var schemaFile string
	command := &cobra.Command{
		Use:   "run AGENT PROMPT",
		Short: "Give an agent one message",
		Long: "Give an agent one message; a PROMPT of - is read from standard input.\n" +
			"A terminal is asked for approvals. Otherwise the run waits, with exit status 3.",
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			d, task, err := flags.task(command.Context(), s, args[0])
			if err != nil {
				return err
			}
			task.Message, err = s.argument(strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			task.OutputSchema, err = readSchema(schemaFile)
			if err != nil {
				return usagef("--output-schema: %w", err)
			}
			_, err = d.start(command.Context(), task)
			return err
		},
	}
	flags.add(command)
	command.Flags().StringVar(&schemaFile, "output-schema", "", "make the answer fit the JSON Schema in `FILE`")
	return command
}

// readSchema reads a schema in JSON or YAML. It returns nil if no file is named.
func readSchema(file string) (json.RawMessage, error) {
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	node, err := yamldoc.Parse(file, data)
	if err != nil {
		return nil, err
	}
	if !node.IsMap() {
		return nil, fmt.Errorf("%s holds no JSON Schema", file)
	}
	return node.JSON(), toolschema.CheckSpelling(node.JSON())
}

// argument returns an argument as it is, or standard input for "-".
func (s *session) argument(text string) (string, error) {
	if text != "-" {
		return text, nil
	}
	data, err := io.ReadAll(io.LimitReader(s.in, 2*werk.MaxMessageBytes+2))
	if err != nil {
		return "", err
	}
	return textfile.Decode(data)
}

// jsonArgument is argument for a call's input, whose quotes a shell may have removed.
func (s *session) jsonArgument(text string) (string, error) {
	text, err := s.argument(text)
	if err == nil && !strings.Contains(text, `"`) && strings.ContainsAny(text, ":=") {
		err = usagef(
			`the input is not JSON; write it with both kinds of quotes, as in '{"id": 1}', or give - and pipe it in`,
		)
	}
	return text, err
}

func chatCommand(s *session) *cobra.Command {
	var flags taskFlags
	command := &cobra.Command{
		Use:   "chat AGENT",
		Short: "Talk to an agent",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			d, task, err := flags.task(command.Context(), s, args[0])
			if err != nil {
				return err
			}
			return d.chat(command.Context(), task)
		},
	}
	flags.add(command)
	return command
}

// chat starts one run for each line, all in one thread.
func (d *driver) chat(ctx context.Context, task werk.Task) error {
	if d.interactive && !d.json {
		d.say(dim, "/attach FILE adds a file to your next message. Ctrl-C stops an answer, and Ctrl-D leaves.")
	}
	var last error
	for {
		// Each turn listens for Ctrl-C anew, so that stopping an answer does not end the chat.
		turn, stop := withSignals(context.WithoutCancel(ctx))
		err := d.chatTurn(turn, &task)
		terminated := turn.Err() != nil && !errors.Is(context.Cause(turn), errInterrupted)
		stop()
		_, runEnded := errors.AsType[exitStatus](err)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, errInterrupted):
			return last
		case terminated, errors.Is(err, exitWaiting), err != nil && !runEnded && !d.interactive:
			return err
		case d.interactive:
			_ = d.report(err) // the chat goes on
		case err != nil:
			last = err
		}
	}
}

func (d *driver) chatTurn(ctx context.Context, task *werk.Task) (err error) {
	if d.json {
		task.Message, err = d.readLine(ctx)
	} else {
		task.Message, err = d.ask(ctx, "\n> ")
	}
	if err == nil {
		task.Message = strings.TrimSpace(strings.Join(append([]string{task.Message}, d.typedAhead(ctx)...), "\n"))
	}
	path, attaches := strings.CutPrefix(task.Message, "/attach ")
	switch {
	case err != nil || task.Message == "":
		return err
	case attaches:
		return d.attach(ctx, task, strings.Trim(path, ` "'`))
	}
	summary, err := d.start(ctx, *task)
	if summary.Thread != "" {
		task.Thread, task.Attachments = summary.Thread, nil
	}
	return err
}
