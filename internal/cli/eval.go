package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/ops"
)

// suiteFlags are the flags that eval and tune share.
type suiteFlags struct {
	ops.EvalRequest
	as            string
	sample, steps int
}

func (f *suiteFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.Model, "model", "", "use the model `NAME` in place of the agent's")
	flags.StringVar(&f.Grader, "grader", "", "the model `NAME` that judges answers (default: the agent's)")
	flags.StringVar(&f.as, "as", "", "ask as this `USER`")
	flags.IntVar(&f.Repeat, "repeat", 1, "take `N` fresh samples of each case")
	flags.IntVar(&f.Parallel, "parallel", 4, "run `N` samples at a time")
	flags.Float64Var(&f.MaxCostUSD, "max-cost", ops.DefaultEvalCostUSD, "stop once this many `USD` are spent")
	flags.IntVar(&f.sample, "sample", 0, "run only `N` evenly spaced cases")
	flags.IntVar(&f.steps, "steps", 0, "end each run after `N` model requests, and score the calls so far")
}

// prepareEval checks the suite against the agent; an empty name means the suite's own.
func (s *session) prepareEval(ctx context.Context, f suiteFlags, name, agent string) (_ *ops.Eval, err error) {
	if f.Repeat < 1 || f.Parallel < 1 || !(f.MaxCostUSD > 0) || f.sample < 0 || f.steps < 0 {
		return nil, usagef("--repeat, --parallel, --max-cost, --sample and --steps must be above zero")
	}
	f.User, err = s.user(ctx, f.as)
	if err != nil {
		return nil, err
	}
	path, err := s.app.Evals().SuitePath(name)
	if given := s.existingPath(name); errors.Is(err, werk.ErrNotFound) && pathExists(given) {
		path = given
	} else if err != nil {
		return nil, err
	}
	suite, err := s.app.Evals().ReadSuite(path)
	if err != nil {
		return nil, err
	}
	suite = suite.Sample(f.sample)
	if f.steps > 0 {
		suite.Steps = f.steps
	}
	f.Agent, f.OnProgress = agent, s.progressBar()
	return s.app.Evals().Prepare(ctx, suite, f.EvalRequest)
}

type evalFlags struct {
	suiteFlags
	agents           []string
	minScore         share
	html, junit, csv string
}

func evalCommand(s *session) *cobra.Command {
	var f evalFlags
	command := &cobra.Command{
		Use:   "eval SUITE",
		Short: "Score an agent or a workflow on a suite of cases",
		Long: "Score an agent or a workflow on a suite: a name in evals/, " +
			"or the path of a YAML, JSON Lines, CSV or BFCL file, or of a folder of them.\n" +
			"Every run is dry. With two agents, the results are compared.",
		Example: "  werk eval meridian --repeat 3\n  werk eval meridian " +
			"--agent meridian-thin --agent meridian --html report.html",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.eval(cmd.Context(), f, args[0]) },
	}
	f.declare(command)
	flags := command.Flags()
	flags.StringSliceVar(
		&f.agents,
		"agent",
		[]string{},
		"score the agent or workflow `NAME` in place of the suite's; twice for before and after",
	)
	flags.BoolVar(&f.Resume, "resume", false, "run only what the last eval of this suite left out or had errors in")
	flags.Var(&f.minScore, "min-score", "fail below this `SCORE`, such as 0.8 or 80%")
	flags.StringVar(&f.html, "html", "", "write a report to `FILE`")
	flags.StringVar(&f.junit, "junit", "", "write JUnit XML to `FILE`")
	flags.StringVar(&f.csv, "csv", "", "write a row for each case, with the score of each field, to `FILE`")
	command.AddCommand(evalAddCommand(s), evalOffersCommand(s))
	return command
}

func (s *session) eval(ctx context.Context, f evalFlags, suite string) error {
	if len(f.agents) > 2 {
		return usagef("give --agent once, or twice for before and after")
	} else if len(f.agents) == 0 {
		f.agents = []string{""}
	}
	for _, path := range []string{f.html, f.junit, f.csv} {
		if path != "" && !pathExists(filepath.Dir(path)) {
			return usagef("cannot write %s: its folder does not exist", path)
		}
	}
	var evals []*ops.Eval
	for _, agent := range f.agents {
		e, err := s.prepareEval(ctx, f.suiteFlags, suite, agent)
		if err != nil {
			return err
		}
		evals = append(evals, e)
	}
	results, err := s.runEvals(ctx, evals)
	if err != nil {
		return err
	}
	last := results[len(results)-1]
	html := func(w io.Writer) error { return eval.WriteHTML(w, last) }
	if comparison, err := eval.Compare(results[0], last); len(results) == 2 && err == nil {
		html = func(w io.Writer) error { return eval.WriteComparisonHTML(w, results[0], last) }
		if !s.json {
			s.say(plain, "\n%s", strings.TrimSuffix(comparison.String(), "\n"))
		}
	}
	err = errors.Join(
		writeReport(f.html, html),
		writeReport(f.junit, func(w io.Writer) error { return eval.WriteJUnit(w, results...) }),
		writeReport(f.csv, func(w io.Writer) error { return eval.WriteCSV(w, results...) }),
	)
	if err != nil {
		return err
	}
	return s.evalStatus(last, float64(f.minScore))
}

