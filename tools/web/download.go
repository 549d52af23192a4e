package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/reason"
)

const (
	maxDownload   = 25 << 20 // after decompression
	smallDownload = 1 << 20
	maxRedirects  = 8
	downloadTime  = 30 * time.Second
)

// These bound the memory of all fetches of the process together.
var (
	fetching      = semaphore.NewWeighted(128)
	fetchingLarge = semaphore.NewWeighted(3) // of more than smallDownload
)

func newTransport(allowed hosts, check func(netip.AddrPort) error) *http.Transport {
	checkResolved := func(_, resolved string, _ syscall.RawConn) error {
		address, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return errNotPublic
		}
		return check(address)
	}
	// There is no proxy, since the address behind one cannot be checked.
	return &http.Transport{
		ForceAttemptHTTP2:      true,
		MaxResponseHeaderBytes: 256 << 10,
		MaxIdleConns:           16,
		IdleConnTimeout:        30 * time.Second,
		DialContext: func(ctx context.Context, network, hostPort string) (net.Conn, error) {
			dialer := net.Dialer{Timeout: downloadTime}
			if !allowed.has(hostPort) {
				dialer.Control = checkResolved
			}
			return dialer.DialContext(ctx, network, hostPort)
		},
	}
}

// A download is one fetch, with its redirects.
type download struct {
	*fetcher
	address  *url.URL // where it has been led so far
	confined bool     // it may be led only to the same host or an allowed one
	deadline *time.Timer
	places   []*semaphore.Weighted // those in which it holds one
}

// get downloads the file. The fetch counts as under way until release is called, also after an error.
func (d *download) get(ctx context.Context) (extract.File, error) {
	if err := fetching.Acquire(ctx, 1); err != nil {
		return extract.File{}, err
	}
	d.places = append(d.places, fetching)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	d.deadline = time.AfterFunc(downloadTime, func() { cancel(fmt.Errorf("it took more than %v", downloadTime)) })
	file, err := d.request(ctx)
	d.deadline.Stop()
	if errors.Is(err, errNotPublic) { // without what the name resolved to
		err = werk.Refuse(errNotPublic)
	}
	if err != nil {
		err = fmt.Errorf("%s was not fetched: %w", d.address, cmp.Or(context.Cause(ctx), httpclient.WithoutURL(err)))
	}
	return file, err
}

func (d *download) release() {
	for _, place := range d.places {
		place.Release(1)
	}
}

func (d *download) request(ctx context.Context) (extract.File, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.address.String(), nil)
	if err != nil {
		return extract.File{}, err
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; werk)")
	req.Header.Set("Accept", "text/html, text/markdown, application/pdf;q=0.9, */*;q=0.8")
	jar, _ := cookiejar.New(nil) // some sites redirect until their cookie comes back
	client := http.Client{Transport: d.transport, Jar: jar, CheckRedirect: d.follow}
	resp, err := client.Do(req)
	if err != nil {
		return extract.File{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		status := resp.StatusCode
		err := fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
		return extract.File{}, reason.With(err, "page_refused")
	}
	file := extract.File{Name: path.Base(d.address.Path), Type: resp.Header.Get("Content-Type"), URL: d.address}
	file.Data, err = d.readBody(ctx, resp)
	return file, err
}

func (d *download) follow(next *http.Request, earlier []*http.Request) error {
	target, err := parseURL(next.URL.String())
	if err != nil {
		return fmt.Errorf("it redirects, and %w", err)
	}
	if len(earlier) > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	sameHost := strings.TrimPrefix(target.Host, "www.") == strings.TrimPrefix(d.address.Host, "www.")
	if d.confined && !sameHost && !d.allowed.hasURL(target) {
		return werk.Refuse(fmt.Errorf("it redirects to %s; fetch that address if you need it", target))
	}
	d.address = target
	next.Header.Del("Referer")
	return nil
}

var errTooLarge = fmt.Errorf("it is larger than %d MB", maxDownload>>20)

func (d *download) readBody(ctx context.Context, resp *http.Response) ([]byte, error) {
	if resp.ContentLength > maxDownload {
		return nil, errTooLarge
	}
	start, err := io.ReadAll(io.LimitReader(resp.Body, smallDownload))
	if err != nil || len(start) < smallDownload {
		return start, err
	}
	d.deadline.Stop() // the wait for a place is not the server's fault
	if err := fetchingLarge.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	d.places = append(d.places, fetchingLarge)
	d.deadline.Reset(downloadTime)
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), resp.Body), maxDownload+1))
	if len(data) > maxDownload {
		return nil, errTooLarge
	}
	return data, err
}
