package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWhatCountsAsASecret(t *testing.T) {
	for _, test := range []struct {
		key, value string
		secret     bool
		want       []string
	}{
		{"dsn", "postgres://app:Xk2%2Fq9!zz@db/billing", false, []string{"app:Xk2%2Fq9!zz@", "Xk2%2Fq9!zz", "Xk2/q9!zz"}},
		{"dsn", "postgres://billing:invoices@db/billing", false, []string{"billing:invoices@"}},
		{"dsn", "postgres://app:20260142@db/billing", false, []string{"app:20260142@"}},
		{"dsn", "sqlite:data/billing.db", false, nil},
		{"url", "https://example.com/v2?api_key=abc123def&lang=deutsch-de", false, []string{"abc123def"}},
		{"webhook", "https://example.com/hooks/T01/aB3dE5fG7hJ9kL1mN3pQ5r", false, []string{"aB3dE5fG7hJ9kL1mN3pQ5r"}},
		{"bearer", "correct-horse-battery", true, []string{"correct-horse-battery"}},
		{"password", "Password", true, nil},
		{"Authorization", "Bearer abc123def456", false, []string{"Bearer abc123def456", "abc123def456"}},
		{"TRACKER", "0f3a9c1e5b7d4f6a8c0e", true, []string{"0f3a9c1e5b7d4f6a8c0e"}},
		{"DATABASE_ID", "0f3a9c1e5b7d4f6a8c0e", true, nil},
		{"KEY_FILE", "/etc/werk/key.pem", true, nil},
		{"ROOT", "/srv/documents/2026", true, nil},
		{"LOGIN", "ann@example.com", true, nil},
		{"SITE", "acme.example.com", true, nil},
		{"NODE_ENV", "production", true, nil},
		{"PROJECT_KEY", "ACCOUNTING", true, nil},
	} {
		p := &Project{dotEnv: map[string]string{"VALUE": test.value}}
		if got, err := p.expand(test.key, "${VALUE}", test.secret); err != nil || got != test.value || !slices.Equal(p.Secrets(), test.want) {
			t.Errorf("%s: %s gave %q, %v, and the secrets %q; want %q", test.key, test.value, got, err, p.Secrets(), test.want)
		}
	}
}

func TestTheRealEnvironmentWins(t *testing.T) {
	t.Setenv("WERK_TEST_A", "real")
	p := &Project{dotEnv: map[string]string{"WERK_TEST_A": "file", "WERK_TEST_B": "${WERK_TEST_A}"}}
	if got, err := p.expand("url", "${WERK_TEST_A} ${WERK_TEST_B} ${WERK_TEST_C:-a:b} ${WERK_TEST_C:-} $HOME", false); err != nil || got != "real ${WERK_TEST_A} a:b  $HOME" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDotEnvAsPeopleWriteIt(t *testing.T) {
	dir := t.TempDir()
	text := "\ufeff# comment\r\n\r\nA=pa$$w#rd\r\nexport B = \"x # y\" # a \"note\"\r\n  C='it \"is\"'\r\nD=\r\nE=a=b  # note\r\nF= # none\r\nsk-secret\r\n"
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := (&Project{Dir: dir}).readDotEnv()
	if want := map[string]string{"A": "pa$$w#rd", "B": "x # y", "C": `it "is"`, "D": "", "E": "a=b", "F": ""}; !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if err == nil || err.Error() != ".env:9: a line must have the form NAME=value" {
		t.Errorf("got %v", err)
	}
}

func TestASecretIsRedactedAsAURLSpellsItToo(t *testing.T) {
	p := &Project{secrets: []string{"k3y/with+signs"}}
	if got := p.Redact("GET /?key=k3y%2Fwith%2Bsigns: k3y/with+signs"); got != "GET /?key=[secret]: [secret]" {
		t.Error(got)
	}
}
