package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/agui"
	"github.com/werk/werk/internal/transcript"
)

type aguiInput struct {
	Agent string `path:"agent"`
	Body  agui.Input
}

func (s *Server) runAGUI(ctx context.Context, in *aguiInput, stream *eventStream) error {
	begin := s.startAGUI
	if len(in.Body.Resume) > 0 {
		begin = s.resumeAGUI
	}
	transcript, thread, seq, err := begin(ctx, in)
	if err != nil {
		return err
	}
	mayDecide := func(request werk.Request) bool { return s.Runner.MayDecide(request, Caller(ctx).User()) == nil }
	tell := func(events []agui.Event, rests bool) (open bool) {
		last := false
		if rests {
			var conclusion agui.Event
			conclusion, last = transcript.Conclude(mayDecide)
			events = append(events, conclusion)
		}
		return !slices.ContainsFunc(events, func(event agui.Event) bool { return !stream.send(0, event, true) }) &&
			!last
	}
	// A decision that has just been stored is not in the transcript yet, and is still to be watched.
	now, err := s.Store.Thread(ctx, thread)
	if err != nil {
		return err
	}
	if rest := transcript.Rest; transcript.Begun() || rest != nil {
		if !tell([]agui.Event{transcript.Snapshot()}, rest != nil && (rest.End != nil || now.Seq == seq)) {
			return nil
		}
	}
	for event, err := range s.Runner.Watch(stream.ctx, thread, seq) {
		if err == nil && transcript.WantsWhole(event) {
			event.Outcome, err = werk.WholeOutcome(ctx, s.Store, event.Outcome)
		}
		if err != nil {
			return err
		}
		events := transcript.Add(event)
		if !tell(events, transcript.Rest != nil && transcript.Rest.Seq == event.Seq) {
			return nil
		}
	}
	return nil
}

// catchUp returns a run's transcript so far, and the last event in it. It shows each event to visit.
func (s *Server) catchUp(
	ctx context.Context, in *aguiInput, thread, run string, visit func(*agui.Transcript),
) (*agui.Transcript, int64, error) {
	shown := agui.NewTranscript(&in.Body, run)
	var last int64
	for event, err := range transcript.ReadAll(ctx, s.Store, thread) {
		if err == nil && shown.WantsWhole(event) {
			event, err = transcript.Whole(ctx, s.Store, event)
		}
		if err != nil {
			return nil, 0, err
		}
		shown.Add(event)
		visit(shown)
		last = event.Seq
	}
	return shown, last, nil
}

// threadName is the name of the thread for which a front end has an ID of its own.
func threadName(ctx context.Context, agent, id string) string {
	return fmt.Sprintf("agui:%x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q", Caller(ctx).ID, agent, id)))
}

// aguiThread returns the zero Thread for an ID that is new.
func (s *Server) aguiThread(ctx context.Context, in *aguiInput) (werk.Thread, error) {
	thread, err := s.OwnThread(ctx, in.Body.ThreadID)
	if !errors.Is(err, werk.ErrNotFound) {
		return thread, err
	}
	agents := []string{in.Agent}
	if file, err := s.Folder.Project().AgentFile(in.Agent); err == nil && file.Name == in.Agent {
		agents = file.Names() // The thread may have begun under a former name.
	}
	for _, agent := range agents {
		id, err := s.NamedThread(ctx, threadName(ctx, agent, in.Body.ThreadID))
		if err != nil {
			return werk.Thread{}, err
		}
		if id != "" {
			return s.OwnThread(ctx, id)
		}
	}
	return werk.Thread{}, nil
}