// runEvals shows each result as it comes, and stops after one that did not get to its end.
func (s *session) runEvals(ctx context.Context, evals []*ops.Eval) (results []*eval.Result, err error) {
	for i, e := range evals {
		result, err := e.Run(ctx)
		s.clearProgress()
		if result == nil {
			return nil, s.atLimit(err)
		}
		if s.json {
			err = errors.Join(err, s.printJSON(result))
		} else {
			s.say(plain, "%s%s", strings.Repeat("\n", i), strings.TrimSpace(result.String()))
		}
		if err != nil {
			return nil, err
		}
		if !s.json {
			s.say(dim, "Saved as %s.", result.ID)
		}
		results = append(results, result)
		if result.Stopped != "" {
			break
		}
		if i+1 < len(evals) {
			evals[i+1].Deduct(result.Usage.CostUSD)
		}
	}
	return results, nil
}

// atLimit gives the status of a limit to a stop at the cost cap or at a daily
// budget. A result keeps only the words of why it stopped.
func (s *session) atLimit(err error) error {
	why := err.Error()
	if strings.Contains(why, eval.StoppedAtCap) || strings.Contains(why, "daily budget of") {
		fmt.Fprintln(s.stderr, "werk:", why)
		return exitLimit
	}
	return err
}

// evalStatus is the exit status. Failed cases alone fail only an eval with a minimum.
func (s *session) evalStatus(r *eval.Result, minScore float64) error {
	const rounding = 1e-9
	// Errors are no failures, but a minimum is met only if it holds whatever they would have been.
	certain := r.Score * float64(r.Passed+r.Failed) / float64(max(1, r.Passed+r.Failed+r.Errors))
	switch {
	case r.Stopped != "":
		return s.atLimit(fmt.Errorf("the eval stopped: %s; --resume goes on from here", r.Stopped))
	case r.Passed+r.Failed == 0:
		return errors.New("no case could be scored")
	case r.Score+rounding < minScore:
		return fmt.Errorf("the score of %.1f%% is below the minimum of %.1f%%", 100*r.Score, 100*minScore)
	case certain+rounding < minScore:
		return fmt.Errorf(
			"with %s, the score may be below the minimum of %.1f%%; --resume runs those again",
			howMany(r.Errors, "error"),
			100*minScore,
		)
	}
	return nil
}

func writeReport(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var report bytes.Buffer
	if err := write(&report); err != nil {
		return err
	}
	return os.WriteFile(path, report.Bytes(), 0o644)
}

// share is a flag from 0 to 1, which may be written as a percentage.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (s *share) Type() string   { return "share" }

func (s *share) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if percent || value > 1 {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("give a score such as 0.8 or 80%")
	}
	*s = share(value)
	return nil
}

func (s *session) showsProgress() bool {
	file, ok := s.stderr.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progressBar redraws one line of a terminal.
func (s *session) progressBar() func(eval.Progress) {
	if !s.showsProgress() {
		return nil
	}
	const width, pause = 20, 50 * time.Millisecond
	var drawn time.Time
	return func(p eval.Progress) {
		if time.Since(drawn) < pause && p.Done < p.Total {
			return
		}
		drawn = time.Now()
		full := width * p.Done / max(1, p.Total)
		fmt.Fprintf(
			s.stderr,
			"\r\x1b[K%s%s %d/%d  passed %d  failed %d  errors %d  $%.2f",
			strings.Repeat("█", full),
			strings.Repeat("░", width-full),
			p.Done,
			p.Total,
			p.Passed,
			p.Failed,
			p.Errors,
			p.CostUSD,
		)
	}
}

func (s *session) clearProgress() {
	if s.showsProgress() {
		fmt.Fprint(s.stderr, "\r\x1b[K")
	}
}
