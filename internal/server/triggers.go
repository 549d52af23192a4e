package server

import (
	"context"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/records"
)

// TriggerPath names a trigger in a route.
type TriggerPath struct {
	Workflow string      `path:"workflow"`
	Origin   werk.Origin `path:"origin" enum:"mail,webhook,schedule"`
}

type pauseInput struct {
	TriggerPath
	Body struct {
		Paused bool `json:"paused" doc:"Mails and webhooks then wait; a schedule's times pass"`
	}
}

type deliveriesInput struct {
	TriggerPath
	Troubled bool `query:"troubled" doc:"Only those that are held or refused, or whose run has failed"`
	Page
}

type alertsInput struct {
	Limit int `query:"limit" default:"50" minimum:"1" maximum:"500"`
}

type dismissInput struct {
	Until time.Time `query:"until" required:"true" doc:"The time of the newest alert that is to go"`
}

func (s *Server) listTriggers(ctx context.Context, _ *None) ([]deliveries.Status, error) {
	return s.Intake.Statuses(ctx, time.Now())
}

func (s *Server) pauseTrigger(ctx context.Context, in *pauseInput) (None, error) {
	err := s.Intake.SetPaused(ctx, records.TriggerID(in.TriggerPath), in.Body.Paused)
	if err == nil {
		s.Log.Info("a trigger was changed", "workflow", in.Workflow, "paused", in.Body.Paused, "by", Caller(ctx).ID)
	}
	return None{}, err
}

func (s *Server) listDeliveries(ctx context.Context, in *deliveriesInput) ([]records.Delivery, error) {
	return s.Deliveries(ctx, records.DeliveryFilter{
		Workflow: in.Workflow, Origin: in.Origin, Troubled: in.Troubled, Before: in.Before, Limit: in.Limit,
	})
}

func (s *Server) runDelivery(ctx context.Context, in *ByID) (records.Delivery, error) {
	d, err := s.Intake.Run(context.WithoutCancel(ctx), in.ID)
	if err == nil {
		s.Log.Info("a delivery was run by hand", "delivery", d.ID, "run", d.Run, "by", Caller(ctx).ID)
	}
	return d, err
}

func (s *Server) discardDelivery(ctx context.Context, in *ByID) (records.Delivery, error) {
	d, err := s.Intake.Discard(context.WithoutCancel(ctx), in.ID)
	if err == nil {
		s.Log.Info("a delivery was discarded", "delivery", d.ID, "by", Caller(ctx).ID)
	}
	return d, err
}

func (s *Server) listAlerts(ctx context.Context, in *alertsInput) (records.OpenAlerts, error) {
	return s.Alerts(ctx, in.Limit)
}

func (s *Server) dismissAlert(ctx context.Context, in *ByID) (None, error) {
	return None{}, s.Dismiss(ctx, in.ID)
}

func (s *Server) dismissAlerts(ctx context.Context, in *dismissInput) (None, error) {
	return None{}, s.DismissUpTo(ctx, in.Until)
}

// mayRead reports whether the caller may see what a root run says: their own, and
// for an admin also one that no person has started.
func mayRead(ctx context.Context, run werk.Run) bool {
	unattended := run.Origin == werk.FromSchedule || run.Origin == werk.FromMail || run.Origin == werk.FromWebhook
	return run.Owner == Caller(ctx).ID || unattended && Caller(ctx).IsAdmin()
}

// readableRun returns a run for which mayRead holds. Any other is not found.
func (s *Server) readableRun(ctx context.Context, id string) (werk.Run, error) {
	run, err := s.findRun(ctx, id, scope(ctx))
	if err == nil && !mayRead(ctx, run) {
		return werk.Run{}, NotFound("run", id)
	}
	return run, err
}
