package systems

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/scaffold"
)

// parseAddress reads a URL that an admin typed. It connects to nothing, and its errors repeat no part of the text.
func parseAddress(text string, schemes ...string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	if !slices.Contains(schemes, scheme) {
		list := strings.Join(schemes, "://, ") + "://"
		return nil, change.Refuse("system_bad_scheme", "the address must begin with one of "+list, "schemes", list)
	}
	address, err := url.Parse(text)
	if err != nil || !scaffold.IsInert(text) || address.Hostname() == "" {
		return nil, badAddress()
	}
	// A password with an unescaped / ? or # would be taken for a path, and written into a file.
	hasStrayAt := strings.Contains(address.Path+address.RawQuery+address.Fragment, "@")
	if hasStrayAt && !strings.HasPrefix(scheme, "http") {
		return nil, badAddress()
	}
	address.Fragment = ""
	return address, checkHost(address.Hostname())
}

func badAddress() error {
	return change.Refuse("system_bad_address",
		"this is no valid address; a password with special characters belongs in its own field")
}

var (
	hostName = regexp.MustCompile(`^(\w[\w-]*\.)*\w[\w-]*\.?$`)
	// numbered matches the spellings of an IP address that only some programs read, such as 0x7f.1.
	numbered = regexp.MustCompile(`(^|\.)(\d+|0x[\da-f]*)\.?$`)
	// These give a cloud machine its own credentials. Most such services are link-local.
	metadataName = regexp.MustCompile(`^(metadata(\.google\.internal|\.goog)?|instance-data(\..*)?)\.?$`)
)

// checkHost accepts one name or IP address. A private one is fine, since that is where a company's systems are.
func checkHost(host string) error {
	host = strings.ToLower(host)
	if ip, err := netip.ParseAddr(host); err == nil {
		return checkIP(ip)
	}
	if !hostName.MatchString(host) || numbered.MatchString(host) {
		return badAddress()
	}
	if metadataName.MatchString(host) {
		return reservedAddress()
	}
	return nil
}

func checkIP(ip netip.Addr) error {
	ip = ip.Unmap()
	isOrdinary := ip.Zone() == "" && (ip.IsGlobalUnicast() || ip.IsLoopback())
	if !isOrdinary || dial.IsMetadata(ip) {
		return reservedAddress()
	}
	return nil
}

func reservedAddress() error {
	return change.Refuse("system_reserved_address", "this address belongs to the machine's own services")
}

// checkResolved is checkHost for what a name stands for now. If it stands for nothing, connecting will say so.
func checkResolved(ctx context.Context, host string) error {
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, ip := range found {
		if err := checkIP(ip); err != nil {
			return err
		}
	}
	return nil
}

// databaseOptions lists, by scheme, the options that an admin may type. None of them names
// a file, a socket, another server or a credential of the host.
var databaseOptions = map[string][]string{
	"postgres": {"sslmode", "channel_binding", "application_name", "connect_timeout", "search_path", "timezone"},
	"mysql":    {"tls", "ssl-mode", "charset", "collation"},
}

var optionValue = regexp.MustCompile(`^[\w./,-]+$`)

// parseDatabase returns the URL of a PostgreSQL or MySQL server, with the scheme postgres or mysql.
func parseDatabase(text string) (*url.URL, error) {
	text = scaffold.WithoutDriver(strings.TrimSpace(text))
	address, err := parseAddress(text, "postgres", "postgresql", "mysql", "mariadb")
	if err != nil {
		return nil, err
	}
	port := "3306"
	if strings.HasPrefix(address.Scheme, "postgres") {
		address.Scheme, port = "postgres", "5432"
	} else {
		address.Scheme = "mysql"
	}
	if address.Port() == "" { // Otherwise PGPORT would choose it.
		address.Host = net.JoinHostPort(address.Hostname(), port)
	}
	name := strings.Trim(address.Path, "/")
	if name == "" || strings.Contains(name, "/") {
		return nil, change.Refuse("system_no_database", "name the database after the host, as in host/shop")
	}
	address.Path, address.RawPath = "/"+name, ""
	options, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return nil, badAddress()
	}
	for option, values := range options {
		if !slices.Contains(databaseOptions[address.Scheme], option) ||
			!optionValue.MatchString(strings.Join(values, " ")) {
			option = fmt.Sprintf("%.40s", option)
			return nil, change.Refuse("system_bad_option",
				"the option "+option+" can be set only in the project's files", "option", option)
		}
	}
	return address, nil
}

// databaseQuery returns a database's options, and switches off what the driver would take from the host.
func databaseQuery(address *url.URL, hasPassword, trustNetwork bool) string {
	options := address.Query()
	if address.Scheme == "mysql" {
		if trustNetwork && !options.Has("tls") && !options.Has("ssl-mode") {
			options.Set("tls", "preferred")
		}
		return options.Encode()
	}
	if trustNetwork && !options.Has("sslmode") {
		options.Set("sslmode", "prefer")
	}
	options.Set("sslcertmode", "disable")
	if !hasPassword {
		options.Set("password", "")
		options.Set("passfile", "")
	}
	return options.Encode()
}

// escape percent-encodes a user or a password, leaving no character that has a meaning in a URL or a file.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }
