package systems

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/scaffold"
	"github.com/werk/werk/internal/secrets"
	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/openapi"
)

const (
	// MaxDocumentBytes bounds an API's description.
	MaxDocumentBytes = 16 << 20
	maxRedirects     = 5
)

func (p *plan) fillAPI(ctx context.Context) error {
	var source, base *url.URL
	var err error
	if strings.TrimSpace(p.BaseURL) != "" {
		base, err = p.parseBase(p.BaseURL)
		if err != nil {
			return err
		}
	}
	if p.Document == "" {
		source, err = p.fetchDocument(ctx, base)
		if err != nil {
			return err
		}
	}
	file, env, err := p.keepDocument()
	if err != nil {
		return err
	}
	document, err := openapi.ReadDocument(env, file)
	if err != nil {
		return notADescription()
	}
	if base == nil {
		base, err = p.describedBase(document, source)
		if err != nil {
			return err
		}
	}
	tools, err := scaffold.APITools(ctx, env, file, document)
	if err != nil {
		return err
	}
	auth, err := p.authLine(document.Login)
	head := fmt.Sprintf("type: openapi\nspec: %s\nbase_url: %s\n", file, scaffold.Quoted(base.String()))
	added := p.addIntegration(p.Name, head+auth, tools)
	added.personalHead = head + "auth: {personal: bearer}\n"
	if p.Username != "" || document.Login.Kind == "basic" {
		added.personalHead = head + "auth: {personal: basic}\n"
	} else if p.Personal && p.Header+document.Login.Name != "" {
		return unfitForPersonal()
	}
	for i, operation := range document.Operations {
		if added.check == "" && operation.Bare && tools[i].Chosen && scaffold.IsInert(operation.Path) {
			added.check = operation.Path
		}
	}
	return cmp.Or(err, p.checkEncrypted(base))
}

func (p *plan) parseBase(text string) (*url.URL, error) {
	base, err := parseAddress(text, "https", "http")
	if err != nil {
		return nil, err
	}
	if base.RawQuery != "" { // It may be a key, which belongs in no file.
		return nil, badAddress()
	}
	p.takeLogin(base)
	return base, nil
}

// describedBase returns the description's own server if that is where the description came from.
// Any other gets no request, and no secret, until the admin has named it.
func (p *plan) describedBase(document *openapi.Document, source *url.URL) (*url.URL, error) {
	server, err := url.Parse(document.Server)
	if err != nil || !scaffold.IsInert(document.Server) {
		server = &url.URL{}
	} else if source != nil {
		server = source.ResolveReference(&url.URL{Path: "/"}).ResolveReference(server)
	}
	if source != nil && sameOrigin(server, source) {
		return p.parseBase(server.String())
	}
	if _, err := parseAddress(server.String(), "https", "http"); err != nil || server.User != nil {
		return nil, change.Refuse("system_needs_base_url",
			"the description does not say where the API is; give base_url")
	}
	message := fmt.Sprintf("the description says that the API is at %s; confirm that as base_url", server)
	return nil, change.Refuse("system_confirm_base_url", message, "address", server.String())
}

func (p *plan) authLine(described openapi.Scheme) (string, error) {
	switch {
	case p.token() == "":
		return "", nil
	case !scaffold.IsInert(p.Username):
		return "", needsUser()
	case p.Username != "":
		password := scaffold.Quoted(p.newVariable(p.Name, "PASSWORD", p.Secret))
		return scaffold.AuthLine(openapi.Scheme{Kind: "basic"}, scaffold.Quoted(p.Username), password), nil
	case p.Header != "":
		described = openapi.Scheme{Kind: "header", Name: p.Header}
	case described.Kind == "basic":
		return "", needsUser()
	case !headerName.MatchString(described.Name):
		described = openapi.Scheme{Kind: "bearer"}
	}
	token := p.token()
	if described.Kind == "header" {
		token = strings.TrimSpace(p.Secret) // The word Bearer may be meant there.
	}
	p.secrets = append(p.secrets, p.token())
	return scaffold.AuthLine(described, "", scaffold.Quoted(p.newVariable(p.Name, "TOKEN", token))), nil
}

