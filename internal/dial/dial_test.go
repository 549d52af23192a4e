package dial_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/systems"
)

func TestWhichAddressesAreMetadata(t *testing.T) {
	for ip, want := range map[string]bool{
		"169.254.169.254": true, "::ffff:169.254.170.2": true, "fe80::a9fe:a9fe%eth0": true, "fd00:ec2:0::254": true,
		"169.254.1.2": false, "10.0.0.5": false, "127.0.0.1": false,
	} {
		if got := dial.IsMetadata(netip.MustParseAddr(ip)); got != want {
			t.Errorf("%s: got %t", ip, got)
		}
	}
}

// The test's own server on this machine stands in for the metadata service.
func TestNoSavedSystemConnectsToMetadata(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(conn net.Conn, _ http.ConnState) {
		t.Error("a connection has arrived")
		conn.Close()
	}
	server.Start()
	defer server.Close()
	dial.PretendMetadata(t, "127.0.0.1")

	const query = "\ntools: {query: {free_query: true}}"
	const send = "\ntools: {send: {to: b@example.com, subject: Hello, body: Hello}}"
	files := map[string][]byte{}
	for name, text := range map[string]string{
		"werk.yaml":               "mcp: {wiki: {url: 'http://HOST/mcp'}}",
		"integrations/pg.yaml":    "type: sql\ndsn: postgres://u:p@HOST/d" + query,
		"integrations/my.yaml":    "type: sql\ndsn: mysql://u:p@HOST/d" + query,
		"integrations/api.yaml":   "type: http\nbase_url: http://HOST\ntools: {get: {description: Gets., path: /}}",
		"integrations/inbox.yaml": "type: imap\nurl: imap://u:p@HOST\ntools: {find: {search: {}}}",
		"integrations/post.yaml":  "type: smtp\nurl: smtp://HOST\nfrom: a@example.com" + send,
	} {
		files[name] = []byte(strings.ReplaceAll(text, "HOST", server.Listener.Addr().String()))
	}
	p, err := project.Load(t.TempDir(), project.Options{Edits: files})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	all := systems.List(p)
	if len(all) != len(files) {
		t.Fatalf("the systems are %+v", all)
	}
	for _, system := range all {
		failure := systems.Test(t.Context(), p, system)
		if failure == nil || failure.Reason.Code != "system_reserved_address" {
			t.Errorf("%s: got %+v", system.Name, failure)
		}
	}
}
