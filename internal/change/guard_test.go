package change_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/werk/werk/internal/change"
)

// Loading connects to nothing, so no address here is ever reached.
const (
	tools = "tools:\n  find: {description: Finds., path: /find}\n"
	crm   = "type: http\nbase_url: http://127.0.0.1:1\n" + tools
	moved = "type: http\nbase_url: http://127.0.0.1:2\n" + tools

	token = "auth: {bearer: '${CRM_TOKEN}'}\n"
	spec  = `{"openapi":"3.0.0","servers":[{"url":"http://127.0.0.1:1"}],"paths":{"/a":{"get":{"operationId":"a"}}}}`
)

func database(dsn string) string {
	return "type: sql\ndsn: " + dsn + "\ntools:\n  one: {description: One., effect: read, query: SELECT 1}\n"
}

func TestTheGuard(t *testing.T) {
	t.Setenv("FROM_OUTSIDE", "outside")
	t.Setenv("PGPASSWORD", "of-the-host")
	settings := settings + "mcp:\n  own: {command: [own-server], env: {OPTIONS: '${OWN_OPTIONS}'}}\n"
	before := files{
		"werk.yaml":                settings,
		".env":                     "CRM_TOKEN=crm-token-1\nSHOP_URL=http://127.0.0.1:1\nSHOP_TOKEN=shop-token-1\nOWN_OPTIONS=a\n",
		".werk/logins/gone.json":   "{}",
		"integrations/crm.yaml":    crm + token,
		"integrations/plain.yaml":  crm + "auth: {bearer: written-Here-1}\n",
		"integrations/shop.yaml":   "type: http\nbase_url: ${SHOP_URL}\nauth: {bearer: '${SHOP_TOKEN}'}\n" + tools,
		"integrations/listed.yaml": "type: openapi\nspec: specs/a.json\nauth: {bearer: written-Here-2}\n",
		"specs/a.json":             spec,
	}
	const allowed, moves, inFiles, badName = "", "change_secret_moves", "change_only_in_files", "change_variable_name"
	const other = "integrations/new.yaml"
	bearer := func(variable string) string { return moved + "auth: {bearer: '${" + variable + "}'}\n" }
	// A key without a dot is a variable.
	for name, c := range map[string]struct {
		want   string
		change files
	}{
		"a description":            {allowed, files{"integrations/crm.yaml": crm + token + "description: Uses ${CRM_TOKEN}.\n"}},
		"a copy":                   {allowed, files{other: crm + token}},
		"a new credential":         {allowed, files{"SHOP_TOKEN": "new"}},
		"a model's key":            {allowed, files{"ANTHROPIC_API_KEY": "new"}},
		"a move with a new secret": {allowed, files{"integrations/crm.yaml": moved + token, "CRM_TOKEN": "new"}},
		"a new system":             {allowed, files{other: bearer("NEW_TOKEN"), "NEW_TOKEN": "new"}},
		"a new database":           {allowed, files{other: database("postgres://me:${NEW_PW}@127.0.0.1:1/db?sslmode=disable"), "NEW_PW": "x"}},
		"a new MCP server":         {allowed, files{"werk.yaml": settings + "  far: {url: 'http://127.0.0.1:1/mcp'}\n"}},

		"a move":                         {moves, files{"integrations/crm.yaml": moved + token}},
		"a move with a written secret":   {moves, files{"integrations/plain.yaml": moved + "auth: {bearer: written-Here-1}\n"}},
		"a move by a variable":           {moves, files{"SHOP_URL": "http://127.0.0.1:2"}},
		"a move by the description":      {moves, files{"specs/a.json": strings.Replace(spec, ":1", ":2", 1)}},
		"another's secret":               {moves, files{other: moved + token}},
		"another's secret, escaped":      {moves, files{other: moved + `auth: {bearer: "\x24{CRM_TOKEN}"}`}},
		"another's secret in a header":   {moves, files{"integrations/crm.yaml": crm + token + "headers: {A: '${SHOP_TOKEN}'}\n"}},
		"a secret in a URL":              {moves, files{"werk.yaml": settings + "  far: {url: 'http://127.0.0.1:1/${CRM_TOKEN}'}\n"}},
		"another's next secret":          {moves, files{other: moved + token, "CRM_TOKEN": "new"}},
		"the model's next key":           {moves, files{other: bearer("ANTHROPIC_API_KEY"), "ANTHROPIC_API_KEY": "new"}},
		"a saved login":                  {moves, files{"integrations/gone.yaml": moved}},
		"the model's address":            {badName, files{other: bearer("OPENAI_BASE_URL"), "OPENAI_BASE_URL": "new"}},
		"a variable that nothing uses":   {badName, files{"UNUSED": "new"}},
		"a variable of the environment":  {"change_variable_fixed", files{other: bearer("FROM_OUTSIDE"), "FROM_OUTSIDE": "new"}},
		"a command":                      {inFiles, files{"werk.yaml": settings + "  new: {command: [new-server]}\n"}},
		"a command by a merge":           {inFiles, files{"werk.yaml": settings + "  new: {<<: {command: [new-server]}}\n"}},
		"a command's environment":        {inFiles, files{"OWN_OPTIONS": "b"}},
		"an interpreter":                 {inFiles, files{"werk.yaml": settings + "run_code: {node_modules: lib}\n"}},
		"another setting":                {inFiles, files{"werk.yaml": settings + "traces: {url: 'http://127.0.0.1:1'}\n"}},
		"a file as a database":           {inFiles, files{other: database("sqlite:data.db")}},
		"a file behind a variable":       {inFiles, files{other: database("${NEW_DSN}"), "NEW_DSN": "sqlite:data.db"}},
		"a database option with a file":  {inFiles, files{other: database("mysql://me:x@127.0.0.1:1/db?allowAllFiles=true")}},
		"the host's password":            {inFiles, files{other: database("postgres://me@127.0.0.1:1/db")}},
		"a description outside specs":    {inFiles, files{other: "type: openapi\nspec: specs/../.env\n"}},
		"a description that refers away": {inFiles, files{"specs/b.json": `{"a":{"$ref":"../werk.yaml#/models"}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			build := func(set *change.Set) (err error) {
				for key, text := range c.change {
					if strings.Contains(key, ".") {
						err = errors.Join(err, set.Write(key, text))
					} else {
						err = errors.Join(err, set.SetVariable(key, text))
					}
				}
				return err
			}
			_, err := change.Apply(t.Context(), open(t, before), change.Request{Build: build, Preview: true})
			if codeOf(err) != c.want {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
