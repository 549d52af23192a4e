// Package background is the work that a server does by itself. Every machine
// does all of it, so each job must be safe to repeat.
package background

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk/internal/cluster"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
)

// Jobs holds what the jobs of one server share.
type Jobs struct {
	records.Records
	Folder     *project.Folder
	Dispatcher dispatch.Dispatcher
	Intake     *deliveries.Intake
	URL        func() string   // where people reach the server
	OtherNodes func() []string // those whose files differ
	Log        *slog.Logger
	Started    time.Time // when this server did
}

// unrunKept is how long the content of a delivery that started no run is kept, unless the retention is shorter.
const unrunKept = 30 * 24 * time.Hour

// list is every job.
func (j *Jobs) list(mail *listeners) []dispatch.Chore {
	return []dispatch.Chore{
		{Name: "watching the files", Every: 400 * time.Millisecond, Do: j.Folder.Poll},
		{Name: "schedules", Every: 10 * time.Second, Do: j.FireSchedules},
		{Name: "mailboxes", Every: 200 * time.Millisecond, Do: mail.follow},
		{Name: "starting deliveries", Every: time.Second, Do: j.Intake.StartWaiting},
		{Name: "reporting failed runs", Every: 2 * time.Second, Do: j.ReportFailures},
		{Name: "watching the triggers", Every: 5 * time.Second, Do: j.WatchTriggers},
		{Name: "watching unattended runs", Every: 10 * time.Second, Do: j.WatchRuns},
		{Name: "sending alerts", Every: 5 * time.Second, Do: j.SendAlerts},
		{Name: "a notice to a pool", Every: 2 * time.Second, Do: j.NewNotifier().Notify},
		{Name: "erasing old threads", Every: 10 * time.Minute, Do: j.EraseOld},
		{Name: "indexing threads for search", Every: 30 * time.Second, Do: j.indexThreads},
		{Name: "comparing the nodes", Every: time.Second, Do: j.nodeWarner()},
	}
}

// Run repeats each job at its interval, and returns when ctx and all jobs have ended.
func (j *Jobs) Run(ctx context.Context) {
	var running sync.WaitGroup
	mail := &listeners{Jobs: j}
	defer mail.running.Wait()
	for _, job := range j.list(mail) {
		do := job.Do
		job.Do = func(ctx context.Context, now time.Time) error {
			if err := do(ctx, now); err != nil {
				return errors.New(j.Folder.Redact(err.Error()))
			}
			return nil
		}
		running.Go(func() { job.Repeat(ctx, j.Log) })
	}
	running.Wait()
}

// EraseOld erases the threads that are past the project's retention.
func (j *Jobs) EraseOld(ctx context.Context, now time.Time) error {
	if err := j.EraseUnrun(ctx, now.Add(-unrunKept)); err != nil {
		return err
	}
	kept := j.Folder.Project().Settings.Retention
	extract.ForgetUnused(kept)
	if kept == 0 {
		return j.Tidy(ctx)
	}
	erased, err := j.Purge(ctx, journal.PurgeFilter{IdleSince: now.Add(-kept)}, project.Operator)
	if len(erased) > 0 {
		j.Log.Info("threads past their retention were erased", "threads", len(erased))
	}
	return err
}

func (j *Jobs) indexThreads(ctx context.Context, _ time.Time) error {
	return j.Store.IndexThreads(ctx, "")
}

// nodeWarner logs whenever the set of nodes with other files changes.
func (j *Jobs) nodeWarner() func(context.Context, time.Time) error {
	var logged []string
	return func(context.Context, time.Time) error {
		nodes := j.OtherNodes()
		if len(nodes) > 0 && !slices.Equal(nodes, logged) {
			j.Log.Warn(cluster.DifferenceWarning(nodes))
		}
		logged = nodes
		return nil
	}
}
