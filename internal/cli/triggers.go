package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/records"
)

const triggerTime = "2006-01-02 15:04"

func triggersCommand(s *session) *cobra.Command {
	filter := records.DeliveryFilter{}
	command := &cobra.Command{
		Use:   "triggers [WORKFLOW]",
		Short: "Show triggers, schedules and alerts, or a workflow's deliveries",
		Args:  cobra.MaximumNArgs(1),
		RunE: s.withIntake(func(ctx context.Context, intake *deliveries.Intake, args []string) error {
			if len(args) == 0 {
				return s.listTriggers(ctx, intake)
			}
			filter.Workflow = args[0]
			return s.listDeliveries(ctx, intake, filter)
		}),
	}
	command.Flags().BoolVar(&filter.Troubled, "troubled", false, "only deliveries that are held, refused or failed")
	command.Flags().IntVar(&filter.Limit, "limit", 50, "show at most `N` deliveries")
	command.AddCommand(
		s.pauseCommand("pause", "Start no runs; mails and webhooks wait", true),
		s.pauseCommand("resume", "End a pause", false),
		&cobra.Command{
			Use:   "run DELIVERY",
			Short: "Run a delivery that is held, refused, ignored or failed; no write is repeated",
			Args:  cobra.ExactArgs(1),
			RunE:  s.withIntake(s.runDelivery),
		},
		&cobra.Command{
			Use:   "discard DELIVERY...",
			Short: "Erase deliveries that wait or are held, so that they never run",
			Args:  cobra.MinimumNArgs(1),
			RunE:  s.withIntake(s.discardDeliveries),
		},
	)
	return command
}

func (s *session) withIntake(
	run func(context.Context, *deliveries.Intake, []string) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a, err := s.openProject()
		if err != nil {
			return err
		}
		intake, err := a.Intake(command.Context())
		if err != nil {
			return err
		}
		return run(command.Context(), intake, args)
	}
}

func (s *session) pauseCommand(verb, short string, paused bool) *cobra.Command {
	change := func(ctx context.Context, intake *deliveries.Intake, args []string) error {
		var changed []records.TriggerID
		for _, trigger := range deliveries.List(s.app.Project()) {
			if trigger.Workflow != args[0] {
				continue
			}
			if err := intake.SetPaused(ctx, trigger.TriggerID, paused); err != nil {
				return err
			}
			changed = append(changed, trigger.TriggerID)
		}
		if len(changed) == 0 {
			return usagef("no workflow called %q has a trigger or a schedule", args[0])
		}
		return s.confirm(changed, "%s is %sd.", args[0], verb)
	}
	return &cobra.Command{Use: verb + " WORKFLOW", Short: short, Args: cobra.ExactArgs(1), RunE: s.withIntake(change)}
}

func (s *session) listTriggers(ctx context.Context, intake *deliveries.Intake) error {
	statuses, err := intake.Statuses(ctx, time.Now())
	if err != nil {
		return err
	}
	open, err := intake.Alerts(ctx, 20)
	switch {
	case err != nil:
		return err
	case s.json:
		return s.printJSON(map[string]any{"triggers": statuses, "alerts": open.Alerts, "total_alerts": open.Total})
	case len(statuses) == 0:
		s.say(plain, "No workflow has a trigger or a schedule.")
	default:
		rows := [][]string{{"WORKFLOW", "BY", "SOURCE", "STATE", "WAITING", "HELD", "LAST", "CAUSE"}}
		for _, t := range statuses {
			last := "-"
			if !t.Last.IsZero() {
				last = s.localTime(t.Last, triggerTime)
			}
			rows = append(rows, []string{
				t.Workflow, string(t.Origin), t.Source, string(t.State),
				strconv.Itoa(t.Waiting), strconv.Itoa(t.Held), last, oneLine(t.Cause, 120),
			})
		}
		s.table(rows)
	}
	if open.Total > 0 {
		s.say(plain, "\nAlerts: %d", open.Total)
		rows := [][]string{{"TIME", "ALERT", "WORKFLOW", "ABOUT", "CAUSE"}}
		for _, a := range open.Alerts {
			about := cmp.Or(a.Delivery, a.Request, a.Run, "-")
			created := s.localTime(a.Created, triggerTime)
			rows = append(rows, []string{created, string(a.Kind), a.Workflow, about, oneLine(a.Cause, 120)})
		}
		s.table(rows)
	}
	return nil
}

func (s *session) listDeliveries(ctx context.Context, intake *deliveries.Intake, filter records.DeliveryFilter) error {
	if filter.Limit < 1 {
		return usagef("--limit must be at least 1")
	}
	found, err := intake.Deliveries(ctx, filter)
	if err == nil && len(found) == 0 {
		_, err = s.app.Project().Workflows.Get(filter.Workflow, werk.User{Operator: true})
	}
	switch {
	case err != nil:
		return err
	case s.json:
		return s.printJSON(append([]records.Delivery{}, found...))
	case len(found) == 0:
		s.say(plain, "No deliveries.")
		return nil
	}
	rows := [][]string{{"DELIVERY", "RECEIVED", "STATE", "RUN", "TITLE", "CAUSE"}}
	for _, d := range found {
		rows = append(rows, []string{
			d.ID, s.localTime(d.Received, triggerTime), cmp.Or(string(d.Status), string(d.State)), cmp.Or(d.Run, "-"),
			oneLine(d.Title, 50), oneLine(cmp.Or(d.Cause, d.Reason), 80),
		})
	}
	s.table(rows)
	return nil
}

func (s *session) runDelivery(ctx context.Context, intake *deliveries.Intake, args []string) error {
	d, err := s.driver(ctx)
	if err != nil {
		return err
	}
	delivery, err := intake.Delivery(ctx, args[0])
	if err != nil {
		return err
	}
	if _, err := intake.Ready(ctx, delivery.TriggerID); err != nil {
		return fmt.Errorf("the delivery stays as it is: %w", err)
	}
	delivery, err = intake.Run(ctx, delivery.ID)
	if err != nil {
		return err
	}
	summary, err := d.runner.Summary(ctx, delivery.Run)
	if err != nil {
		return err
	}
	thread, err := d.runner.Journal().Thread(ctx, summary.Thread)
	if err == nil {
		_, err = d.carryOn(ctx, summary.Run, thread.Seq)
	}
	return err
}

func (s *session) discardDeliveries(ctx context.Context, intake *deliveries.Intake, ids []string) error {
	var discarded []records.Delivery
	for _, id := range ids {
		d, err := intake.Discard(ctx, id)
		if err != nil {
			return fmt.Errorf("stopped after %d of %d: %w", len(discarded), len(ids), err)
		}
		discarded = append(discarded, d)
	}
	return s.confirm(discarded, "Deliveries discarded: %d.", len(discarded))
}
