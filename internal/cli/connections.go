package cli

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/oauthpage"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/personal"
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
		RunE: s.asUser(&as, func(ctx context.Context, data records.Records, user werk.User, args []string) error {
			return s.addConnection(ctx, data, user, args[0], username)
		}),
	}
	add.Flags().StringVar(&username, "username", "", "the account's `NAME`, for a password or a mailbox")
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Disconnect an account",
		Args:  cobra.ExactArgs(1),
		RunE: s.asUser(&as, func(ctx context.Context, data records.Records, user werk.User, args []string) error {
			if err := data.Connections.Disconnect(ctx, user.ID, args[0]); err != nil {
				return err
			}
			return s.confirm(map[string]string{"disconnected": args[0]}, "%s has no account for %s now.", user.ID, args[0])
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
		return s.confirm(connections, "No integration or MCP server has personal accounts.")
	}
	rows := [][]string{{"NAME", "HOST", "METHOD", "STATUS", "ACCOUNT"}}
	for _, c := range connections {
		rows = append(rows, []string{c.Name, c.Host, string(c.Method), string(c.Status), c.Account})
	}
	s.table(rows)
	return nil
}

func (s *session) addConnection(ctx context.Context, data records.Records, user werk.User, name, username string) error {
	system, err := s.app.Project().PersonalSystem(name, user)
	switch {
	case err != nil:
	case system.Method == personal.OAuth2:
		err = s.connectInBrowser(ctx, system, personal.Visit{User: user, Session: rand.Text(), Username: username})
	default:
		err = s.connectWithSecret(ctx, system, user, username)
	}
	if err != nil {
		return err
	}
	runs, err := data.Runner.Connected(ctx, user, name)
	if err != nil {
		return err
	}
	text := "Connected to " + name + "."
	for _, run := range runs {
		text += "\nA server goes on with the run that waited; without one: werk resume " + run
	}
	return s.confirm(map[string]any{"connected": name, "runs": append([]string{}, runs...)}, "%s", text)
}

func (s *session) connectWithSecret(ctx context.Context, system *personal.System, user werk.User, username string) error {
	if system.Method == personal.Basic && username == "" {
		return usagef("%s takes a name and a password; add --username", system.Name)
	}
	secret, err := s.readPassword()
	if err != nil {
		return err
	}
	credentials := personal.Credentials{Username: username, Token: secret}
	if system.Method == personal.Basic {
		credentials = personal.Credentials{Username: username, Password: secret}
	}
	_, err = system.Connect(ctx, user, credentials)
	return err
}

func (s *session) connectInBrowser(ctx context.Context, system *personal.System, visit personal.Visit) error {
	ctx, cancel := context.WithTimeout(ctx, personal.LoginLifetime)
	defer cancel()
	page, err := oauthpage.Listen(system.RedirectPort)
	if err != nil {
		return err
	}
	defer page.Close()
	visit.Redirect = fmt.Sprintf("http://localhost:%d%s", page.Port, oauthpage.Path)
	address, err := system.Authorize(ctx, visit)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.stderr, "Open this page in a browser on this machine:\n%s\n", safe(address))
	query, err := page.Wait(ctx)
	if err != nil {
		return err
	}
	_, err = system.Finish(ctx, visit.User, visit.Session, query)
	return err
}
