package web

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"code.dny.dev/ssrf"
)

const maxURLBytes = 8000

var errNotPublic = errors.New("it is not on the public web, and not among the hosts that the operator has allowed")

var guardian = sync.OnceValue(func() *ssrf.Guardian { return ssrf.New(ssrf.WithPorts(80, 443, 8080, 8443)) })

// checkPublic judges the address that a connection is about to use, so a name
// that resolves differently the second time gains nothing.
func checkPublic(address netip.AddrPort) error {
	if guardian().SafeAddrPort(address) != nil {
		return errNotPublic
	}
	return nil
}

// parseURL accepts what can be fetched. It drops the fragment and puts the host in lower case.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	isWeb := err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
	switch {
	case !isWeb || len(text) > maxURLBytes:
		return nil, errors.New("the address must be a whole http or https URL, such as https://example.com/page")
	case u.User != nil:
		return nil, errors.New("the address must not hold a user name or password")
	}
	u.Host = strings.ToLower(u.Host)
	u.Fragment, u.RawFragment = "", ""
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

// hosts holds patterns as "host:port" in lower case.
type hosts []string

func parseHosts(entries []string) (hosts, error) {
	var all hosts
	for _, entry := range entries {
		u, err := url.Parse("//" + strings.ToLower(entry))
		isHost := err == nil && u.Hostname() != "" && u.Host == strings.ToLower(entry)
		if !isHost || strings.Contains(strings.TrimPrefix(u.Host, "*."), "*") {
			const examples = `"example.com", "*.example.com" or "127.0.0.1:8081"`
			return nil, fmt.Errorf("the allowed host %q must be written like %s", entry, examples)
		}
		for _, port := range []string{"80", "443"} {
			all = append(all, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
		}
	}
	return all, nil
}

func (h hosts) has(hostPort string) bool {
	hostPort = strings.ToLower(hostPort)
	return slices.ContainsFunc(h, func(pattern string) bool {
		return pattern == hostPort || strings.HasPrefix(pattern, "*.") && strings.HasSuffix(hostPort, pattern[1:])
	})
}

func (h hosts) hasURL(u *url.URL) bool {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return h.has(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
}
