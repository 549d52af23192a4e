package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
	"github.com/werk/werk/journal"
)

type threadsInput struct {
	Page
	Search string `query:"search" maxLength:"500" doc:"Words that the thread's chat shows"`
	Agent  string `query:"agent"`
}

type listedThread struct {
	journal.Found
	Status werk.Status `json:"status,omitempty" doc:"Of its unfinished run"`
}

type logInput struct {
	ByID
	After int64 `query:"after" minimum:"0" doc:"The seq of the last event that the client has"`
}

// OwnThread returns one of the caller's threads. Another's is not found, also for an admin.
func (s *Server) OwnThread(ctx context.Context, id string) (werk.Thread, error) {
	thread, err := s.Store.Thread(ctx, id)
	if err == nil && thread.Owner != Caller(ctx).ID {
		return werk.Thread{}, NotFound("thread", id)
	}
	return thread, err
}

func (s *Server) listThreads(ctx context.Context, in *threadsInput) ([]listedThread, error) {
	threads, err := s.Store.Search(
		ctx,
		journal.ThreadFilter{
			Owner:  Caller(ctx).ID,
			Agent:  in.Agent,
			Search: in.Search,
			Before: in.Before,
			Limit:  in.Limit,
		},
	)
	if err == nil {
		err = checkPlace(len(threads), in.Before, func() (werk.Thread, error) { return s.OwnThread(ctx, in.Before) })
	}
	listed := make([]listedThread, len(threads))
	for i, thread := range threads {
		listed[i].Found = thread
		if thread.Run == "" {
			continue
		}
		runs, err := s.Store.Runs(ctx, werk.RunFilter{ID: thread.Run})
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 && !runs[0].Status.Ended() {
			listed[i].Status = runs[0].Status
		}
	}
	return listed, err
}

// eraseThread keeps a member from taking a write out of the audit log.
func (s *Server) eraseThread(ctx context.Context, in *ByID) (_ None, err error) {
	filter, steady := journal.PurgeFilter{Thread: in.ID}, context.WithoutCancel(ctx)
	if caller := Caller(ctx); caller.IsAdmin() {
		_, err = s.Purge(steady, filter, caller.User())
	} else if err = s.mayErase(ctx, in.ID); err == nil {
		_, err = s.Store.Purge(steady, filter)
		err = errors.Join(err, s.Tidy(steady))
	}
	return None{}, err
}

// mayErase cancels an unfinished run and looks again, so that no write starts after the check.
func (s *Server) mayErase(ctx context.Context, id string) error {
	thread, err := s.OwnThread(ctx, id)
	if err != nil {
		return err
	}
	for event, err := range transcript.Read(ctx, s.Store, thread, 0) {
		if err != nil {
			return err
		}
		if transcript.StartsWrite(event) {
			const message = "a write has run in this thread, so it stays in the audit log; an admin can erase it"
			return problemf(http.StatusForbidden, "has_writes", message)
		}
	}
	if thread.Run == "" {
		return nil
	}
	if _, err := s.Runner.Cancel(ctx, thread.Run, Caller(ctx).User()); err != nil {
		return err
	}
	return s.mayErase(ctx, id)
}

func (s *Server) threadLog(ctx context.Context, in *logInput) (jsonWriter, error) {
	thread, err := s.OwnThread(ctx, in.ID)
	shown := func(yield func(werk.Event, error) bool) {
		for event, err := range transcript.Read(ctx, s.Store, thread, in.After) {
			if !yield(transcript.ForClient(event), err) {
				return
			}
		}
	}
	return func(w io.Writer) error { return transcript.WriteList(ctx, w, s.Store, shown) }, err
}

type eventInput struct {
	ByID
	Seq int64 `path:"seq" minimum:"1"`
}

func (s *Server) getEvent(ctx context.Context, in *eventInput) (werk.Event, error) {
	if _, err := s.OwnThread(ctx, in.ID); err != nil {
		return werk.Event{}, err
	}
	events, err := s.Store.EventsUpTo(ctx, in.ID, in.Seq-1, in.Seq)
	if err != nil || len(events) == 0 {
		return werk.Event{}, cmp.Or(err, NotFound("event", strconv.FormatInt(in.Seq, 10)))
	}
	return transcript.Whole(ctx, s.Store, transcript.ForClient(events[0]))
}

func (s *Server) getThread(ctx context.Context, in *ByID) (werk.Thread, error) {
	return s.OwnThread(ctx, in.ID)
}
