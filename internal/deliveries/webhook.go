package deliveries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/webhook"
)

// WebhooksPerSecond is how many signed requests one node takes for one workflow. Twice as many may come at once.
const WebhooksPerSecond = 1000

// Why a webhook is turned away, with nothing stored.
var (
	ErrSignature = errors.New("the webhook was refused")
	ErrTooLarge  = fmt.Errorf("the body is larger than %d MiB", webhook.MaxBodyBytes>>20)
	ErrTooFast   = fmt.Errorf("more than %d webhooks a second are arriving; try again shortly", WebhooksPerSecond)
)

// TakeWebhook checks a request to a workflow's address, and then does as [Intake.Take].
// Until the signature has proved right, it asks the database nothing.
func (in *Intake) TakeWebhook(ctx context.Context, workflow string, r *http.Request) (records.Delivery, bool, error) {
	trigger, err := Find(in.Folder.Project(), records.TriggerID{Workflow: workflow, Origin: werk.FromWebhook})
	if err != nil {
		return records.Delivery{}, false, err
	}
	body, id, err := in.readSigned(ctx, trigger, r)
	if err != nil {
		return records.Delivery{}, false, err
	}
	if !in.gate(trigger.TriggerID).requests.Allow() {
		return records.Delivery{}, false, ErrTooFast
	}
	input, err := webhook.Input(r.Header.Get("Content-Type"), body)
	key := ""
	if err == nil {
		key, err = trigger.Settings.Webhook.KeyOf(input)
	}
	d := records.NewDelivery(trigger.TriggerID, cmp.Or(key, id, string(body)), time.Now())
	d.Title, d.Content = clip.To(string(input), 200), input
	if err == nil {
		_, err = trigger.workflow.Task(input)
	}
	if err != nil {
		d.State, d.Reason, d.Cause = records.Refused, ReasonInvalid, err.Error()
	}
	// A sender that hangs up must not leave the delivery half taken.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return in.Take(ctx, d)
}

// readSigned returns a request's body and the sender's ID for it, if the signature is right.
func (in *Intake) readSigned(ctx context.Context, t Trigger, r *http.Request) (body []byte, id string, _ error) {
	verifier, err := t.Settings.Webhook.Verifier()
	if err != nil {
		return nil, "", fmt.Errorf("%w: this webhook's secret is not set", werk.ErrConfig)
	}
	proof, err := verifier.Begin(r.Header, time.Now())
	if err != nil {
		return nil, "", in.badSignature(ctx, t, err)
	}
	if r.ContentLength > webhook.MaxBodyBytes {
		return nil, "", in.turnAway(ctx, t, records.DeliveryRefused, ErrTooLarge)
	}
	body, err = io.ReadAll(io.LimitReader(r.Body, webhook.MaxBodyBytes+1))
	if err != nil {
		return nil, "", fmt.Errorf("%w body: it did not arrive whole", werk.ErrInvalid)
	}
	if len(body) > webhook.MaxBodyBytes {
		return nil, "", in.turnAway(ctx, t, records.DeliveryRefused, ErrTooLarge)
	}
	id, err = proof.Check(body)
	if err != nil {
		return nil, "", in.badSignature(ctx, t, err)
	}
	return body, id, nil
}

func (in *Intake) badSignature(ctx context.Context, t Trigger, err error) error {
	refusal := fmt.Errorf("%w: %w", ErrSignature, err)
	if errors.Is(err, webhook.ErrUnsigned) {
		return refusal
	}
	return in.turnAway(ctx, t, records.BadSignature, refusal)
}

// turnAway tells admins, since the true sender may have got a new secret. Anybody can
// cause this, so it writes at most once an hour, and makes one alert of a kind a day.
func (in *Intake) turnAway(ctx context.Context, t Trigger, kind records.AlertKind, refusal error) error {
	in.gate(t.TriggerID).complaints[kind].Do(func() {
		alert := records.NewAlert(kind, t.Workflow, time.Now().Format(time.DateOnly), refusal.Error())
		if err := in.Raise(ctx, alert); err != nil {
			in.Log.Warn("an alert could not be stored", "error", err)
		}
	})
	return refusal
}
