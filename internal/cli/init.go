package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/scaffold"
)

func initCommand(s *session) *cobra.Command {
	var options scaffold.Options
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project",
		Long: "Start a project with one agent. It overwrites nothing.\n" +
			"--from drafts read-only tools and a first eval suite, in a new project or an existing one.",
		Example: `  werk init
  werk init --from shop.db
  werk init --from postgres://reader:password@localhost/shop
  werk init --from openapi.json
  werk init --from https://wiki.example.com/mcp --name wiki
  werk init --from "mcp:npx some-server" --name tracker`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Dir = append(args, ".")[0]
			if !filepath.IsAbs(options.Dir) {
				options.Dir = filepath.Join(s.dir, options.Dir)
			}
			plan, err := scaffold.Draft(command.Context(), options)
			if err != nil {
				return usageError{err}
			}
			names, err := plan.Write()
			if err != nil {
				return err
			}
			schemas, err := writeSchemas(options.Dir)
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(append(names, schemas...))
			}
			s.say(plain, "Wrote %s and %s/.\n\nNext:", strings.Join(names, ", "), scaffold.SchemaFolder)
			if options.Dir != "." {
				s.say(plain, "  cd %s", options.Dir)
			}
			s.say(plain, "  %s", strings.Join(append(plan.Todo, "werk check", "werk chat "+plan.Agent), "\n  "))
			s.say(plain, "\nOr enter the key and connect a system in the app, with no editor:\n  werk serve")
			return nil
		},
	}
	command.Flags().
		StringVar(&options.From, "from", "", "draft tools from a database, an OpenAPI file or an MCP server")
	command.Flags().StringVar(&options.Name, "name", "", "the `NAME` of the agent, and of the tools' source")
	command.Flags().
		StringVar(&options.Model, "model", "",
			"the `NAME` of the agent's model (default: that of the project's agents, or claude-sonnet-5-6)")
	return command
}

func writeSchemas(dir string) ([]string, error) {
	schemas, err := project.Schemas()
	if err != nil {
		return nil, err
	}
	return scaffold.WriteSchemas(dir, schemas)
}

func schemasCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "schemas",
		Short: "Write the JSON Schemas with which editors complete and check project files",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			names, err := writeSchemas(s.dir)
			switch {
			case err != nil:
				return err
			case s.json:
				return s.printJSON(names)
			}
			s.say(plain, "%s", strings.Join(names, "\n"))
			return nil
		},
	}
}
