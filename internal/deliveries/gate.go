package deliveries

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/workflows"
)

// readyFor is how long a look at a trigger's user and agent holds, unless the files change.
const readyFor = time.Second

// A gate is what one node keeps in order to admit a trigger's deliveries quickly.
type gate struct {
	holder     string
	requests   *rate.Limiter                         // of signed webhooks
	complaints map[records.AlertKind]*rate.Sometimes // about requests that are turned away

	mu       sync.Mutex // guards all below
	checked  time.Time
	project  *project.Project
	user     werk.User
	problem  error
	hour     int64
	setAside int // runs that this node may still start in that hour
}

func (in *Intake) gate(id records.TriggerID) *gate {
	known, ok := in.gates.Load(id)
	if !ok {
		known, _ = in.gates.LoadOrStore(id, &gate{
			holder:   rand.Text(),
			requests: rate.NewLimiter(WebhooksPerSecond, 2*WebhooksPerSecond),
			complaints: map[records.AlertKind]*rate.Sometimes{
				records.BadSignature:    {Interval: time.Hour},
				records.DeliveryRefused: {Interval: time.Hour},
			},
		})
	}
	return known.(*gate)
}

// Ready returns the user for whom a trigger runs, or why it could start no run now.
func (in *Intake) Ready(ctx context.Context, id records.TriggerID) (werk.User, error) {
	g, p := in.gate(id), in.Folder.Project()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.project != p || time.Since(g.checked) > readyFor {
		user, problem := in.checkReady(ctx, p, id)
		if ctx.Err() != nil {
			return user, ctx.Err()
		}
		g.user, g.problem, g.project, g.checked = user, problem, p, time.Now()
	}
	return g.user, g.problem
}

func (in *Intake) checkReady(ctx context.Context, p *project.Project, id records.TriggerID) (werk.User, error) {
	ctx, release := context.WithTimeout(ctx, 10*time.Second)
	defer release()
	trigger, err := Find(p, id)
	if err != nil {
		return werk.User{}, err
	}
	user, err := in.User(ctx, trigger.As)
	if err != nil {
		return user, fmt.Errorf("as: %w", err)
	}
	if trigger.Origin == werk.FromWebhook {
		if _, err := trigger.Settings.Webhook.Verifier(); err != nil {
			return user, err
		}
	}
	name := workflows.AgentPrefix + id.Workflow
	if err := p.CheckVariables(name); err != nil {
		return user, err
	}
	_, err = in.Folder.Agent(ctx, name, user)
	return user, err
}

// obstacle returns what keeps a trigger from starting a run now, or else the user for it.
func (in *Intake) obstacle(ctx context.Context, id records.TriggerID, now time.Time) (werk.User, State, error) {
	user, problem := in.Ready(ctx, id)
	trigger, missing := Find(in.Folder.Project(), id)
	if problem != nil || missing != nil {
		return user, Failing, nil
	}
	state, err := in.TriggerState(ctx, id)
	if err != nil || state.Paused {
		return user, Paused, err
	}
	g := in.gate(id)
	g.mu.Lock()
	inHand := g.hour == records.HourOf(now) && g.setAside > 0
	g.mu.Unlock()
	if inHand {
		state = records.TriggerState{}
	}
	capped, err := in.capped(ctx, trigger, state, now)
	if err != nil || capped != "" || in.Dispatcher == nil {
		return user, capped, err
	}
	err = in.Dispatcher.Admit(ctx, user.ID)
	if errors.Is(err, dispatch.ErrFull) {
		return user, busy, nil
	}
	return user, "", err
}

// capped returns the cap that a trigger has reached, or "".
func (in *Intake) capped(ctx context.Context, t Trigger, state records.TriggerState, now time.Time) (State, error) {
	if t.Settings == nil {
		return "", nil
	}
	if state.RunsSetAside(now)+runsAtATime(t) > t.Settings.RunsPerHour {
		return RunsCapped, nil
	}
	day := now.In(in.Folder.Project().Locale.Zone).Format(time.DateOnly)
	spent, err := in.Spent(ctx, workflows.AgentPrefix+t.Workflow, day)
	if err != nil || spent < t.Settings.DailyUSD {
		return "", err
	}
	return CostCapped, nil
}

// runsAtATime is how many runs a node sets aside at once. Under a high cap it is
// a thousandth of it, so that deliveries do not queue for the trigger's row.
func runsAtATime(t Trigger) int { return max(1, t.Settings.RunsPerHour/1000) }

// admit counts one run against a trigger's cap, and returns its owner. That is "" if it must wait.
func (in *Intake) admit(ctx context.Context, id records.TriggerID, now time.Time) (owner string, _ error) {
	user, obstacle, err := in.obstacle(ctx, id, now)
	trigger, missing := Find(in.Folder.Project(), id)
	if err != nil || obstacle != "" || missing != nil {
		return "", err
	}
	g := in.gate(id)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hour != records.HourOf(now) || g.setAside <= 0 {
		granted, err := in.SetRunsAside(ctx, id, now, runsAtATime(trigger), trigger.Settings.RunsPerHour)
		if !granted {
			return "", err
		}
		g.hour, g.setAside = records.HourOf(now), runsAtATime(trigger)
	}
	g.setAside = min(g.setAside, runsAtATime(trigger)) - 1 // the cap may have been lowered
	return user.ID, nil
}
