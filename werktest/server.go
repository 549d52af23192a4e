package werktest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk"
)

// ServerConfig scripts a [Server].
type ServerConfig struct {
	// Replies are played in order, one for each accepted request. A request
	// past the last one fails the test.
	Replies []ServerReply
	// Reply computes the reply instead. It may be called concurrently.
	Reply func(*ServerRequest) ServerReply
	// Think opens every reply with a signed thinking block, which puts the
	// rest of the conversation under the prefix check.
	Think bool
	// Window is the context window in tokens. Zero means a million.
	Window int
	// APIKey, if set, is the only key that the server accepts.
	APIKey string
	// Workspace, if set, must be named in the header anthropic-workspace-id, as for a key that is bound to none.
	Workspace string
	// Refuses lists optional features that the server does not know.
	Refuses []werk.Feature
	// AllowRefusals keeps a refused request from failing the test.
	AllowRefusals bool
}

// Server is a Messages API on loopback that refuses what Claude's API is
// documented to refuse, and counts tokens the way its prompt cache bills them.
// A token is four bytes of JSON.
type Server struct {
	// URL is the base URL for a client, as in ANTHROPIC_BASE_URL.
	URL string

	t       TB
	config  ServerConfig
	closing chan struct{}

	mu       sync.Mutex
	parser   requestParser
	cache    promptCache
	skipped  time.Duration
	played   int
	declined map[digest]bool // the turns that a reply has refused
	requests []*ServerRequest
}

// ServerRequest is a request as the [Server] understood it.
type ServerRequest struct {
	Header http.Header
	Body   []byte
	// Refusal says why the request was refused. It is empty if it was accepted.
	Refusal string

	Model  string
	System string
	// Tools names the tools that the model can see: those that are not
	// deferred, and those that a result has referenced.
	Tools []string
	// Step counts the assistant's turns so far, so it is 0 in a thread's first request.
	Step int
	// Text and Results are the content of the last user turn.
	Text    string
	Results []ServerResult
	// Markers counts the cache markers.
	Markers int
	Usage   ServerUsage
}

// ServerResult is a tool result in a request.
type ServerResult struct {
	Tool    string
	Text    string
	IsError bool
	Images  int
}

// ServerUsage counts tokens. The input is the sum of all fields but Output.
type ServerUsage struct {
	Input        int // neither read from the cache nor written to it
	CacheRead    int
	CacheWrite   int // kept for five minutes
	CacheWrite1h int
	Output       int
}

// TotalInput is what the input would count without a cache.
func (u ServerUsage) TotalInput() int {
	return u.Input + u.CacheRead + u.CacheWrite + u.CacheWrite1h
}

// TB is the part of [testing.TB] that a [Server] uses.
type TB interface {
	Errorf(format string, args ...any)
	Cleanup(func())
}

// NewServer starts a server that stops with the test.
func NewServer(t TB, config ServerConfig) *Server {
	s := &Server{t: t, config: config, closing: make(chan struct{}), cache: promptCache{}, declined: map[digest]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.serveMessages)
	listener := httptest.NewServer(mux)
	s.URL = listener.URL
	t.Cleanup(func() {
		close(s.closing)
		listener.Close()
	})
	return s
}

// Requests returns every request so far, refused ones too.
func (s *Server) Requests() []*ServerRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Refusals returns the reason for each refused request.
func (s *Server) Refusals() []string {
	var reasons []string
	for _, r := range s.Requests() {
		if r.Refusal != "" {
			reasons = append(reasons, r.Refusal)
		}
	}
	return reasons
}

// Usage sums the tokens of all requests.
func (s *Server) Usage() ServerUsage {
	s.mu.Lock()
	defer s.mu.Unlock()
	var sum ServerUsage
	for _, r := range s.requests {
		sum.Input += r.Usage.Input
		sum.CacheRead += r.Usage.CacheRead
		sum.CacheWrite += r.Usage.CacheWrite
		sum.CacheWrite1h += r.Usage.CacheWrite1h
		sum.Output += r.Usage.Output
	}
	return sum
}

// Skip moves the server's clock forward, so that cache entries age. The clock
// does not move otherwise.
func (s *Server) Skip(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped += d
}