// startAGUI begins a run for a new message. One that was sent before rejoins its run.
func (s *Server) startAGUI(
	ctx context.Context, in *aguiInput,
) (_ *agui.Transcript, threadID string, seq int64, _ error) {
	task, err := in.Body.Task()
	if err != nil {
		return nil, "", 0, err
	}
	thread, err := s.aguiThread(ctx, in)
	if err == nil && thread.Run != "" {
		// These front ends stop an answer by hanging up, which leaves the run alone until now.
		var unfinished werk.Run
		unfinished, err = s.ownRun(ctx, thread.Run)
		task.Interrupt = unfinished.Status == werk.Running
	}
	if err != nil {
		return nil, "", 0, err
	}
	name := threadName(ctx, in.Agent, in.Body.ThreadID)
	task.Agent, task.User, task.Thread, task.Key = in.Agent, Caller(ctx).User(), thread.ID, name+task.Key
	task.Language = callerLanguage(ctx)
	run, err := s.Start(ctx, task)
	if err == nil && thread.ID == "" {
		var named bool
		named, err = s.NameThread(context.WithoutCancel(ctx), name, run.Thread)
		if err == nil && !named { // another message has begun the thread at the same moment
			_, err = s.Runner.Cancel(ctx, run.ID, task.User)
			err = errors.Join(werk.ErrBusy, err)
		}
	}
	if err != nil {
		return nil, "", 0, err
	}
	if run.Steps == 0 && run.Status == werk.Running && thread.Run != run.ID { // it is new, so all of it is streamed
		return agui.NewTranscript(&in.Body, run.ID), run.Thread, thread.Seq, nil
	}
	transcript, seq, err := s.catchUp(ctx, in, run.Thread, run.ID, func(*agui.Transcript) {})
	return transcript, run.Thread, seq, err
}

// resumeAGUI decides the interrupts that ended an earlier response. Sending the same answers again is safe.
func (s *Server) resumeAGUI(
	ctx context.Context, in *aguiInput,
) (_ *agui.Transcript, threadID string, seq int64, _ error) {
	thread, err := s.aguiThread(ctx, in)
	if err != nil {
		return nil, "", 0, err
	}
	requests, decisions := map[string]werk.Request{}, map[string]werk.Decision{}
	var request werk.Request
	for _, entry := range in.Body.Resume {
		request, err = s.Runner.Request(ctx, entry.InterruptID)
		if err == nil && request.Thread != thread.ID {
			err = NotFound("request", entry.InterruptID)
		}
		if err == nil {
			requests[request.ID] = request
			decisions[request.ID], err = entry.Decision(request)
		}
		if err != nil {
			return nil, "", 0, err
		}
	}
	var batch []werk.Request // what was open when the run first waited for these
	transcript, seq, err := s.catchUp(ctx, in, thread.ID, request.Root, func(t *agui.Transcript) {
		if batch == nil && t.Rest != nil &&
			slices.ContainsFunc(t.Open(), func(open werk.Request) bool { return open.ID == request.ID }) {
			batch = t.Open()
		}
	})
	if err != nil {
		return nil, "", 0, err
	}
	user := Caller(ctx).User()
	for _, open := range transcript.Open() {
		_, answered := requests[open.ID]
		if !answered && s.Runner.MayDecide(open, user) == nil &&
			slices.ContainsFunc(batch, func(r werk.Request) bool { return r.ID == open.ID }) {
			return nil, "", 0, fmt.Errorf(
				"%w resume: it must answer every open interrupt, and lacks %s", werk.ErrInvalid, open.ID,
			)
		}
	}
	defer s.wake(ctx, request.Root, request.Owner)
	for _, entry := range in.Body.Resume {
		decision := decisions[entry.InterruptID]
		decision.By = user
		decided, err := s.record(ctx, entry.InterruptID, decision)
		repeated := decided.Decision != nil && decided.Decision.Verdict == decision.Verdict
		if err != nil && (!errors.Is(err, werk.ErrDecided) || !repeated && entry.Status != "cancelled") {
			return nil, "", 0, err
		}
	}
	return transcript, thread.ID, seq, nil
}

func (s *Server) serveAGUI(ctx context.Context, in *aguiInput) (http.HandlerFunc, error) {
	_, err := s.Folder.Agent(ctx, in.Agent, Caller(ctx).User())
	return func(w http.ResponseWriter, r *http.Request) {
		stream := s.openStream(w, r)
		defer stream.close()
		stream.send(0, in.Body.Started(), true)
		if err := s.runAGUI(ctx, in, stream); err != nil {
			problem := s.problem(r, err)
			stream.send(0, agui.Failed(problem.Code, problem.Message), true)
		}
	}, err
}
