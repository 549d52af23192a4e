package imap

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

func TestThePasswordGoesOnlyToAServerThatIsTrusted(t *testing.T) {
	t.Parallel()
	site := httptest.NewTLSServer(http.NotFoundHandler()) // for its certificate
	defer site.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(site.Certificate())
	secure := &tls.Config{Certificates: site.TLS.Certificates}
	user, accounts := imapmemserver.NewUser("ann", "secret"), imapmemserver.New()
	must(t, user.Create(inbox, nil))
	accounts.AddUser(user)
	for _, scheme := range []string{"imap", "imaps"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		if scheme == "imaps" {
			listener = tls.NewListener(listener, secure)
		}
		server := imapserver.New(&imapserver.Options{ // It takes no login without TLS.
			NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
				return accounts.NewSession(), nil, nil
			},
			TLSConfig: secure,
			Logger:    log.New(io.Discard, "", 0),
		})
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { server.Close() })

		account, err := newAccount(Config{URL: scheme + "://ann:secret@" + listener.Addr().String()})
		must(t, err)
		account.StartTLS = !account.ImplicitTLS // as on any host but this one
		if _, err := account.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "certificate") {
			t.Errorf("%s with an unknown certificate: %v", scheme, err)
		}
		account.roots = trusted
		if _, err := account.Check(t.Context()); err != nil {
			t.Errorf("%s: %v", scheme, err)
		}
	}
	if account, _ := newAccount(Config{URL: "imap://ann:secret@mail.example"}); !account.StartTLS {
		t.Error("another host would get the password without TLS")
	}
}
