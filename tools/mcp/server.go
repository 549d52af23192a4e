package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
)

const maxRequestBytes = 2 * werk.MaxMessageBytes

// A Server offers agents' tools to MCP clients. Each call is a run with no
// model, so it passes the gate and is logged. A client can approve nothing.
type Server struct {
	runner *werk.Runner
	agents werk.Resolver
	offers *lru.Cache[offerKey, *offer]
	http   http.Handler
}

type offerKey struct{ agent, user string }

// NewServer returns a Server. The resolver must be the runner's.
func NewServer(runner *werk.Runner, agents werk.Resolver) *Server {
	offers, _ := lru.New[offerKey, *offer](256)
	s := &Server{runner: runner, agents: agents, offers: offers}
	// With no sessions, any machine can take any request. The caller's login
	// stands in for the check of the Host header, which a proxy would fail.
	s.http = withForms(sdk.NewStreamableHTTPHandler(
		func(r *http.Request) *sdk.Server { return r.Context().Value(offerKey{}).(*offer).server },
		&sdk.StreamableHTTPOptions{
			Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxRequestBytes,
		},
	))
	return s
}

// Serve offers an agent's tools on a pair of streams, such as stdin and stdout,
// until the client hangs up or ctx ends.
func (s *Server) Serve(ctx context.Context, agent string, user werk.User, in io.ReadCloser, out io.Writer) error {
	o := s.newOffer(agent, user)
	if err := o.update(ctx); err != nil {
		return err
	}
	err := o.server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: leftOpen{out}, MaxLineLength: maxMessageBytes})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// Handle answers one streamable HTTP request of a user whom the caller has
// authenticated. If the agent cannot be resolved, it writes nothing and returns why.
func (s *Server) Handle(w http.ResponseWriter, r *http.Request, agent string, user werk.User) error {
	identity, _ := json.Marshal(user)
	key := offerKey{agent, string(identity)}
	o, known := s.offers.Get(key)
	if !known {
		o = s.newOffer(agent, user)
	}
	if err := o.update(r.Context()); err != nil {
		return err
	}
	s.offers.Add(key, o)
	s.http.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), offerKey{}, o)))
	return nil
}

// An offer is one agent's tools as one user has them.
type offer struct {
	runner *werk.Runner
	agents werk.Resolver
	agent  string
	user   werk.User
	server *sdk.Server

	mu      sync.Mutex
	current *werk.Agent
	names   map[string]bool
}

func (s *Server) newOffer(agent string, user werk.User) *offer {
	o := &offer{runner: s.runner, agents: s.agents, agent: agent, user: user}
	o.server = sdk.NewServer(implementation(), &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	o.server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/list" || method == "tools/call" {
				if err := o.update(ctx); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, request)
		}
	})
	return o
}

// update brings the offered tools in line with the agent as it is now.
func (o *offer) update(ctx context.Context) error {
	agent, err := o.agents(ctx, o.agent, o.user)
	o.mu.Lock()
	defer o.mu.Unlock()
	if err != nil || agent == o.current {
		return err
	}
	if agent.Plan != nil {
		return errors.New(o.agent + " is a workflow; offer an agent that has it as a tool")
	}
	if _, err := agent.Definitions(); err != nil {
		return err
	}
	names := map[string]bool{}
	for i := range agent.Tools {
		if tool := &agent.Tools[i]; !tool.Internal {
			names[tool.Name] = true
			o.add(tool)
		}
	}
	for name := range o.names {
		if !names[name] {
			o.server.RemoveTools(name)
		}
	}
	if len(names) > 0 && !names[waitToolName] {
		o.server.AddTool(waitTool(), o.wait)
	}
	o.current, o.names = agent, names
	return nil
}

// add leaves out a tool whose schema breaks MCP's own rules, at which the SDK panics.
func (o *offer) add(tool *werk.Tool) {
	defer func() { _ = recover() }()
	// A tool that hands work to a child run is a read to the gate, but there may be writes below it.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: tool.Effect == werk.Read && tool.Timeout >= 0}
	o.server.AddTool(&sdk.Tool{
		Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema, Annotations: hints,
	}, o.call)
}
