package systems

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/werk/werk/internal/project"
)

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return causeOf(err).Code
}

func TestDatabaseAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:postgresql://db.example.com/shop?sslmode=require": "",
		" mariadb://u:p@[::1]:3307/shop?ssl-mode=REQUIRED ":     "",
		"postgres://10.0.0.5/shop/":                             "",

		"sqlite:../other.db":                       "system_bad_scheme",
		"sqlite:.werk/werk.db":                     "system_bad_scheme",
		"file:///srv/other.db":                     "system_bad_scheme",
		"host=/run/postgresql dbname=shop":         "system_bad_scheme",
		"${OTHER_DSN}":                             "system_bad_scheme",
		"postgres:///shop":                         "system_bad_address",
		"postgres://%2Frun%2Fpostgresql/shop":      "system_bad_address",
		"postgres://a,b/shop":                      "system_bad_address",
		"mysql://unix(mysql.sock)/shop":            "system_bad_address",
		"postgres://u:${OTHER}@db/shop":            "system_bad_address",
		"postgres://db/${OTHER}":                   "system_bad_address",
		"postgres://db/{{user.id}}":                "system_bad_address",
		"postgres://u:12/34@db/shop":               "system_bad_address",
		"postgres://u:12#34@db/shop":               "system_bad_address",
		"postgres://db":                            "system_no_database",
		"postgres://db/shop?host=/run/postgresql":  "system_bad_option",
		"postgres://db/shop?passfile=/srv/pass":    "system_bad_option",
		"postgres://db/shop?password=typed":        "system_bad_option",
		"postgres://db/shop?sslkey=/srv/key":       "system_bad_option",
		"postgres://db/shop?sslrootcert=/srv/ca":   "system_bad_option",
		"postgres://db/shop?servic%65=other":       "system_bad_option",
		"postgres://db/shop?sslmode=%24%7BA%7D":    "system_bad_option",
		"mysql://db/shop?allowAllFiles=true":       "system_bad_option",
		"mysql://db/shop?tls=true%26allowAllFiles": "system_bad_option",
	} {
		if _, err := parseDatabase(text); codeOf(err) != want {
			t.Errorf("%s: got %q, want %q", text, codeOf(err), want)
		}
	}
}

func TestHosts(t *testing.T) {
	for want, hosts := range map[string]string{
		"":                   "localhost 127.0.0.1 ::1 192.168.1.4 fd12::1 db_1 erp.example.com. metadata.example.com",
		"system_bad_address": "2852039166 0xa9fea9fe 169.254.43518 0251.0376.0251.0376 a..b -",
		"system_reserved_address": "169.254.169.254 ::ffff:169.254.170.2 fe80::1%eth0 fd00:ec2::254 0.0.0.0 224.0.0.1 " +
			"100.100.100.200 Metadata.Google.Internal.",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if got := codeOf(checkHost(host)); got != want {
				t.Errorf("%s: got %q, want %q", host, got, want)
			}
		}
	}
	if got := codeOf(checkDialled("tcp", "169.254.0.1:80", nil)); got != "system_reserved_address" {
		t.Errorf("a name that stands for a link-local address gives %q", got)
	}
}

// Drawing a plan connects to nothing for these forms.
func TestTypedTextIsNeverAVariableATemplateOrAProgram(t *testing.T) {
	o := newOffice(t, map[string]string{"integrations/Taken.yaml": "type: http\nbase_url: http://127.0.0.1:1\ntools: {a: {path: /}}"})
	const document = `{"openapi":"3.0.0","paths":{"/a":{"get":{}}}}`
	const local = "http://127.0.0.1:1"
	for _, c := range []struct {
		form Form
		want string
	}{
		{Form{Kind: "mcp", Name: "a", URL: "mcp:npx server"}, "system_bad_scheme"},
		{Form{Kind: "mcp", Name: "a", URL: local + "/?k=${KEY}"}, "system_bad_address"},
		{Form{Kind: "mcp", Name: "a", URL: local, Header: "${KEY}"}, "system_bad_header"},
		{Form{Kind: "mcp", Name: "a", URL: "http://wiki.example.com", Secret: "s"}, "system_unencrypted"},
		{Form{Kind: "mcp", Name: "../a", URL: local}, "system_bad_name"},
		{Form{Kind: "mcp", Name: "taken", URL: local}, "system_name_taken"},
		{Form{Kind: "mcp", Name: "files", URL: local}, "system_name_taken"},
		{Form{Kind: "api", Name: "a", URL: "file:///srv/openapi.json"}, "system_bad_scheme"},
		{Form{Kind: "api", Name: "a", Document: document, BaseURL: local + "/{{ user.id }}"}, "system_bad_address"},
		{Form{Kind: "api", Name: "a", Document: document, BaseURL: local, Username: "${KEY}", Secret: "s"}, "system_no_user"},
		{Form{Kind: "database", Name: "a", URL: "postgres://127.0.0.1:1/a"}, "system_no_user"},
		{Form{Kind: "mailbox", Name: "a", URL: "localhost", Username: "u", SendURL: "localhost", From: `"${KEY}" <a@b.example>`},
			"system_bad_sender"},
		{Form{Kind: "mailbox", Name: "a", URL: "localhost", Username: "${KEY}"}, ""},
	} {
		p := newPlan(o.folder.Project(), c.form)
		if got := codeOf(p.fill(t.Context())); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.form, got, c.want)
		}
		if c.want == "" && project.VariablesIn(p.parts[0].head) != nil {
			t.Errorf("%+v gives %s", c.form, p.parts[0].head)
		}
	}
}

func TestAnAddressIsShownWithoutWhatMayBeSecret(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://u:pa/ss@db:5432/shop?password=x": "postgres://db:5432/shop",
		"postgres://u:12?3@db/shop":                  "",
		"https://hooks.example.com/s/key/mcp?k=1":    "https://hooks.example.com",
		"${UNSET}": "",
	} {
		if got := shownAddress(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestCausesThatNoLocalServerGives(t *testing.T) {
	for want, err := range map[string]error{
		"system_unknown_host": &net.DNSError{IsNotFound: true},
		"system_silent":       context.DeadlineExceeded,
		"system_certificate":  &tls.CertificateVerificationError{Err: net.ErrClosed},
	} {
		if got := codeOf(fmt.Errorf("connecting: %w", err)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
