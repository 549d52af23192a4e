package server

import (
	"context"
	"net/http"
	"time"
)

func (s *Server) healthRoutes() {
	s.mux.HandleFunc("GET /healthz", s.health)
	s.mux.HandleFunc("GET /readyz", s.ready)
}

// Drain makes /healthz and /readyz fail, so that a load balancer turns to other machines.
func (s *Server) Drain() { s.draining.Store(true) }

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		s.WriteError(w, r, problemf(http.StatusServiceUnavailable, "unavailable", "the server is shutting down"))
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

// ready also asks the database, which a restart of this process would not mend.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if s.Store.DB().QueryRowContext(ctx, "SELECT 1").Scan(new(int)) != nil {
		s.WriteError(w, r, problemf(http.StatusServiceUnavailable, "unavailable", "the database does not answer"))
		return
	}
	s.health(w, r)
}

// Metrics serves /metrics to admins, such as a scraper with an admin's token.
func (s *Server) Metrics(handler http.Handler) {
	s.mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.admit(w, r, Admins); err != nil {
			s.WriteError(w, r, err)
			return
		}
		handler.ServeHTTP(w, r)
	})
}
