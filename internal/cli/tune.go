package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/ops"
)

type tuneFlags struct {
	suiteFlags
	proposer, baseline string
	rounds             int
	apply              bool
}

func tuneCommand(s *session) *cobra.Command {
	var f tuneFlags
	command := &cobra.Command{
		Use:   "tune SUITE",
		Short: "Improve tool definitions, one measured edit at a time",
		Long: "A model proposes one edit for the commonest mistake, in all tools that it concerns.\n" +
			"The edit is kept only if it helps on cases that the proposer never saw.\n" +
			"The result is a diff; no file changes unless you accept it.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.tune(cmd.Context(), f, args[0]) },
	}
	f.declare(command)
	flags := command.Flags()
	flags.StringVar(&f.Agent, "agent", "", "tune the tools of the agent `NAME` in place of the suite's")
	flags.StringVar(&f.proposer, "proposer", "", "the model `NAME` that writes the edits (default: the agent's)")
	flags.StringVar(&f.baseline, "baseline", "", "start from this `RESULT` of werk eval, and save its cost")
	flags.IntVar(&f.rounds, "rounds", 3, "try at most `N` edits")
	flags.BoolVar(&f.apply, "apply", false, "accept the diff without being asked")
	return command
}

func (s *session) tune(ctx context.Context, f tuneFlags, suite string) error {
	if f.rounds < 1 {
		return usagef("--rounds must be above zero")
	}
	e, err := s.prepareEval(ctx, f.suiteFlags, suite, f.Agent)
	if err != nil {
		return err
	}
	options := eval.TuneOptions{Rounds: f.rounds, OnTrial: s.showTrial}
	if f.proposer != "" {
		options.Proposer, err = s.app.Project().Model(ctx, f.proposer)
		if err != nil {
			return err
		}
	}
	if f.baseline != "" {
		options.Baseline, err = s.evalResult(f.baseline)
		if err != nil {
			return err
		}
	}
	tuned, err := e.Tune(ctx, options)
	s.clearProgress()
	if err != nil {
		return s.atLimit(err)
	}
	if s.json {
		err = s.printJSON(tuned)
	} else {
		s.showTuned(tuned)
	}
	if err == nil && tuned.Diff != "" {
		err = s.offerDiff(ctx, tuned, f.apply)
	}
	if err != nil || tuned.Stopped == "" {
		return err
	}
	return s.atLimit(errors.New("the tuning stopped: " + tuned.Stopped))
}

func (s *session) showTrial(trial eval.Trial) {
	s.clearProgress()
	if s.json {
		return
	}
	s.say(plain, "%s", trial.Edit)
	if trial.Kept {
		s.say(green, "  kept: %s", trial.Why)
	} else {
		s.say(yellow, "  dropped: %s", trial.Why)
	}
}

func (s *session) showTuned(tuned *ops.Tuned) {
	switch {
	case tuned.Diff != "":
		s.say(plain, "\n%s", tuned.Overall)
		for line := range strings.Lines(tuned.Diff) {
			s.say(map[byte]style{'+': green, '-': red, '@': dim}[line[0]], "%s", strings.TrimSuffix(line, "\n"))
		}
	case len(tuned.Trials) > 0:
		s.say(plain, "No edit helped, so there is nothing to change.")
	case tuned.Stopped == "":
		s.say(plain, "No failure points to a definition in the project's files, so there is nothing to tune.")
	}
	s.say(
		dim,
		"The tuning took %d tokens and cost $%.2f.",
		tuned.Usage.TotalInput()+tuned.Usage.OutputTokens,
		tuned.Usage.CostUSD,
	)
}

// offerDiff saves the diff first, so that no answer can lose what the tuning cost.
func (s *session) offerDiff(ctx context.Context, tuned *ops.Tuned, apply bool) error {
	path := filepath.Join(s.app.Evals().Results().Dir, time.Now().UTC().Format("20060102-150405-tune.diff"))
	err := errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(tuned.Diff), 0o600),
	)
	if err != nil {
		return err
	}
	if !apply && s.interactive && !s.json {
		answer, _ := s.ask(ctx, "Apply this diff? [y/N] ") // no answer is a no
		apply = strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
	}
	note := "No file was changed. To accept the diff, run in the project's folder: patch -p1 < " + path
	if apply {
		if err := tuned.Apply(); err != nil {
			return fmt.Errorf("%w; the diff is in %s", err, path)
		}
		note = "Applied."
	}
	if !s.json {
		s.say(plain, "%s", note)
	}
	return nil
}
