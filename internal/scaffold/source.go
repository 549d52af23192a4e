package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/tools/mcp"
)

// A source is what --from names.
type source struct {
	name string
	// draft adds the source's files to the plan, and returns the agent's switches.
	draft func(context.Context, *Plan) (string, error)
}

// driverInScheme matches how JDBC and SQLAlchemy begin a database's URL.
var driverInScheme = regexp.MustCompile(`^(?:jdbc:)?(postgres|postgresql|mysql|mariadb)(?:\+\w+)?://`)

// WithoutDriver returns a database's URL as werk takes it.
func WithoutDriver(address string) string { return driverInScheme.ReplaceAllString(address, "$1://") }

func sourceOf(from string) source {
	from = WithoutDriver(from)
	scheme, rest, _ := strings.Cut(from, ":")
	switch scheme {
	case "":
		return source{"assistant", func(context.Context, *Plan) (string, error) {
			return "  files: true                # attachments, and the folder files/\n" +
				"  # integrations: [billing]  # integrations/billing.yaml", nil
		}}
	case "sqlite":
		return source{nameOf(rest), func(ctx context.Context, p *Plan) (string, error) {
			return p.draftSQLite(ctx, strings.TrimPrefix(rest, "//"))
		}}
	case "postgres", "postgresql", "mysql", "mariadb":
		database, _, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
		_, database, _ = strings.Cut(strings.TrimPrefix(database, "//"), "/")
		return source{nameOf(database), func(ctx context.Context, p *Plan) (string, error) {
			return p.draftServer(ctx, from)
		}}
	case "http", "https":
		return source{"remote", func(ctx context.Context, p *Plan) (string, error) {
			switches, err := p.draftMCP(ctx, mcp.Config{URL: from})
			if err != nil {
				err = fmt.Errorf("%w\nA URL is taken for an MCP server. "+
					"Save an OpenAPI description as a file, and name that", err)
			}
			return switches, err
		}}
	case "mcp":
		return source{"remote", func(ctx context.Context, p *Plan) (string, error) {
			return p.draftMCP(ctx, mcp.Config{Command: strings.Fields(rest)})
		}}
	}
	return source{nameOf(from), func(ctx context.Context, p *Plan) (string, error) { return p.draftFile(ctx, from) }}
}

func nameOf(file string) string {
	base, _, _ := strings.Cut(filepath.Base(file), ".")
	return cmp.Or(LegalName(base), "data")
}

// draftFile takes a SQLite database or an OpenAPI description.
func (p *Plan) draftFile(ctx context.Context, name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", errors.New("--from takes a SQLite or OpenAPI file that exists, " +
			"a database URL, the URL of an MCP server, or mcp:COMMAND")
	}
	defer file.Close()
	const magic = "SQLite format 3\x00"
	start := make([]byte, len(magic))
	_, _ = file.Read(start)
	if bytes.Equal(start, []byte(magic)) {
		return p.draftSQLite(ctx, name)
	}
	return p.draftOpenAPI(ctx, name)
}

// draftMCP lists the tools that the server calls read-only, for a person to confirm.
func (p *Plan) draftMCP(ctx context.Context, config mcp.Config) (string, error) {
	if _, err := os.Stat(p.dir); err == nil {
		config.Dir = p.dir
	}
	tools, err := ServerTools(ctx, p.Agent, config)
	if err != nil {
		return "", err
	}
	p.addCases(tools)
	entry := map[string]any{"command": config.Command}
	if config.URL != "" {
		entry = map[string]any{"url": config.URL}
		if strings.ContainsAny(config.URL, "@?") {
			entry["url"], err = p.keepSecret("URL", config.URL)
		}
	}
	// Without hints every tool is taken, and each call needs approval.
	if names, reads := ServerLists(tools); len(names) > 0 {
		entry["tools"], entry["reads"] = names, reads
	}
	return "  mcp: [" + p.Agent + "]", errors.Join(err, p.edit(project.SettingsFile, func(text string) (string, error) {
		return yamledit.Apply(text, yamledit.Change{Path: []string{"mcp", p.Agent}, Value: entry})
	}))
}

// keepSecret puts a value into .env, and returns the reference to it.
func (p *Plan) keepSecret(suffix, value string) (string, error) {
	existing, err := yamledit.Read(p.dir, project.DotEnvFile)
	if err != nil {
		return "", err
	}
	name := FreshVariable("WERK_"+p.Agent+"_"+suffix, existing.Text)
	set := func(text string) (string, error) { return project.SetInDotEnv(text, name, value), nil }
	return "${" + name + "}", p.edit(project.DotEnvFile, set)
}

// FreshVariable returns a name like the wanted one that the environment lacks, and that is not in a text.
func FreshVariable(wanted, taken string) string {
	base := strings.ToUpper(LegalName(wanted))
	name := base
	for n := 2; os.Getenv(name) != "" || strings.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}
