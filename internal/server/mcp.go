package server

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/werk/werk"
)

// serveMCP offers an agent's tools to the caller.
func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	// net/http lifts the deadline at the body's end.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Minute))
	// One byte past the limit is enough for the MCP server to refuse the message.
	message, err := io.ReadAll(io.LimitReader(r.Body, 2*werk.MaxMessageBytes+1))
	if err == nil {
		err = s.Charge(r.Context(), len(message))
	}
	if err == nil {
		r.Body = io.NopCloser(bytes.NewReader(message))
		err = s.mcp.Handle(w, r, r.PathValue("agent"), Caller(r.Context()).User())
	}
	if err != nil {
		s.writeError(w, r, err)
	}
}

// refuseMCPStream answers a client that asks for a stream of its own. It carries on without one only after a 405.
func refuseMCPStream(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Allow", http.MethodPost)
	w.WriteHeader(http.StatusMethodNotAllowed)
}
