// Package pgconfig gives werk's connections to PostgreSQL their defaults.
package pgconfig

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/werk/werk/internal/httpclient"
)

// Secure returns a URL with sslmode=verify-full if it has a password for another
// machine, and neither it nor the environment chooses a mode. The driver's own
// default checks no certificate. Any other text is returned as it is.
func Secure(dsn string) string {
	_, query, hasQuery := strings.Cut(dsn, "?")
	options, _ := url.ParseQuery(query)
	if slices.ContainsFunc([]string{"sslmode", "ssl", "service"}, options.Has) || os.Getenv("PGSSLMODE") != "" {
		return dsn
	}
	config, err := pgconn.ParseConfig(dsn)
	if err != nil || config.Password == "" || isLocal(config) || !strings.Contains(dsn, "://") {
		return dsn
	}
	if !hasQuery {
		return dsn + "?sslmode=verify-full"
	}
	return strings.Replace(dsn+"&sslmode=verify-full", "?&", "?", 1)
}

func isLocal(config *pgconn.Config) bool {
	hosts := []string{config.Host}
	for _, fallback := range config.Fallbacks {
		hosts = append(hosts, fallback.Host)
	}
	return !slices.ContainsFunc(hosts, func(host string) bool {
		return !strings.HasPrefix(host, "/") && !httpclient.IsLoopback(host)
	})
}

// Explain adds the remedy to a connection that failed for its certificate, or because the server has no TLS.
func Explain(err error) error {
	if _, answered := errors.AsType[*pgconn.PgError](err); answered || err == nil {
		return err
	}
	_, unchecked := errors.AsType[*tls.CertificateVerificationError](err)
	if !unchecked && !LacksTLS(err) {
		return err
	}
	return fmt.Errorf("%w; a password goes to another machine only over TLS with a checked certificate; "+
		"add sslrootcert=FILE to the URL, or on a network that you trust, sslmode=prefer", err)
}

// LacksTLS reports whether a connection failed because the server has no TLS, for which the driver has no error type.
func LacksTLS(err error) bool { return strings.Contains(err.Error(), "server refused TLS") }
