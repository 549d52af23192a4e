package server

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// Drain makes /healthz and /readyz fail, so that a load balancer turns to other
// machines. It stops the evals, and returns when they have saved what they have scored.
func (s *Server) Drain() {
	s.draining.Store(true)
	s.evals.mu.Lock()
	s.evals.stopAll()
	s.evals.mu.Unlock()
	s.evals.running.Wait()
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		s.writeError(w, r, problemf(http.StatusServiceUnavailable, "unavailable", "the server is shutting down"))
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

// writeCheckPause is how long the outcome of a trial write counts. Anyone may call /readyz.
const writeCheckPause = 5 * time.Second

// readiness is the outcome of the last trial write.
type readiness struct {
	mu      sync.Mutex
	checked time.Time
	err     error
}

// ready also tries the database, which a restart of this process would not mend.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 2*time.Second)
	defer cancel()
	switch {
	case s.Store.DB().QueryRowContext(ctx, "SELECT 1").Scan(new(int)) != nil:
		s.writeError(w, r, problemf(http.StatusServiceUnavailable, "unavailable", "the database does not answer"))
	case s.checkWritable(ctx) != nil:
		const message = "the database stores nothing; its disk may be full"
		s.writeError(w, r, problemf(http.StatusServiceUnavailable, "unavailable", message))
	default:
		s.health(w, r)
	}
}

func (s *Server) checkWritable(ctx context.Context) error {
	last := &s.readiness
	last.mu.Lock()
	defer last.mu.Unlock()
	if time.Since(last.checked) < writeCheckPause {
		return last.err
	}
	last.err, last.checked = s.CheckWritable(ctx), time.Now()
	if ctx.Err() != nil { // a database that is only busy still stores
		last.err = nil
	}
	return last.err
}

// serveMetrics is for admins, such as a scraper with an admin's token.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if _, err := s.admit(w, r, Admins); err != nil {
		s.writeError(w, r, err)
		return
	}
	s.Metrics.ServeHTTP(w, r)
}
