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

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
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

func sourceOf(from string) source {
	from = driverInScheme.ReplaceAllString(from, "$1://")
	scheme, rest, _ := strings.Cut(from, ":")
	switch scheme {
	case "":
		return source{"assistant", func(context.Context, *Plan) (string, error) {
			return "  files: true                # attachments, and the folder files/\n  # integrations: [billing]  # integrations/billing.yaml", nil
		}}
	case "sqlite":
		return source{nameOf(rest), func(ctx context.Context, p *Plan) (string, error) {
			return p.draftSQLite(ctx, strings.TrimPrefix(rest, "//"))
		}}
	case "postgres", "postgresql", "mysql", "mariadb":
		database, _, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
		_, database, _ = strings.Cut(strings.TrimPrefix(database, "//"), "/")
		return source{nameOf(database), func(ctx context.Context, p *Plan) (string, error) { return p.draftServer(ctx, from) }}
	case "http", "https":
		return source{"remote", func(ctx context.Context, p *Plan) (string, error) {
			switches, err := p.draftMCP(ctx, mcp.Config{URL: from})
			if err != nil {
				err = fmt.Errorf("%w\nA URL is taken for an MCP server. Save an OpenAPI description as a file, and name that", err)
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
	return cmp.Or(legalName(base), "data")
}

// draftFile takes a SQLite database or an OpenAPI description.
func (p *Plan) draftFile(ctx context.Context, name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", errors.New("--from takes a SQLite or OpenAPI file that exists, a database URL, the URL of an MCP server, or mcp:COMMAND")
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

var sentenceEnd = regexp.MustCompile(`\.\s|\n`)

// addCaseFor words a question from the start of a tool's description.
func (p *Plan) addCaseFor(tool werk.Tool) {
	if first := sentenceEnd.Split(strings.TrimSpace(tool.Description), 2)[0]; first != "" {
		p.addCase(strings.TrimSuffix(first, ".")+".", tool.Name, "")
	}
}

// draftMCP lists the tools that the server calls read-only, for a person to confirm.
func (p *Plan) draftMCP(ctx context.Context, config mcp.Config) (string, error) {
	if _, err := os.Stat(p.dir); err == nil {
		config.Dir = p.dir
	}
	client, err := mcp.NewClient(p.Agent, config)
	if err != nil {
		return "", err
	}
	defer client.Close()
	catalogue := client.Catalogue(ctx)
	if catalogue.Err != nil {
		return "", fmt.Errorf("the MCP server cannot be reached: %w", catalogue.Err)
	}
	var reads []string
	for _, listed := range catalogue.Listed {
		name := gjson.GetBytes(listed, "name").Str
		if tool, usable := catalogue.Tool(name); usable && gjson.GetBytes(listed, "annotations.readOnlyHint").Bool() {
			reads = append(reads, name)
			p.addCaseFor(tool)
		}
	}
	entry := map[string]any{"command": config.Command}
	if config.URL != "" {
		entry = map[string]any{"url": config.URL}
		if strings.ContainsAny(config.URL, "@?") {
			entry["url"], err = p.keepSecret("URL", config.URL)
		}
	}
	if len(reads) > 0 { // without hints every tool is taken, and each call needs approval
		entry["tools"], entry["reads"] = reads, reads
	}
	return "  mcp: [" + p.Agent + "]", errors.Join(err, p.edit(project.SettingsFile, func(text string) (string, error) {
		return yamledit.Apply(text, yamledit.Change{Path: []string{"mcp", p.Agent}, Value: entry})
	}))
}

// keepSecret puts a value into .env, and returns the reference to it.
func (p *Plan) keepSecret(suffix, value string) (string, error) {
	name := "WERK_" + strings.ToUpper(p.Agent) + "_" + suffix
	return "${" + name + "}", p.addLine(".env", name+"="+value)
}
