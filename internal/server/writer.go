package server

import (
	"net/http"
	"slices"
	"time"
)

const (
	// writeTimeout drops a client that takes longer to read writeChunk bytes.
	writeTimeout = 30 * time.Second
	writeChunk   = 64 << 10
	// longResponsesPerUser bounds the streams, downloads and exports that one user has open on one machine.
	longResponsesPerUser = 2000
)

// A deadlineWriter drops a client that has stopped reading, and lets a slow one read to the end.
type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func newDeadlineWriter(w http.ResponseWriter) deadlineWriter {
	return deadlineWriter{w, http.NewResponseController(w)}
}

func (w deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// arm ignores its error, since a writer without deadlines goes without.
func (w deadlineWriter) arm()    { _ = w.control.SetWriteDeadline(time.Now().Add(writeTimeout)) }
func (w deadlineWriter) disarm() { _ = w.control.SetWriteDeadline(time.Time{}) }

func (w deadlineWriter) Write(data []byte) (written int, _ error) {
	defer w.disarm()
	for chunk := range slices.Chunk(data, writeChunk) {
		w.arm()
		n, err := w.ResponseWriter.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w deadlineWriter) FlushError() error {
	w.arm()
	defer w.disarm()
	return w.control.Flush()
}

func (w deadlineWriter) Flush() { _ = w.FlushError() } // the next write fails too

// An admittedWriter fails once its caller's credential no longer counts.
type admittedWriter struct {
	http.ResponseWriter
	check func() error
}

func (w admittedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w admittedWriter) Write(data []byte) (int, error) {
	if err := w.check(); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

func (w admittedWriter) FlushError() error {
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w admittedWriter) Flush() { _ = w.FlushError() } // the next write fails too

// respondAtLength runs a handler whose response may stay open for long.
func (s *Server) respondAtLength(w http.ResponseWriter, r *http.Request, respond http.HandlerFunc) {
	ctx := r.Context()
	if Caller(ctx).ID == "" {
		respond(w, r)
		return
	}
	open := &s.allowance(ctx).responses
	defer open.Add(-1)
	if open.Add(1) > longResponsesPerUser {
		const message = "you have %d streams and downloads open; close some first"
		s.writeError(w, r, problemf(http.StatusTooManyRequests, "rate_limited", message, longResponsesPerUser))
		return
	}
	respond(admittedWriter{w, func() error { return s.stillAdmitted(ctx, admissionLasts) }}, r)
}