func (s *Server) serveMessages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client went away
	}
	seen := &ServerRequest{Header: r.Header, Body: body}
	if !s.authorized(r.Header) {
		s.refuse(seen, "invalid API key")
		writeAPIError(w, http.StatusUnauthorized, "authentication_error", seen.Refusal)
		return
	}
	request, err := s.accept(seen)
	if err != nil {
		s.refuse(seen, err.Error())
		writeAPIError(w, http.StatusBadRequest, "invalid_request_error", seen.Refusal)
		return
	}

	reply := s.replyTo(request, seen)
	if s.config.Think && reply.Thinking == "" {
		reply.Thinking = fmt.Sprintf("Step %d needs some thought.", seen.Step)
	}
	answer := newAnswer(request, reply)

	s.mu.Lock()
	if reply.Status == 0 && reply.Fault != Overloaded {
		seen.Usage = s.cache.bill(request, s.skipped)
		seen.Usage.Output = answer.tokens()
	}
	s.requests = append(s.requests, seen)
	s.mu.Unlock()

	answer.write(w, seen.Usage)
	if reply.Fault == Stall {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	}
}

func (s *Server) authorized(h http.Header) bool {
	key := cmp.Or(h.Get("X-Api-Key"), strings.TrimPrefix(h.Get("Authorization"), "Bearer "))
	return s.config.APIKey == "" || key == s.config.APIKey
}

func (s *Server) checkWorkspace(h http.Header) error {
	given := h.Values("Anthropic-Workspace-Id")
	if slices.Contains(given, "") || (s.config.Workspace != "" && !slices.Contains(given, s.config.Workspace)) {
		return errors.New("anthropic-workspace-id: the header must name the workspace for this key to use")
	}
	return nil
}

// accept parses and checks a request, and describes it in seen.
func (s *Server) accept(seen *ServerRequest) (*wireRequest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request, err := s.parser.parse(seen.Body)
	if err != nil {
		return nil, err
	}
	request.version = seen.Header.Get("Anthropic-Version")
	if request.version == "" {
		return nil, errors.New("anthropic-version: header is required")
	}
	request.betas = strings.Split(seen.Header.Get("Anthropic-Beta"), ",")
	if err := cmp.Or(s.checkWorkspace(seen.Header), checkRequest(request)); err != nil {
		return nil, err
	}
	if err := checkRefused(request, s.config.Refuses); err != nil {
		return nil, err
	}
	request.describe(seen)
	if tokens, window := request.tokens(), cmp.Or(s.config.Window, 1_000_000); tokens > window {
		return nil, fmt.Errorf("prompt is too long: %d tokens > %d maximum", tokens, window)
	}
	return request, nil
}

func (s *Server) refuse(seen *ServerRequest, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen.Refusal = reason
	s.requests = append(s.requests, seen)
	if !s.config.AllowRefusals {
		s.t.Errorf("werktest: request %d was refused: %s", len(s.requests), reason)
	}
}

// replyTo returns the script's reply. As on the real API, a turn that was declined
// once is declined in every request to that model that still holds it.
func (s *Server) replyTo(request *wireRequest, seen *ServerRequest) ServerReply {
	turns := request.turnDigests()
	s.mu.Lock()
	again := slices.ContainsFunc(turns, func(turn digest) bool { return s.declined[turn] })
	s.mu.Unlock()
	if again {
		return ServerReply{StopReason: "refusal"}
	}
	reply := s.nextReply(seen)
	if reply.StopReason == "refusal" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.declined[turns[len(turns)-1]] = true
	}
	return reply
}

func (s *Server) nextReply(seen *ServerRequest) ServerReply {
	if s.config.Reply != nil {
		return s.config.Reply(seen)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.played++
	if s.played > len(s.config.Replies) {
		s.t.Errorf("werktest: request %d came after the script's %d replies", s.played, len(s.config.Replies))
		return ServerReply{Status: http.StatusNotFound, Text: "the script has no more replies"}
	}
	return s.config.Replies[s.played-1]
}

func writeAPIError(w http.ResponseWriter, status int, kind, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(apiError(kind, message))
}

func apiError(kind, message string) jsonObject {
	return jsonObject{"type": "error", "error": jsonObject{"type": kind, "message": message}}
}
