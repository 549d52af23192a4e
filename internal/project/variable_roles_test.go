package project

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnyValueSurvivesDotEnv(t *testing.T) {
	pieces := []string{`"`, `'`, ` #`, `\`, `\x27`, "$", "${A}", "\n", "\r", "\x00", " ", "ä", "\u00a0", "\xff", "a", "="}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var value strings.Builder
		for range 1 + random.IntN(6) {
			value.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := SetInDotEnv("# note\r\nB=old\r\nA=1\r\nexport B=older", "B", value.String())
		p := &Project{Options: Options{Edits: map[string][]byte{DotEnvFile: []byte(text)}}}
		got, err := p.readDotEnv()
		if err != nil || len(got) != 2 || got["A"] != "1" || got["B"] != value.String() {
			t.Fatalf("%q became %q, which reads as %q, %v", value.String(), text, got, err)
		}
		if removed := SetInDotEnv(text, "B", ""); removed != "# note\r\nA=1\r\n" {
			t.Fatalf("without it, the file is %q", removed)
		}
	}
}

func TestVariablesHaveTheRoleOfAllTheirUses(t *testing.T) {
	const query = "\ntools: {q: {free_query: true}}"
	files := map[string][]byte{
		SettingsFile: []byte(`
mcp:
  local: {command: [server, "${V_ARGUMENT}"], env: {TOKEN: "${V_SHARED}"}}
  wiki: {url: "https://${V_HOST}/mcp", headers: {Authorization: "Bearer ${V_TOKEN}", X-Key: "${V_SHARED}"}}
models:
  own: {provider: openai, base_url: "http://127.0.0.1:1", api_key: "${ANTHROPIC_BASE_URL}"}
`),
		"agents/a.yaml":       []byte("model: claude-sonnet-5-6"),
		"integrations/a.yaml": []byte("type: sql\ndsn: postgres://${V_USER}:${V_PASSWORD}@db/shop" + query),
		"integrations/b.yaml": []byte("type: sql\ndsn: ${V_DSN}" + query),
		"integrations/c.yaml": []byte("type: sql\ndsn: postgres://db:${V_PORT}/shop" + query),
	}
	want := map[string]Role{
		"V_ARGUMENT": RoleOther, "V_SHARED": RoleOther, "V_HOST": RoleOther, "V_USER": RoleOther, "V_PORT": RoleOther,
		"ANTHROPIC_BASE_URL": RoleOther, "V_TOKEN": RoleSecret, "ANTHROPIC_API_KEY": RoleSecret,
		"V_PASSWORD": RolePassword, "V_DSN": RoleURL,
	}
	p, err := Load(t.TempDir(), Options{Edits: files, AllowUnset: true})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for name, role := range want {
		if v, _ := p.Variable(name); v.Role != role {
			t.Errorf("%s has the role %q, want %q", name, v.Role, role)
		}
	}
	if _, err := Load(t.TempDir(), Options{Edits: files, AllowUnsetSecrets: true}); err == nil {
		t.Error("a project that lacks an address was loaded")
	}
	onlyPassword := map[string][]byte{"integrations/a.yaml": []byte("type: sql\ndsn: mysql://u:${V_P}@db/x" + query)}
	p, err = Load(t.TempDir(), Options{Edits: onlyPassword, AllowUnsetSecrets: true})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if v, _ := p.Variable("V_P"); !v.Missing {
		t.Errorf("got %+v", v)
	}
}
