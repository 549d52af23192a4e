package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/lint"
)

func lintCommand(s *session) *cobra.Command {
	var sarif, strict, tokens bool
	var server string
	command := &cobra.Command{
		Use:   "lint [FILE]",
		Short: "Check tool definitions",
		Long: "Check the project's tools, those of one of its files, " +
			"or a JSON file of Claude, OpenAI or MCP definitions (- for standard input).",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings, sets, err := s.lint(cmd.Context(), args, server)
			switch {
			case err != nil:
			case sarif:
				err = lint.WriteSARIF(s.stdout, findings)
			case s.json:
				err = s.printJSON(findings)
			default:
				s.showFindings(findings, sets, tokens)
			}
			if err == nil &&
				slices.ContainsFunc(findings, func(f lint.Finding) bool { return strict || f.Severity == lint.Error }) {
				return exitFailed
			}
			return err
		},
	}
	command.Flags().BoolVar(&sarif, "sarif", false, "print SARIF, for code scanning")
	command.Flags().BoolVar(&strict, "strict", false, "fail on a warning too")
	command.Flags().BoolVar(&tokens, "tokens", false, "list the token cost of every tool")
	command.Flags().StringVar(&server, "mcp", "", "check what the MCP server `NAME` in werk.yaml lists")
	return command
}

// lint returns the findings, and the sets of tools that it checked by name.
func (s *session) lint(
	ctx context.Context, args []string, server string,
) ([]lint.Finding, map[string][]werk.Tool, error) {
	if server != "" {
		if len(args) > 0 {
			return nil, nil, usagef("give a file or --mcp, not both")
		}
		tools, err := s.listedTools(ctx, server)
		return lint.Check(tools), map[string][]werk.Tool{server: tools}, err
	}
	if len(args) == 1 && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(args[0])) {
		return s.lintProjectFile(ctx, args[0])
	}
	if len(args) == 1 {
		file, err := s.readDefinitions(args[0])
		if err != nil {
			return nil, nil, usageError{err}
		}
		return file.Check(), map[string][]werk.Tool{filepath.Base(args[0]): file.Tools}, nil
	}
	a, err := s.open()
	if _, invalid := errors.AsType[*project.Invalid](err); invalid {
		if findings := ops.LintFiles(s.dir); len(findings) > 0 {
			return findings, nil, nil
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if p := a.Project(); len(p.Agents)+len(p.Family("integrations").Options) == 0 {
		if err := p.CheckNotEmpty(); err != nil && project.Above(p.Dir) != "" {
			return nil, nil, err
		}
		return nil, nil, usagef(
			"%s has no agents or integrations; name a project with -C, or a file of definitions", p.Dir,
		)
	}
	findings, sets, err := ops.LintProject(ctx, a.Project())
	if missing := a.Project().Family("mcp").Unavailable(ctx); missing != "" {
		fmt.Fprintln(s.stderr, "werk: not checked: "+safe(s.redact(missing)))
	}
	return findings, sets, err
}

// lintProjectFile keeps the project's findings on the tools that a file defines, or that an agent has.
func (s *session) lintProjectFile(ctx context.Context, name string) ([]lint.Finding, map[string][]werk.Tool, error) {
	path, _ := filepath.Abs(s.existingPath(name))
	folder, base := filepath.Base(filepath.Dir(path)), filepath.Base(path)
	if !slices.Contains([]string{"agents", "integrations", "workflows"}, folder) ||
		!pathExists(filepath.Join(s.dir, folder, base)) {
		return nil, nil, usagef(
			"%s is no agent, integration or workflow of this project; other definitions must be JSON", name,
		)
	}
	findings, sets, err := s.lint(ctx, nil, "")
	if folder != "agents" {
		return slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.File != folder+"/"+base }), nil, err
	}
	if err != nil || sets == nil {
		return findings, nil, err
	}
	agent := strings.TrimSuffix(base, filepath.Ext(base))
	return ops.Lint(s.app.Project(), sets[agent]), map[string][]werk.Tool{agent: sets[agent]}, nil
}

// listedTools returns a live server's definitions as it gives them, before werk adapts them.
func (s *session) listedTools(ctx context.Context, server string) ([]werk.Tool, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	client, err := a.Project().MCP.Client(server)
	if err != nil {
		return nil, err
	}
	catalogue := client.Catalogue(ctx)
	if client.Personal() != nil {
		catalogue, _ = client.CatalogueFor(ctx, project.Operator.ID)
		if catalogue.Err == nil && catalogue.Listed == nil {
			return nil, usagef("%s lists its tools only for an account; run werk connections add %[1]s", server)
		}
	}
	if catalogue.Err != nil || len(catalogue.Listed) == 0 {
		return nil, catalogue.Err
	}
	listed, err := json.Marshal(catalogue.Listed)
	if err != nil {
		return nil, err
	}
	file, err := lint.Parse(server, listed)
	if err != nil {
		return nil, err
	}
	return file.Tools, nil
}

func (s *session) readDefinitions(name string) (*lint.File, error) {
	var data []byte
	var err error
	if name == "-" {
		data, err = io.ReadAll(s.stdin)
	} else {
		name = s.existingPath(name)
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	return lint.Parse(name, data)
}

// existingPath finds a file from the current folder, or else from the project's.
func (s *session) existingPath(name string) string {
	if inProject := filepath.Join(s.dir, name); !pathExists(name) && pathExists(inProject) {
		return inProject
	}
	return name
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *session) showFindings(findings []lint.Finding, sets map[string][]werk.Tool, everyTool bool) {
	counts := map[lint.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
		place := ""
		if f.File != "" {
			place = fmt.Sprintf("%s:%d: ", f.File, f.Line)
		}
		colour := map[lint.Severity]style{lint.Error: red, lint.Warning: yellow}[f.Severity]
		fmt.Fprintf(
			s.stdout,
			"%s%s: %s: %s %s\n  %s\n",
			safe(place),
			s.paint(colour, string(f.Severity)),
			s.paint(bold, f.Tool),
			safe(f.Message),
			s.paint(dim, "["+f.Rule+"]"),
			s.paint(dim, "fix: "+f.Fix),
		)
	}
	if len(findings) > 0 {
		s.say(plain, "")
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		tools := slices.SortedStableFunc(
			slices.Values(sets[name]), func(a, b werk.Tool) int { return cmp.Compare(b.Tokens(), a.Tokens()) },
		)
		total, rows := 0, [][]string{{"TOKENS", "TOOL"}}
		for _, tool := range tools {
			total += tool.Tokens()
			rows = append(rows, []string{strconv.Itoa(tool.Tokens()), tool.Name})
		}
		if len(tools) == 0 {
			continue
		}
		s.say(
			plain,
			"%s: %s, about %d tokens; the largest is %s, with %d",
			name,
			howMany(len(tools), "tool"),
			total,
			tools[0].Name,
			tools[0].Tokens(),
		)
		if everyTool {
			s.table(rows)
		}
	}
	s.say(bold, "%s, %s", howMany(counts[lint.Error], "error"), howMany(counts[lint.Warning], "warning"))
}

func howMany(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