func notADescription() error {
	return change.Refuse("system_not_openapi", "this is no description in Swagger 2.0 or OpenAPI 3, as JSON or YAML")
}

func tooLarge() error {
	size := fmt.Sprint(MaxDocumentBytes >> 20)
	return change.Refuse("system_document_too_large", "the description is larger than "+size+" MB", "size", size)
}

// keepDocument adds the description's file to the plan. It returns an Env in which no other file can be read.
func (p *plan) keepDocument() (file string, env integrations.Env, _ error) {
	if len(p.Document) > MaxDocumentBytes {
		return "", env, tooLarge()
	}
	text := strings.TrimPrefix(p.Document, "\ufeff")
	for _, secret := range secrets.Spellings(project.SecretsIn(p.token(), true)) {
		text = strings.ReplaceAll(text, secret, "SECRET") // Some servers put the reader's key into their examples.
	}
	outside, err := openapi.OutsideReference([]byte(text))
	if err != nil {
		return "", env, notADescription()
	}
	if outside != "" {
		outside = scaffold.Summarize(outside)
		message := "the description refers to another file, " + outside + "; bundle it into one"
		return "", env, change.Refuse("system_outside_reference", message, "reference", outside)
	}
	file = "specs/" + p.Name + ".yaml"
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		file = "specs/" + p.Name + ".json"
	}
	p.files[file] = text
	read := func(string) ([]byte, error) { return []byte(text), nil }
	return file, integrations.Env{Name: p.Name, Dir: p.project.Dir, ReadFile: read}, nil
}

// fetchDocument downloads the description. It sends the secret only after a request
// without it was refused, and only to the API's own host.
func (p *plan) fetchDocument(ctx context.Context, base *url.URL) (*url.URL, error) {
	source, err := parseAddress(p.URL, "https", "http")
	if err != nil {
		return nil, err
	}
	p.takeLogin(source)
	data, status, err := download(ctx, source, func(*http.Request) {})
	isRefused := status == http.StatusUnauthorized || status == http.StatusForbidden
	if isRefused && p.Secret != "" && (base == nil || sameOrigin(base, source)) {
		if err := p.checkEncrypted(source); err != nil {
			return nil, err
		}
		data, _, err = download(ctx, source, p.sign)
	}
	if err != nil {
		return nil, err
	}
	p.Document, err = textfile.Decode(data)
	if err != nil {
		return nil, notADescription()
	}
	return source, nil
}

func (p *plan) sign(request *http.Request) {
	switch {
	case p.Username != "":
		request.SetBasicAuth(p.Username, p.Secret)
	case p.Header != "":
		request.Header.Set(p.Header, p.token())
	default:
		request.Header.Set("Authorization", "Bearer "+p.token())
	}
}

func download(ctx context.Context, source *url.URL, sign func(*http.Request)) (_ []byte, status int, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return nil, 0, badAddress()
	}
	request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	sign(request)
	response, err := directClient().Do(request)
	if err != nil {
		return nil, 0, httpclient.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		err := errors.New("the server answers with " + response.Status)
		return nil, response.StatusCode, reason.ForStatus(err, response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxDocumentBytes+1))
	if len(data) > MaxDocumentBytes {
		err = tooLarge()
	}
	return data, response.StatusCode, err
}

// directClient reaches no reserved address, and follows no redirect to another origin.
func directClient() *http.Client {
	dialer := &net.Dialer{Timeout: integrations.ConnectTimeout, Control: checkDialled}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext}
	transport.DisableKeepAlives = true
	return &http.Client{Transport: transport, CheckRedirect: stayAtOrigin}
}

func checkDialled(_, address string, _ syscall.RawConn) error {
	dialled, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return checkIP(dialled.Addr())
}

func stayAtOrigin(next *http.Request, via []*http.Request) error {
	if sameOrigin(next.URL, via[0].URL) && len(via) <= maxRedirects {
		return nil
	}
	target := scaffold.Summarize(next.URL.Scheme + "://" + next.URL.Host + next.URL.Path)
	return change.Refuse("system_redirected", "the server redirects to "+target+"; if that is right, give that address",
		"address", target)
}
