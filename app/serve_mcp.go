package app

import (
	"net/http"

	"github.com/werk/werk/internal/server"
	"github.com/werk/werk/tools/mcp"
)

func init() {
	siteSetup = append(siteSetup, func(s *site) {
		offers := mcp.NewServer(s.Runner, s.app.Agent)
		route := server.Route{Pattern: "POST /mcp/{agent}", Access: server.Members, Summary: "Use an agent's tools over MCP"}
		s.Mount(route, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := offers.Handle(w, r, r.PathValue("agent"), server.Caller(r.Context()).User()); err != nil {
				s.WriteError(w, r, err)
			}
		}))
		// Clients ask for a stream of their own with GET, and carry on without one only after a 405.
		route.Pattern = "GET /mcp/{agent}"
		s.Mount(route, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", http.MethodPost)
			w.WriteHeader(http.StatusMethodNotAllowed)
		}))
	})
}
