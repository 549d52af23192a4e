package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
)

const idsHelp = "\nAn ID is that of a request, or that of a run for all its open approvals."

func approveCommand(s *session) *cobra.Command {
	var input string
	command := &cobra.Command{
		Use:   "approve ID...",
		Short: "Approve a call and carry its run on",
		Long:  "Approve calls and carry their runs on." + idsHelp,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, ids []string) error {
			return s.decide(command.Context(), ids, werk.Decision{Verdict: werk.Approve, Input: json.RawMessage(input)})
		},
	}
	command.Flags().
		StringVar(&input, "input", "", "approve one call with these arguments, as `JSON`, in place of the model's")
	return command
}

func denyCommand(s *session) *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "deny ID...",
		Short: "Deny a call or decline a question, and carry its run on",
		Long:  "Deny calls or decline questions, and carry their runs on." + idsHelp,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, ids []string) error {
			return s.decide(command.Context(), ids, werk.Decision{Verdict: werk.Deny, Text: reason})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "tell the model why")
	return command
}

func answerCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "answer ID TEXT",
		Short: "Answer a question and carry its run on",
		Long: "Answer a question and carry its run on. A form takes JSON.\n" +
			"An unknown outcome takes \"it happened\" or \"it did not\".",
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return s.decide(
				command.Context(),
				args[:1],
				werk.Decision{Verdict: werk.Answer, Text: strings.Join(args[1:], " ")},
			)
		},
	}
}

// decide records a decision on each request, and then carries their runs on.
func (s *session) decide(ctx context.Context, ids []string, decision werk.Decision) error {
	d, err := s.driver(ctx)
	if err != nil {
		return err
	}
	requests, err := d.openRequests(ctx, ids)
	if err != nil {
		return err
	}
	if len(decision.Input) > 0 && len(requests) > 1 {
		return usagef("--input is for one request, and there are %d", len(requests))
	}
	checked := map[string]bool{}
	for _, request := range requests { // before any is decided
		if !checked[request.Root] {
			if err := d.checkVariables(ctx, request.Root); err != nil {
				return err
			}
		}
		checked[request.Root] = true
	}
	var roots []string
	seen := map[string]int64{}
	decision.By = project.Operator
	began := time.Now()
	var errs []error
	for _, request := range requests {
		thread, err := d.runner.Journal().Thread(ctx, request.Thread)
		if err == nil {
			_, err = d.runner.Decide(ctx, request.ID, decision)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", request.ID, err))
		} else if !slices.Contains(roots, request.Root) {
			roots, seen[request.Root] = append(roots, request.Root), thread.Seq
		}
	}
	var status error
	for _, root := range roots {
		summary, err := d.runner.Summary(ctx, root)
		if err == nil && summary.Status.Ended() && summary.Ended.Before(began) {
			// An unknown outcome outlives its run, and the answer is all that was missing.
			err = d.showRecorded(summary)
		} else if err == nil {
			_, err = d.carryOn(ctx, summary.Run, seen[root])
		}
		if _, shown := errors.AsType[exitStatus](err); shown {
			status = cmp.Or(status, err)
		} else {
			errs = append(errs, err)
		}
	}
	return cmp.Or(errors.Join(errs...), status)
}

func (d *driver) showRecorded(summary werk.Summary) error {
	if d.json {
		return d.printJSON(summary)
	}
	d.say(plain, "Recorded. The run %s had already ended (%s).", summary.ID, summary.Status)
	return nil
}

// openRequests finds all that the IDs name before any is decided.
func (d *driver) openRequests(ctx context.Context, ids []string) (requests []werk.Request, err error) {
	for _, id := range ids {
		var found []werk.Request
		if strings.HasPrefix(id, "run_") {
			summary, err := d.runner.Summary(ctx, id)
			if err != nil {
				return nil, err
			}
			found = slices.DeleteFunc(summary.Pending, func(r werk.Request) bool { return r.Kind != werk.KindApproval })
			if len(found) == 0 {
				return nil, fmt.Errorf("the run %s has no open approval; its status is %s", id, summary.Status)
			}
		} else {
			request, err := d.runner.Request(ctx, id)
			if err != nil {
				return nil, fmt.Errorf("%w; werk pending lists the open ones", err)
			}
			if request.Decision != nil {
				return nil, fmt.Errorf(
					"%s: %w: %s",
					id,
					werk.ErrDecided,
					describeDecision(request.Kind, request.Decision),
				)
			}
			found = append(found, request)
		}
		requests = append(requests, found...)
	}
	named := map[string]bool{}
	return slices.DeleteFunc(requests, func(r werk.Request) bool {
		twice := named[r.ID]
		named[r.ID] = true
		return twice
	}), nil
}

func describeDecision(kind werk.RequestKind, decision *werk.Decision) string {
	words := map[werk.Verdict]string{werk.Approve: "approved", werk.Deny: "denied", werk.Answer: "answered"}
	if kind == werk.KindUnknownOutcome {
		words = map[werk.Verdict]string{werk.Approve: `"it happened", said`, werk.Deny: `"it did not happen", said`}
	}
	switch {
	case decision.TimedOut:
		return "denied at its deadline"
	case decision.Verdict == werk.Withdraw:
		return "withdrawn"
	}
	text := words[decision.Verdict] + " by " + cmp.Or(decision.By.Email, decision.By.ID)
	if decision.Input != nil {
		text += " with the arguments " + string(decision.Input)
	}
	if said := cmp.Or(decision.Text, string(decision.Value)); said != "" {
		text += ": " + said
	}
	return text
}

func resumeCommand(s *session) *cobra.Command {
	var model string
	command := &cobra.Command{
		Use:   "resume RUN",
		Short: "Carry a run on, as after a crash",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			d, err := s.driver(ctx)
			if err != nil {
				return err
			}
			summary, err := d.runner.Summary(ctx, args[0])
			if err != nil {
				return err
			}
			if err := d.checkVariables(ctx, summary.Root); err != nil {
				return err
			}
			thread, err := d.runner.Journal().Thread(ctx, summary.Thread)
			if err == nil {
				d.model = model
				_, err = d.carryOn(ctx, summary.Run, thread.Seq)
			}
			return err
		},
	}
	addModelFlag(command, &model)
	return command
}

func cancelCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN",
		Short: "Stop a run for good",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			runner, err := s.log(command.Context())
			if err != nil {
				return err
			}
			summary, err := runner.Cancel(command.Context(), args[0], project.Operator)
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(summary)
			}
			s.showPending(summary.Pending, true)
			s.showTotals(summary.Run)
			return nil
		},
	}
}
