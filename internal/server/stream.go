package server

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/transcript"
)

// heartbeat keeps proxies from closing a quiet stream, and ends one whose client or credential is gone.
const heartbeat = 15 * time.Second

// An eventStream writes server-sent events. A failed write ends its context.
type eventStream struct {
	open    context.Context // ends when the client has gone
	ctx     context.Context // ends at a shutdown too
	stop    func()
	control *http.ResponseController

	mu   sync.Mutex
	w    http.ResponseWriter
	beat *time.Timer
}

// openStream begins the response. The caller must close the stream before it returns.
func (s *Server) openStream(w http.ResponseWriter, r *http.Request) *eventStream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	stream := &eventStream{w: w, control: http.NewResponseController(w)}
	open, leave := context.WithCancel(r.Context())
	ctx, stop := s.untilClosed(open)
	stream.open, stream.ctx, stream.stop = open, ctx, func() { leave(); stop() }
	stream.mu.Lock()
	defer stream.mu.Unlock()
	stream.beat = time.AfterFunc(heartbeat, func() {
		if stream.write([]byte(":\n\n"), true) {
			stream.beat.Reset(heartbeat)
		}
	})
	return stream
}

func (e *eventStream) close() {
	e.stop()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.beat.Stop()
}

// write reports whether the stream is still open.
func (e *eventStream) write(frame []byte, flush bool) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.open.Err() != nil {
		return false
	}
	_, err := e.w.Write(frame)
	if err == nil && flush {
		err = e.control.Flush()
	}
	if err != nil {
		e.stop()
	}
	return err == nil
}

// send writes one message. An id of zero leaves the client's last ID as it is.
func (e *eventStream) send(id int64, data any, flush bool) bool {
	var frame bytes.Buffer
	if id != 0 {
		fmt.Fprintf(&frame, "id: %d\n", id)
	}
	frame.WriteString("data: ")
	return rawjson.NewEncoder(&frame).Encode(data) == nil && e.write(append(frame.Bytes(), '\n'), flush)
}

type followInput struct {
	ByID
	After       int64 `query:"after" minimum:"0" doc:"The seq of the last event that the client has"`
	LastEventID int64 `header:"Last-Event-ID" minimum:"0" doc:"Takes the place of after"`
}

// readyFrame follows the backlog.
const readyFrame = "retry: 1000\nevent: ready\ndata: {\"type\":\"ready\"}\n\n"

func (s *Server) followThread(ctx context.Context, in *followInput) (http.HandlerFunc, error) {
	thread, err := s.OwnThread(ctx, in.ID)
	after := in.After
	if in.LastEventID > 0 {
		after = in.LastEventID
	}
	after = min(after, thread.Seq)
	return func(w http.ResponseWriter, r *http.Request) {
		stream := s.openStream(w, r)
		defer stream.close()
		for event, err := range transcript.Read(stream.open, s.Store, thread, after) {
			if err != nil || !stream.send(event.Seq, transcript.ForClient(event), false) {
				return // the client reconnects
			}
		}
		if stream.write([]byte(readyFrame), true) {
			s.followLive(ctx, stream, thread)
		}
	}, err
}

// followLive sends what happens after the thread's Seq.
func (s *Server) followLive(ctx context.Context, stream *eventStream, thread werk.Thread) {
	after := thread.Seq
	send := func(event werk.Event) bool {
		after = max(after, event.Seq)
		if event.Type == werk.EventRunStarted && s.stillAdmitted(ctx, 0) != nil {
			stream.stop()
		}
		return stream.send(event.Seq, transcript.ForClient(event), true)
	}
	for event, err := range s.Runner.Watch(stream.ctx, thread.ID, after) {
		if err != nil || !send(event) {
			return // the client reconnects
		}
	}
	// At a shutdown, the end of a run that has just finished may not have been sent yet.
	last, _ := s.Store.Events(stream.open, thread.ID, after)
	for _, event := range last {
		send(event)
	}
}
