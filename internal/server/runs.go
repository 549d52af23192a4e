package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/werk/werk"
)

type newRunInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"500" doc:"With the same key, the first run is returned and no other starts"`
	Body struct {
		Agent       string   `json:"agent" minLength:"1" maxLength:"200"`
		Message     string   `json:"message"`
		Thread      string   `json:"thread,omitempty" pattern:"^[\\w-]{0,200}$" doc:"Continues this thread"`
		Attachments []string `json:"attachments,omitempty" maxItems:"100" doc:"IDs from POST /uploads"`
		DryRun      bool     `json:"dry_run,omitempty" doc:"Writes only show what they would do; fixed by a thread's first run"`
		Interrupt   bool     `json:"interrupt,omitempty" doc:"Cancels the thread's unfinished run"`

		Language string `json:"language,omitempty" doc:"The user's, such as de; by default from Accept-Language"`

		OutputSchema *json.RawMessage `json:"output_schema,omitempty" doc:"A JSON Schema that the answer must fit"`
	}
}

type runInput struct {
	ByID
	Wait int `query:"wait" minimum:"0" maximum:"60" doc:"Seconds to wait for the run to end or to need a person"`
}

// maxMessageBody leaves room for JSON's escapes around the largest message.
const maxMessageBody = 2 * werk.MaxMessageBytes

// Start records a run and hands it to the dispatcher. It goes on without its client.
func (s *Server) Start(ctx context.Context, task werk.Task) (werk.Summary, error) {
	if err := s.Dispatcher.Admit(ctx, task.User.ID); err != nil {
		return werk.Summary{}, err
	}
	if err := s.Charge(ctx, len(task.Message)+len(task.Input)); err != nil {
		return werk.Summary{}, err
	}
	summary, err := s.Runner.Start(ctx, task)
	if err == nil {
		s.wake(ctx, summary.Root, summary.Owner)
	}
	return summary, err
}

// wake only logs a failure: what was stored is safe, and the run is found as due.
func (s *Server) wake(ctx context.Context, run, owner string) {
	if err := s.Dispatcher.Wake(context.WithoutCancel(ctx), run, owner); err != nil {
		s.Log.Warn("a run could not be woken", "run", run, "error", err)
	}
}

// findRun returns a run of an owner, or of anybody if that is empty.
func (s *Server) findRun(ctx context.Context, id, owner string) (werk.Run, error) {
	runs, err := s.Store.Runs(ctx, werk.RunFilter{ID: id, Owner: owner})
	if err != nil {
		return werk.Run{}, err
	}
	if len(runs) == 0 || id == "" {
		return werk.Run{}, NotFound("run", id)
	}
	return runs[0], nil
}

// ownRun returns one of the caller's runs. Another's is not found, also for an admin.
func (s *Server) ownRun(ctx context.Context, id string) (werk.Run, error) {
	return s.findRun(ctx, id, Caller(ctx).ID)
}

func (s *Server) getRun(ctx context.Context, in *runInput) (werk.Summary, error) {
	run, err := s.readableRun(ctx, in.ID)
	if err == nil && in.Wait > 0 && !run.Status.Ended() {
		err = s.awaitRest(ctx, run, time.Duration(in.Wait)*time.Second)
		err = cmp.Or(err, s.stillAdmitted(ctx, 0))
	}
	if err != nil {
		return werk.Summary{}, err
	}
	summary, err := s.Runner.Summary(ctx, run.ID)
	if summary.Status == werk.Waiting && len(summary.Pending) == 0 { // decided, and about to go on
		summary.Status = werk.Running
	}
	return summary, err
}

// awaitRest returns when the run has ended or waits, or the time is up.
func (s *Server) awaitRest(ctx context.Context, run werk.Run, patience time.Duration) error {
	thread, err := s.Store.Thread(ctx, run.Thread)
	if err != nil || thread.Run != run.Root {
		return err
	}
	moved, err := s.lastMove(ctx, thread)
	if err != nil {
		return err
	}
	ctx, stop := s.untilClosed(ctx)
	defer stop()
	defer time.AfterFunc(patience, stop).Stop()
	for event, err := range s.Runner.Watch(ctx, thread.ID, moved-1) {
		if err != nil ||
			event.Run == run.ID && (event.Type == werk.EventRunWaiting || event.Type == werk.EventRunEnded) {
			return err
		}
	}
	return nil
}

// lastMove returns the Seq of the last event that is more than a note, such as of a preview or a restore.
func (s *Server) lastMove(ctx context.Context, thread werk.Thread) (int64, error) {
	seq := thread.Seq
	for ; seq > 1; seq-- {
		last, err := s.Store.EventsUpTo(ctx, thread.ID, seq-1, seq)
		if err != nil || len(last) == 0 || last[0].Wakes() {
			return seq, err
		}
	}
	return seq, nil
}

func (s *Server) cancelRun(ctx context.Context, in *ByID) (werk.Summary, error) {
	run, err := s.findRun(ctx, in.ID, scope(ctx))
	if err != nil {
		return werk.Summary{}, err
	}
	// The cancel is stored first, so a run that is slow to end still does.
	patient, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer stop()
	summary, err := s.Runner.Cancel(patient, run.ID, Caller(ctx).User())
	if errors.Is(err, context.DeadlineExceeded) && summary.ID != "" {
		err = nil
	}
	if run.Owner != Caller(ctx).ID {
		summary = werk.Summary{Run: audit(ctx, summary.Run).Run, Pending: []werk.Request{}}
	}
	return summary, err
}

func (s *Server) startRun(ctx context.Context, in *newRunInput) (werk.Summary, error) {
	b := in.Body
	return s.Start(ctx, werk.Task{
		Agent: b.Agent, Message: b.Message, User: Caller(ctx).User(), Key: in.Key,
		Thread: b.Thread, Attachments: b.Attachments, DryRun: b.DryRun, Interrupt: b.Interrupt,
		Language:     cmp.Or(b.Language, callerLanguage(ctx)),
		OutputSchema: *cmp.Or(b.OutputSchema, new(json.RawMessage)),
	})
}
