package web

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/werk/werk"
)

// coverField names the host that a yes covers. The ledger reads it from stored requests, so it must not change.
const coverField = "For the rest of this chat, also allow"

type fetcher struct {
	allowed   hosts
	transport *http.Transport
}

func newFetcher(allowed hosts, check func(netip.AddrPort) error) *fetcher {
	return &fetcher{allowed: allowed, transport: newTransport(allowed, check)}
}

type fetchInput struct {
	URL string `json:"url" pattern:"^[Hh][Tt][Tt][Pp][Ss]?://" jsonschema:"The whole address, exactly as the user, a search hit or a page gave it."`
}

func (f *fetcher) tool() werk.Tool {
	const description = "Downloads one web page or PDF and returns its main content as Markdown, with its links. " +
		"Use it when you have an address and need what the page says. " +
		"Do not use it to search, or with an address that you have guessed. " +
		"It does not return pages behind a login, or content that only scripts would show."
	tool := werk.NewTool(fetchName, description, werk.Read, f.fetch)
	tool.OutputSchema = []byte(`{"type":"string"}`)
	tool.InputExamples = werk.Examples(fetchInput{"https://example.com/pricing"})
	tool.Family, tool.Public, tool.Describe = family, true, werk.Typed(f.describe)
	tool.Timeout = 5 * time.Minute // a large file may have to wait for its turn
	return tool
}

func (f *fetcher) standingOf(call *werk.Call, u *url.URL) (s standing) {
	consult(call, f.allowed, func(l *ledger) { s = l.standingOf(call.Run, u) })
	return s
}

func (f *fetcher) describe(ctx context.Context, in fetchInput) (werk.Action, error) {
	u, err := parseURL(in.URL)
	if err != nil {
		return werk.Action{}, err
	}
	call := werk.CallFrom(ctx)
	s := f.standingOf(call, u)
	action := werk.Action{
		Title:         "Fetch a page from " + u.Host,
		Fields:        []werk.Field{{Name: "URL", Value: u.String()}},
		NeedsApproval: s.needsApproval(call.Touched()),
	}
	if action.NeedsApproval && !s.addressOnly {
		action.Fields = append(action.Fields, werk.Field{Key: "web_cover", Name: coverField, Value: u.Host})
	}
	return action, nil
}

// coveredHost returns the host that a yes to an action covers, if any.
func coveredHost(action *werk.Action) string {
	if action == nil {
		return ""
	}
	for _, field := range action.Fields {
		if field.Name == coverField {
			return field.Value
		}
	}
	return ""
}

func (f *fetcher) fetch(ctx context.Context, in fetchInput) (werk.Result, error) {
	u, err := parseURL(in.URL)
	if err != nil {
		return werk.Result{}, err
	}
	call := werk.CallFrom(ctx)
	d := &download{fetcher: f, address: u, confined: f.standingOf(call, u).confined()}
	defer call.AfterStored(d.release)
	result, err := d.result(ctx, call.Whole)
	// An allowed host may be on the intranet.
	result.Private = f.allowed.hasURL(u) || f.allowed.hasURL(d.address)
	return result, err
}

func (d *download) result(ctx context.Context, whole bool) (werk.Result, error) {
	file, err := d.get(ctx)
	if err != nil {
		return werk.Result{}, err
	}
	result, err := read(ctx, file, whole)
	if err != nil {
		return werk.Result{}, fmt.Errorf("%s: %w", file.URL, err)
	}
	return result, nil
}
