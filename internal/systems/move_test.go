package systems

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
)

func (o *office) move(family, name string, to Address) error {
	o.Helper()
	outcome, err := change.Apply(o.Context(), o.folder, Move(o.Context(), project.Switch{Family: family, Option: name}, to))
	o.showsNo(to.Secret, outcome, fmt.Sprint(err))
	return err
}

// refusesMove checks the cause, and that the secrets and the address are as they were.
func (o *office) refusesMove(family, name string, to Address, code string) {
	o.Helper()
	state := func() string { return o.read(".env") + o.read(o.system(family, name).File) }
	before := state()
	if err := o.move(family, name, to); codeOf(err) != code || state() != before {
		o.Errorf("moving to %s gives %v, want %s and no change", to.URL, err, code)
	}
}

func TestADatabaseMovesWithItsToolsAndAgents(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil)
	d := startPostgres(o)
	d.exec("CREATE TABLE customers (id INT PRIMARY KEY, name TEXT)", "CREATE DATABASE empty")
	o.add(Form{Kind: "database", Name: "shop", URL: d.address + "&search_path=public", Username: "reader", Secret: awkward})
	o.write("integrations/shop.yaml", o.read("integrations/shop.yaml")+"# A note\n")

	old, _, _ := strings.Cut(d.address, "?")
	empty, moved := old[:strings.LastIndex(old, "/")]+"/empty", strings.Replace(old, "127.0.0.1", "localhost", 1)
	o.refusesMove("integrations", "shop", Address{URL: empty, Username: "reader", Secret: awkward}, otherFailure)
	o.refusesMove("integrations", "shop", Address{URL: moved, Username: "reader"}, loginRefused)
	o.refusesMove("integrations", "shop", Address{URL: moved, Username: "reader", Secret: "mistyped-1"}, loginRefused)
	o.must(o.move("integrations", "shop", Address{URL: moved, Username: "reader", Secret: awkward}))
	o.contains(o.read("integrations/shop.yaml"), "@localhost:", "?search_path=public", "find_customers", "# A note")
	if system := o.system("integrations", "shop"); system.Address != moved || len(system.Agents) != 1 {
		t.Errorf("the system is %+v", system)
	}
	if kept := strings.Count(o.read(".env"), variablePrefix); kept != 1 {
		t.Errorf(".env has %d passwords", kept)
	}
}

func TestAMovedWebServiceGetsOnlyTheNewSecret(t *testing.T) {
	t.Parallel()
	const newToken = "a-newer-token-2"
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), token) {
			t.Error("the new address got the old token")
		}
		if r.Header.Get("X-Key") != newToken {
			http.Error(w, "not with "+r.Header.Get("X-Key"), http.StatusUnauthorized)
		}
	})
	var wanted atomic.Value
	wanted.Store(newToken)
	wiki := serveWiki(t, &wanted) + "/mcp"
	old := bystander(t)
	o := newOffice(t, map[string]string{
		".env":             "PETS_KEY=" + token + "\nSYSTEM_WIKI_TOKEN=" + token + "\n",
		"agents/desk.yaml": "model: claude-sonnet-5-6\n",
		"werk.yaml":        "mcp:\n  wiki:\n    url: " + old + "\n    headers: {Authorization: 'Bearer ${SYSTEM_WIKI_TOKEN}'}\n",
		"specs/pets.json":  fmt.Sprintf(pets, "/"),
		"integrations/pets.yaml": "type: openapi\nspec: specs/pets.json\nbase_url: " + old +
			"\nauth: {header: {X-Key: '${PETS_KEY}'}}\ncheck: /pets\ntools: {listPets: {effect: read}}\n",
	})
	for family, c := range map[string]struct{ name, url string }{"integrations": {"pets", api}, "mcp": {"wiki", wiki}} {
		o.refusesMove(family, c.name, Address{URL: c.url}, "system_secret_anew")
		o.refusesMove(family, c.name, Address{URL: c.url, Secret: "mistyped-key-1"}, loginRefused)
		o.must(o.move(family, c.name, Address{URL: c.url, Secret: newToken}))
		o.contains(o.read(o.system(family, c.name).File), c.url)
	}
	// A variable that the app did not make may have other uses.
	if env := o.read(".env"); !strings.Contains(env, "PETS_KEY="+token) || strings.Count(env, token) != 1 {
		t.Errorf(".env is\n%s", env)
	}
}

func TestASystemWithPersonalAccountsStays(t *testing.T) {
	t.Parallel()
	o := newOffice(t, map[string]string{
		"agents/desk.yaml": "model: claude-sonnet-5-6\n",
		"werk.yaml":        "mcp: {wiki: {url: '" + bystander(t) + "', personal: bearer}}\n",
	})
	o.refusesMove("mcp", "wiki", Address{URL: bystander(t)}, "system_not_movable")
}
