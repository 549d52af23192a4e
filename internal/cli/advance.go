package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/transcript"
)

// A driver advances runs for one command, shows them, and settles their requests where it can.
type driver struct {
	*session
	runner *werk.Runner
	model  string // --model
	// approveAll says yes to every approval without asking.
	approveAll bool
	// pickLast answers a question with its last choice, for a demo that nobody attends.
	pickLast bool
	// bare prints only a run's final text.
	bare bool
	// afterRun, if set, prints more between a run's answer and its totals.
	afterRun func()
}

func (s *session) driver(ctx context.Context) (*driver, error) {
	a, err := s.openProject()
	if err != nil {
		return nil, err
	}
	runner, err := a.Runner(ctx)
	return &driver{session: s, runner: runner}, err
}

// start begins a task and shows its run as far as it goes. The error carries the exit status.
func (d *driver) start(ctx context.Context, task werk.Task) (summary werk.Summary, err error) {
	ctx = werk.WithModel(ctx, d.model)
	if task.Tool == "" {
		if err := d.checkModel(ctx, task.Agent, task.User); err != nil {
			return summary, err
		}
	}
	var thread werk.Thread
	if task.Thread != "" {
		thread, err = d.runner.Journal().Thread(ctx, task.Thread)
		if err != nil {
			return summary, err
		}
	}
	summary, err = d.runner.Start(ctx, task)
	if err != nil {
		return summary, err
	}
	return d.drive(ctx, summary.ID, newView(d.terminal, summary.ID), thread.Seq)
}

// carryOn shows a run from its events after seq on, as far as it goes.
func (d *driver) carryOn(ctx context.Context, run werk.Run, seq int64) (werk.Summary, error) {
	v := newView(d.terminal, run.Root)
	recorded := ""
	var start *werk.Start
	for e, err := range transcript.ReadAll(ctx, d.runner.Journal(), run.Thread) {
		if err != nil {
			return werk.Summary{}, err
		}
		if e.Start != nil && e.Start.Parent == "" || e.Model != "" {
			recorded = e.Model
		}
		if e.Seq > seq {
			continue
		}
		v.thread.Add(&e)
		if e.Run == run.Root && e.Start != nil {
			start = e.Start
		}
	}
	ctx = werk.WithModel(ctx, cmp.Or(d.model, recorded))
	if start != nil && start.Kind != werk.CallRun && !run.Status.Ended() {
		// A model that is missing only here, for want of a key, must not make the run fail.
		if err := d.checkModel(ctx, start.Agent, start.User); errors.Is(err, werk.ErrConfig) {
			return werk.Summary{}, resumable(err, run.Root)
		}
	}
	return d.drive(ctx, run.Root, v, seq)
}

func (d *driver) checkModel(ctx context.Context, name string, user werk.User) error {
	agent, err := d.app.Agent(ctx, name, user)
	if err != nil {
		return err
	}
	return project.ModelProblem(agent)
}

// checkVariables keeps a run from being carried on where a variable that it may
// need is not set, which would void its approvals and fail its calls.
func (d *driver) checkVariables(ctx context.Context, root string) error {
	run, err := d.runner.Summary(ctx, root)
	if err != nil || run.Status.Ended() {
		return err
	}
	return d.app.Project().CheckVariables(run.Agent)
}

func resumable(err error, run string) error {
	return fmt.Errorf("%w\nNothing is lost. Carry on with: werk resume %s", err, run)
}

// drive alternates between advancing a run and settling its requests. Ctrl-C
// cancels the run; any other end of ctx only leaves it to be resumed.
func (d *driver) drive(ctx context.Context, run string, v *view, seq int64) (summary werk.Summary, err error) {
	steady := context.WithoutCancel(ctx)
	for {
		seq, err = d.stream(ctx, run, v, seq)
		if err == nil {
			summary, err = d.runner.Summary(steady, run)
		}
		if err != nil {
			return summary, resumable(err, run)
		}
		decided, err := d.settle(ctx, summary.Pending)
		if errors.Is(err, errInterrupted) && !summary.Status.Ended() {
			continue // the next stream cancels
		}
		if err != nil && ctx.Err() == nil {
			return summary, err
		}
		if !decided {
			return summary, d.conclude(summary, v)
		}
	}
}

// stream shows events until the run ends or waits, and returns the last Seq shown.
func (d *driver) stream(ctx context.Context, run string, v *view, seq int64) (int64, error) {
	advancing, suspend := context.WithCancel(context.WithoutCancel(ctx))
	defer suspend()
	stopped := make(chan struct{})
	stop := func() {
		defer close(stopped)
		if errors.Is(context.Cause(ctx), errInterrupted) {
			if _, err := d.runner.Cancel(advancing, run, project.Operator); err == nil {
				return
			}
		}
		suspend()
	}
	if ctx.Err() != nil {
		stop()
	} else {
		unwatch := context.AfterFunc(ctx, stop)
		defer func() {
			if !unwatch() {
				<-stopped
			}
		}()
	}
	defer v.endLine()
	for event, err := range d.runner.Stream(advancing, run, seq) {
		if err == nil && (d.json || !d.bare) {
			event, err = transcript.Whole(advancing, d.runner.Journal(), event)
		}
		if err != nil {
			return seq, err
		}
		seq = max(seq, event.Seq)
		switch {
		case d.json && event.Seq > 0:
			err = d.printJSON(event)
		case !d.json && !d.bare:
			v.show(&event)
		}
		if err != nil {
			return seq, err
		}
	}
	return seq, nil
}

// conclude prints how a run stands, and returns its exit status.
func (d *driver) conclude(summary werk.Summary, v *view) error {
	switch {
	case d.json:
		if err := d.printJSON(summary); err != nil {
			return err
		}
	case d.bare && summary.Status.Ended() && len(summary.Pending) == 0:
		d.say(plain, "%s", summary.Text)
	default:
		if summary.Status == werk.Failed {
			fmt.Fprintln(d.stderr, "werk: "+safe(summary.Text))
		} else if summary.Status.Ended() && summary.Status != werk.Cancelled && !v.hasShown(summary.Text) {
			d.say(plain, "%s", summary.Text)
		}
		d.showSources(summary.Sources)
		if d.afterRun != nil {
			d.afterRun()
		}
		d.showPending(summary.Pending, !d.interactive)
		d.showTotals(summary.Run)
	}
	switch summary.Status {
	case werk.Completed:
		return nil
	case werk.Waiting:
		return exitWaiting
	case werk.Limit:
		return exitLimit
	}
	return exitFailed
}
