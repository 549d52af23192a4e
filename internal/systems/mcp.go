package systems

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/scaffold"
	"github.com/werk/werk/tools/mcp"
)

// serverAddress returns an MCP server's URL, and what stands for it in the file: a variable, if it may hold a key.
func (p *plan) serverAddress() (address *url.URL, written string, _ error) {
	address, err := parseAddress(p.URL, "https", "http")
	if err != nil {
		return nil, "", err
	}
	if address.User != nil {
		return nil, "", badAddress()
	}
	p.takeLogin(address)
	written = address.String()
	if address.RawQuery != "" || len(project.SecretsIn(written, false)) > 0 {
		written = p.newVariable(p.Name, "URL", written)
		p.secrets = append(p.secrets, address.RawQuery)
	}
	return address, written, nil
}

func (p *plan) fillServer() error {
	address, written, err := p.serverAddress()
	if err != nil {
		return err
	}
	if p.Personal && p.Header != "" {
		return unfitForPersonal()
	}
	server := &part{Switch: project.Switch{Family: mcpFamily, Option: p.Name}}
	server.entry = map[string]any{"url": written}
	server.personalEntry = map[string]any{"url": written, "personal": true}
	if p.token() != "" {
		value := p.newVariable(p.Name, "TOKEN", p.token())
		if p.Header == "" {
			value = "Bearer " + value
		}
		server.entry["headers"] = map[string]any{cmp.Or(p.Header, "Authorization"): value}
		server.personalEntry["personal"] = "bearer"
		p.secrets = append(p.secrets, p.token())
	}
	p.parts = []*part{server}
	return p.checkEncrypted(address)
}

func serverTools(ctx context.Context, p *project.Project, name string) ([]scaffold.Tool, error) {
	config := p.Settings.MCP[name].Config
	config.TokenFile = p.StateDir("mcp", name+".json")
	tools, err := scaffold.ServerTools(ctx, name, config)
	if err != nil && causeOf(err).Code == otherFailure {
		err = withStatus(ctx, config, err)
	}
	return withoutSecrets(p, tools), err
}

// withStatus asks a server that has failed once more, since the MCP client's errors have no HTTP status.
func withStatus(ctx context.Context, config mcp.Config, failure error) error {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, config.URL, strings.NewReader(ping))
	if err != nil {
		return failure
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range config.Headers {
		request.Header.Set(name, value)
	}
	response, err := directClient().Do(request)
	if err != nil {
		return httpclient.WithoutURL(err)
	}
	defer response.Body.Close()
	return reason.ForStatus(failure, response.StatusCode)
}
