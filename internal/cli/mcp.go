package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
)

func mcpCommand(s *session) *cobra.Command {
	var as string
	command := &cobra.Command{
		Use:   "mcp AGENT",
		Short: "Offer an agent's tools over MCP, on standard input and output",
		Long: "Offer an agent's tools to an MCP client. Each call passes the gate and is logged; " +
			"a write waits until a person approves it in werk.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			user, err := s.user(ctx, as)
			if err != nil {
				return err
			}
			if err := s.app.Project().CheckVariables(args[0]); err != nil {
				return err
			}
			return s.app.ServeMCP(ctx, args[0], user, io.NopCloser(s.stdin), s.stdout)
		},
	}
	command.Flags().StringVar(&as, "as", "", "make the calls for this `USER`")
	return command
}

func loginCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "login NAME",
		Short: "Log in to an integration or MCP server that uses OAuth",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			a, err := s.open()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), 10*time.Minute)
			defer cancel()
			needed, err := a.Project().LogIn(ctx, args[0], func(address string) {
				fmt.Fprintf(s.stderr, "Open this page in a browser on this machine:\n%s\n", safe(address))
			})
			switch {
			case err != nil:
				return err
			case s.json:
				return s.printJSON(map[string]bool{"logged_in": needed})
			case needed:
				_, err = fmt.Fprintf(s.stdout, "Logged in to %s.\n", args[0])
			default:
				_, err = fmt.Fprintf(s.stdout, "%s needs no login.\n", args[0])
			}
			return err
		},
	}
}
