package app

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/werk/werk/internal/background"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/server"
	"github.com/werk/werk/internal/telemetry"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/ui"
)

// A node is all that a server consists of: the routes, the dispatcher that advances runs,
// the jobs in the background, the relay to other nodes, and the telemetry.
type node struct {
	*server.Server
	jobs *background.Jobs
	// stop lets the runs drain and ends the work. close does that, and then flushes the telemetry.
	stop, close func() error
}

// startNode starts the app's node, unless it has one.
func (a *App) startNode(ctx context.Context) (*node, error) {
	a.starting.Lock()
	defer a.starting.Unlock()
	if a.node != nil {
		return a.node, nil
	}
	data, err := a.Records(ctx)
	if err != nil {
		return nil, err
	}
	dispatcher, err := a.newDispatcher(ctx, data)
	if err != nil {
		return nil, err
	}
	intake := &deliveries.Intake{Records: data, Folder: a.folder, Dispatcher: dispatcher, Log: a.log}
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	metrics, stopTelemetry := a.observer.Serve(work, data.Store, a.traceConfig())
	hasPeers := func(ctx context.Context) (bool, error) {
		if a.relay == nil {
			return false, nil
		}
		return a.relay.HasPeers(ctx, postgres.Pool(data.Store))
	}
	routes := server.New(server.Config{
		Records:    data,
		Folder:     a.folder,
		Dispatcher: dispatcher,
		Intake:     intake,
		Evals:      a.Evals(),
		Metrics:    metrics,
		OtherNodes: a.otherNodes,
		HasPeers:   hasPeers,
		WebApp:     ui.Files,
		Hints:      a.hints,
		HintsIn:    a.hintsIn,
		Version:    version(),
		Log:        a.log,
	})
	jobs := &background.Jobs{
		Records:    data,
		Folder:     a.folder,
		Dispatcher: dispatcher,
		Intake:     intake,
		Started:    time.Now(),
		URL:        func() string { return a.URL("") },
		OtherNodes: a.otherNodes,
		Log:        a.log,
	}

	var running sync.WaitGroup
	var dispatchErr error
	running.Go(func() { dispatchErr = dispatcher.Serve(work) })
	running.Go(func() { jobs.Run(work) })
	if a.relay != nil {
		digest := func() string { return a.Project().Digest }
		running.Go(func() { a.relay.Serve(work, postgres.Pool(data.Store), data.Runner, digest, a.log) })
		select {
		case <-a.relay.Arrived():
		case <-ctx.Done():
		}
	}
	stop := sync.OnceValue(func() error {
		routes.Drain()
		stopWork()
		running.Wait()
		routes.CloseStreams()
		return dispatchErr
	})
	// The telemetry ends last, so that the runs which drain are observed too.
	a.node = &node{routes, jobs, stop, sync.OnceValue(func() error { return errors.Join(stop(), stopTelemetry()) })}
	return a.node, nil
}

// Intake returns the project's triggers and deliveries, for werk's own commands. It advances no run.
func (a *App) Intake(ctx context.Context) (*deliveries.Intake, error) {
	data, err := a.Records(ctx)
	return &deliveries.Intake{Records: data, Folder: a.folder, Log: a.log}, err
}

// newDispatcher shares the runs among the nodes on PostgreSQL, and keeps them in this process on SQLite.
func (a *App) newDispatcher(ctx context.Context, data records.Records) (dispatch.Dispatcher, error) {
	settings := a.Project().Settings.Server
	config := dispatch.Config{
		Runner:  data.Runner,
		Running: settings.MaxRuns,
		Queued:  settings.MaxQueued,
		Grace:   *cmp.Or(settings.Drain, new(10*time.Second)),
		Log:     a.log,
	}
	if a.relay == nil {
		return dispatch.Local(config), nil
	}
	if err := a.relay.Join(ctx, data.Store); err != nil {
		return nil, err
	}
	return dispatch.River(ctx, config, postgres.Pool(data.Store))
}

// otherNodes names the nodes whose files differ from this one's.
func (a *App) otherNodes() []string {
	if a.relay == nil {
		return nil
	}
	return a.relay.Differing(a.Project().Digest)
}

func (a *App) traceConfig() telemetry.TraceConfig {
	traces := a.Project().Settings.Traces
	return telemetry.TraceConfig{
		URL:      traces.URL,
		Headers:  traces.Headers,
		Content:  traces.Content,
		Sample:   traces.Sample,
		Provider: func(model string) string { return telemetry.ProviderName(a.Project().ProviderOf(model)) },
		Log:      a.log,
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}
