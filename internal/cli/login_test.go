package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnIntegrationUsesItsLogin(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/authorize":
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
		case r.FormValue("code") == "c":
			fmt.Fprint(w, `{"access_token":"expired","refresh_token":"r","expires_in":1}`)
		case r.FormValue("refresh_token") == "r":
			fmt.Fprint(w, `{"access_token":"renewed","expires_in":3600}`)
		case r.Header.Get("Authorization") != "Bearer renewed":
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer site.Close()
	o := &testOffice{t: t, dir: t.TempDir(), binary: os.Args[0]}
	const file = "type: http\nbase_url: %s\ncheck: /me\ntools: {}\n" +
		"auth: {oauth2: {auth_url: '%[1]s/authorize', token_url: '%[1]s/token', client_id: werk}}\n"
	o.must(os.Mkdir(filepath.Join(o.dir, "integrations"), 0o700))
	o.must(os.WriteFile(filepath.Join(o.dir, "integrations", "crm.yaml"), fmt.Appendf(nil, file, site.URL), 0o600))
	o.werk(1, "check").has("run werk login crm")

	login := o.command("login", "crm")
	output, err := login.StderrPipe()
	o.must(err)
	o.must(login.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), site.URL) {
			response, err := http.Get(lines.Text())
			o.must(err)
			response.Body.Close()
		}
	}
	o.must(login.Wait())
	o.werk(0, "check")
}
