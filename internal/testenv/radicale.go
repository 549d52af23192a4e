package testenv

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// RadicaleServer is a real CalDAV server.
type RadicaleServer struct {
	Host string // with the port
	Home string // the user's collection, with name and password in the URL
}

// Radicale starts a CalDAV server that takes any password.
func Radicale(t testing.TB) *RadicaleServer {
	t.Helper()
	return startRadicale(t, "--auth-type=none")
}

// RadicaleFor starts a CalDAV server on which each of these users, by name and password, sees only their own.
func RadicaleFor(t testing.TB, passwords map[string]string) *RadicaleServer {
	t.Helper()
	file := filepath.Join(t.TempDir(), "users")
	must(t, os.WriteFile(file, []byte(passwordLines(passwords, "")), 0o600))
	return startRadicale(t, "--auth-type=htpasswd", "--auth-htpasswd-filename="+file,
		"--auth-htpasswd-encryption=plain", "--auth-delay=0", "--rights-type=owner_only")
}

func passwordLines(passwords map[string]string, scheme string) (lines string) {
	for name, password := range passwords {
		lines += name + ":" + scheme + password + "\n"
	}
	return lines
}

func startRadicale(t testing.TB, flags ...string) *RadicaleServer {
	t.Helper()
	program, port := Need(t, "radicale", "apt-get install radicale python3-tz"), FreePort(t)
	flags = append(flags, "--config=", "--server-hosts="+loopback(port), "--storage-filesystem-folder="+t.TempDir())
	Start(t, exec.Command(program, flags...)).WaitForPort(t, port)
	return &RadicaleServer{Host: loopback(port), Home: fmt.Sprintf("http://office:password@%s/office/", loopback(port))}
}

// Calendar creates an empty calendar and returns its URL.
func (s *RadicaleServer) Calendar(t testing.TB) string {
	t.Helper()
	address := s.Home + rand.Text() + "/"
	s.Send(t, "MKCALENDAR", address, "")
	return address
}

// Send makes a request that must succeed.
func (s *RadicaleServer) Send(t testing.TB, method, address, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s: %s", method, response.Status)
	}
}
