// Package server is the HTTP API, and serves the web app. [Server.Routes] lists every route.
package server

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/desk"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/mcp"
)

// Prefix is where the API's routes begin.
const Prefix = "/api/v1"

// Config sets up a [Server].
type Config struct {
	records.Records
	Folder     *project.Folder
	Dispatcher dispatch.Dispatcher
	Intake     *deliveries.Intake
	Evals      *ops.Evals
	Metrics    http.Handler
	OtherNodes func() []string // those whose files differ
	// HasPeers reports whether other nodes are alive.
	HasPeers func(context.Context) (bool, error)
	WebApp   fs.FS
	Hints    []string            // questions to try
	HintsIn  map[string][]string // the same, by language
	Version  string
	Log      *slog.Logger
}

// Settings is what the server takes from a project's files.
type Settings struct {
	Name, Locale string
	Location     *time.Location
	URL          string   // where people reach the server; empty means as each request says
	Hosts        []string // names that it answers to, besides the URL's, localhost and addresses
	OIDC         project.OIDC
	Pools        map[string]werk.Pool
	FileQuota    int64 // the bytes of one user's files
	DailyInput   int64 // the bytes that one user may send in a day, besides files; read at their first
}

// Settings returns them as the files are now, so that a change takes effect at once.
func (s *Server) Settings() Settings {
	p := s.Folder.Project()
	given := p.Settings.Server
	settings := Settings{
		Name:       filepath.Base(p.Dir),
		Locale:     p.Locale.Language,
		Location:   p.Locale.Zone,
		URL:        given.URL,
		Hosts:      given.Hosts,
		OIDC:       *cmp.Or(given.OIDC, &project.OIDC{}),
		Pools:      map[string]werk.Pool{},
		FileQuota:  int64(cmp.Or(given.FileQuota, 2<<30)),
		DailyInput: int64(cmp.Or(given.DailyInput, 512<<20)),
	}
	for name := range p.Settings.Pools {
		settings.Pools[name], _ = p.Pool(name)
	}
	return settings
}

// A Server is an [http.Handler].
type Server struct {
	Config
	mux             *http.ServeMux
	api             huma.API
	handler         http.Handler
	origins         http.CrossOriginProtection
	mcp             *mcp.Server
	desk            *desk.Desk
	evals           evalJobs
	readiness       readiness
	allowances      sync.Map // by account
	provider        atomic.Pointer[discovered]
	connectAttempts connectAttempts
	// streams ends when the server closes the responses that would never end.
	streams      context.Context
	closeStreams context.CancelFunc
	draining     atomic.Bool
	// accessChanges counts the calls here that may have ended a credential.
	accessChanges atomic.Int64
}

// New returns a server with all its routes.
func New(config Config) *Server {
	s := &Server{Config: config, mux: http.NewServeMux(), desk: desk.New(config.Store)}
	s.mcp = mcp.NewServer(s.Runner, s.Folder.Agent)
	s.evals.ctx, s.evals.stopAll = context.WithCancel(context.Background())
	s.streams, s.closeStreams = context.WithCancel(context.Background())
	s.api = newAPI(s.mux, config.Version)
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(1), gzhttp.EnableZstd(false), gzhttp.ContentTypes([]string{
		"application/json",
		"application/jsonl",
		"text/csv",
		"text/html",
		"text/css",
		"text/javascript",
		"image/svg+xml",
	}))
	s.handler = compress(s.mux)
	for _, route := range s.Routes() {
		route.register(s, route)
	}
	s.mux.HandleFunc("GET /healthz", s.health)
	s.mux.HandleFunc("GET /readyz", s.ready)
	s.mux.HandleFunc("GET /metrics", s.serveMetrics)
	s.mux.HandleFunc("/api/", s.noRoute)
	s.mux.Handle("/", newWebApp(config.WebApp))
	return s
}

// CloseStreams ends the event streams, whose clients will reconnect.
func (s *Server) CloseStreams() { s.closeStreams() }

const contentSecurityPolicy = "default-src 'self'; img-src 'self' data: blob:; " +
	"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	settings := s.Settings()
	query, _ := url.QueryUnescape(r.URL.RawQuery)
	switch target := r.URL.Path + query; {
	case !settings.answersTo(r.Host) && r.URL.Path != "/healthz" && r.URL.Path != "/readyz":
		s.writeError(
			w,
			r,
			problemf(
				http.StatusForbidden,
				"forbidden",
				"this server does not answer to the name %q; set server.url or server.hosts in werk.yaml",
				r.Host,
			),
		)
	case s.origins.Check(r) != nil && r.Header.Get("Origin") != settings.origin(r):
		s.writeError(
			w, r, problemf(http.StatusForbidden, "forbidden", "a page of another site may not change anything here"),
		)
	case !utf8.ValidString(target) || strings.ContainsRune(target, 0):
		s.writeError(w, r, problemf(http.StatusBadRequest, "invalid", "the address is not valid text"))
	default:
		timed := newDeadlineWriter(w)
		defer timed.arm() // for what is still buffered
		s.handler.ServeHTTP(timed, r)
	}
}

// answersTo refuses names that others could point at this machine. An address cannot be.
func (s Settings) answersTo(host string) bool {
	name := hostname(host)
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return true
	}
	public, err := url.Parse(s.URL)
	return err == nil && s.URL != "" && hostname(public.Host) == name ||
		slices.ContainsFunc(s.Hosts, func(allowed string) bool { return hostname(allowed) == name })
}

func hostname(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.Trim(host, "[]."))
}

// origin returns the scheme and host at which people reach the server.
func (s Settings) origin(r *http.Request) string {
	switch {
	case s.URL != "":
		return strings.TrimSuffix(s.URL, "/")
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// client returns the address that a request comes from. Behind a proxy, that is the one which the proxy has added.
func (s Settings) client(r *http.Request) string {
	peer, hops := hostname(r.RemoteAddr), strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	address, err := netip.ParseAddr(peer)
	if err != nil || s.URL == "" || hops == "" ||
		!address.IsLoopback() && !address.IsPrivate() {
		return peer
	}
	return hostname(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:]))
}

// LoginLink returns the page that uses a one-time link's secret. The secret is
// in the fragment, which reaches no log and which no link preview uses up.
func LoginLink(origin, secret string) string {
	return strings.TrimSuffix(origin, "/") + "/login#" + secret
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		_, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL})
		if strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		s.writeError(
			w,
			r,
			problemf(http.StatusNotFound, "not_found", "there is no such route; %s/openapi.json lists them", Prefix),
		)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.writeError(
		w, r, problemf(http.StatusMethodNotAllowed, "invalid", "this route takes %s", strings.Join(allowed, " or ")),
	)
}
