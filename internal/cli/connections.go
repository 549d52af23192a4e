package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/records"
)

func connectionsCommand(s *session) *cobra.Command {
	var as, username string
	var confirmed bool
	command := &cobra.Command{
		Use:   "connections",
		Short: "List a user's own accounts at integrations and MCP servers",
		Args:  cobra.NoArgs,
		RunE:  s.asUser(&as, s.listConnections),
	}
	command.PersistentFlags().StringVar(&as, "as", "", "act as this `USER`")
	add := &cobra.Command{
		Use:   "add NAME",
		Short: "Connect an account; a token or password is read from standard input",
		Args:  cobra.ExactArgs(1),
		RunE: s.asUser(&as, func(ctx context.Context, _ records.Records, user werk.User, args []string) error {
			return s.addConnection(ctx, user, args[0], username)
		}),
	}
	add.Flags().StringVar(&username, "username", "", "the account's `NAME`, for a password or a mailbox")
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Disconnect an account",
		Args:  cobra.ExactArgs(1),
		RunE: s.asUser(&as, func(ctx context.Context, _ records.Records, user werk.User, args []string) error {
			name := args[0]
			if err := s.app.Disconnect(ctx, user, name); err != nil {
				return err
			}
			return s.confirm(map[string]string{"disconnected": name}, "%s has no account for %s now.", user.ID, name)
		}),
	}
	reset := &cobra.Command{
		Use:   "reset",
		Short: "Disconnect everybody, after the key to their accounts was lost or must be changed",
		Args:  cobra.NoArgs,
		RunE: s.withRecords(func(ctx context.Context, data records.Records, _ []string) error {
			if !confirmed {
				return usagef("this deletes every user's accounts; add --yes")
			}
			if err := data.Connections.Reset(ctx); err != nil {
				return err
			}
			return s.confirm(map[string]bool{"reset": true}, "Everybody will be asked to connect again.")
		}),
	}
	reset.Flags().BoolVar(&confirmed, "yes", false, "really do it")
	command.AddCommand(add, remove, reset)
	return command
}

func (s *session) listConnections(ctx context.Context, _ records.Records, user werk.User, _ []string) error {
	connections, err := s.app.Connections(ctx, user)
	if err != nil {
		return err
	}
	if s.json || len(connections) == 0 {
		return s.confirm(connections, "There is no system to which %s can connect an account.", user.ID)
	}
	rows := [][]string{{"NAME", "HOST", "METHOD", "STATUS", "ACCOUNT"}}
	for _, c := range connections {
		rows = append(rows, []string{c.Name, c.Host, string(c.Method), string(c.Status), c.Account})
	}
	s.table(rows)
	return nil
}

func (s *session) addConnection(ctx context.Context, user werk.User, name, username string) error {
	runs, err := s.connect(ctx, user, name, username)
	if err != nil {
		return err
	}
	text := "Connected to " + name + "."
	for _, run := range runs {
		text += "\nA server goes on with the run that waited; without one: werk resume " + run
	}
	return s.confirm(map[string]any{"connected": name, "runs": append([]string{}, runs...)}, "%s", text)
}
