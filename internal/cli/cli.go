// Package cli is the werk command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/demo"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/rawjson"
)

// exitStatus is an error that ends the command with a status and no message.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// The exit statuses other than 0. Any other error is printed, and gives
// exitUsage if it is a usage error or werk's ErrConfig, ErrInvalid, ErrNotFound
// or ErrForbidden, and otherwise exitFailed.
const (
	exitFailed  exitStatus = 1
	exitUsage   exitStatus = 2
	exitWaiting exitStatus = 3
	exitLimit   exitStatus = 4
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns an error for wrong usage or files.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errInterrupted is the cause of a command's context after Ctrl-C.
var errInterrupted = errors.New("interrupted")

// commands lists every command.
func commands() []func(*session) *cobra.Command {
	return []func(*session) *cobra.Command{
		answerCommand,
		approveCommand,
		backupCommand,
		callCommand,
		cancelCommand,
		chatCommand,
		checkCommand,
		compareCommand,
		connectionsCommand,
		demoCommand,
		denyCommand,
		evalCommand,
		forkCommand,
		indexCommand,
		initCommand,
		lintCommand,
		loginCommand,
		mcpCommand,
		memoryCommand,
		pendingCommand,
		purgeCommand,
		restoreCommand,
		resumeCommand,
		runCommand,
		runsCommand,
		schemasCommand,
		searchCommand,
		serveCommand,
		threadsCommand,
		tokenCommand,
		toolsCommand,
		triggersCommand,
		tuneCommand,
		usersCommand,
		versionCommand,
		workflowCommand,
	}
}

// A session is one invocation: its global flags, its streams and its project.
type session struct {
	dir, database string
	json          bool
	stdin         io.Reader
	stdout        io.Writer
	stderr        io.Writer
	*terminal
	app *app.App
}

// Main runs the command line and returns its exit status. Ctrl-C and SIGTERM
// end the command's context; a second one ends the process.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &session{stdin: stdin, stdout: stdout, stderr: stderr, terminal: newTerminal(stdin, stdout)}
	ctx, stop := withSignals(ctx)
	defer stop()
	parsed := false
	root := &cobra.Command{
		Use:           "werk",
		Short:         "Agents that do real work through tools, from a folder of plain files",
		Version:       buildVersion(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { parsed = true },
	}
	root.PersistentFlags().StringVarP(&s.dir, "directory", "C", ".", "the project's folder")
	root.PersistentFlags().BoolVar(&s.json, "json", false, "print JSON")
	root.PersistentFlags().
		StringVar(&s.database, "database", "", "keep the journal in PostgreSQL at this `URL` (or set WERK_DATABASE)")
	_ = root.MarkPersistentFlagDirname("directory")
	for _, build := range commands() {
		command := build(s)
		s.addCompletion(command)
		root.AddCommand(command)
	}
	root.SetFlagErrorFunc(hintFlag)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd(args...)
	explainUsage(root)

	command, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = usagef(
			"%s\nUsage: %s",
			strings.TrimSpace(err.Error()),
			strings.TrimSuffix(command.UseLine(), " [flags]")+" (see --help)",
		)
	}
	if s.app != nil {
		err = cmp.Or(err, s.app.Close())
	}
	return int(s.report(err))
}

func withSignals(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case got := <-signals:
			if got == os.Interrupt {
				cancel(errInterrupted)
			}
			cancel(errors.New("terminated"))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// report prints an error, without any secret in it, and returns its exit status.
func (s *session) report(err error) exitStatus {
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return status
	}
	prefix := "werk: "
	if _, ok := errors.AsType[*project.Invalid](err); ok {
		prefix = "" // each line begins with its file, as editors expect
	}
	fmt.Fprintln(s.stderr, prefix+safe(s.redact(err.Error())))
	return statusOf(err)
}

func statusOf(err error) exitStatus {
	_, wrongUsage := errors.AsType[usageError](err)
	for _, kind := range []error{werk.ErrConfig, werk.ErrInvalid, werk.ErrNotFound, werk.ErrForbidden} {
		wrongUsage = wrongUsage || errors.Is(err, kind)
	}
	if wrongUsage {
		return exitUsage
	}
	return exitFailed
}

func (s *session) redact(text string) string {
	if s.app != nil {
		return s.app.Project().Redact(text)
	}
	return text
}

// options returns those with which every command opens the project, and any further ones.
// A project that werk demo has left behind names the demo's script as a provider.
func (s *session) options(further ...app.Option) []app.Option {
	return append(further, app.WithDatabase(s.database), app.WithProvider(demo.Provider, demo.Script()))
}

// open returns the project, which Main closes. A variable that is not set stops
// only the commands that would use it.
func (s *session) open() (_ *app.App, err error) {
	if s.app == nil {
		s.app, err = app.Open(s.dir, s.options(app.AllowUnsetVariables())...)
	}
	return s.app, err
}

// openLog is openProject for a command that needs no agent. A server goes on with
// its last good files, so a slip in one must not hide the log or keep a run from being stopped.
func (s *session) openLog() (*app.App, error) {
	a, err := s.openProject()
	if _, invalid := errors.AsType[*project.Invalid](err); invalid {
		s.app, _ = app.OpenLog(s.dir, s.options()...)
		if s.app != nil {
			fmt.Fprintln(s.stderr, "werk: warning: the project's files have mistakes; werk check names them")
			return s.app, nil
		}
	}
	return a, err
}

// openProject is open, except in a folder that is no project: there a new, empty
// journal would say that nothing is waiting, or be backed up in place of the real one.
func (s *session) openProject() (*app.App, error) {
	a, err := s.open()
	if err == nil && a.Project().Database == "" {
		err = a.Project().CheckNotEmpty()
	}
	return a, err
}

// log returns a runner for reading the journal and for cancelling.
func (s *session) log(ctx context.Context) (*werk.Runner, error) {
	a, err := s.openLog()
	if err != nil {
		return nil, err
	}
	return a.Runner(ctx)
}

// user returns the user that --as names, or the operator.
func (s *session) user(ctx context.Context, as string) (werk.User, error) {
	a, err := s.open()
	if err != nil {
		return werk.User{}, err
	}
	return a.User(ctx, as)
}

// printJSON prints a value on one line.
func (s *session) printJSON(value any) error {
	return rawjson.NewEncoder(s.stdout).Encode(value)
}
