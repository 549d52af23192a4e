package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/records"
)

func tokenCommand(s *session) *cobra.Command {
	var as, name string
	command := &cobra.Command{
		Use:   "token",
		Short: "Print a new API token",
		Long:  "Print a new API token. The operator's has an admin's rights and may decide any request.",
		Args:  cobra.NoArgs,
		RunE: s.withRecords(func(ctx context.Context, data records.Records, _ []string) error {
			token, err := data.Accounts.Issue(ctx, accounts.Token, cmp.Or(as, accounts.Operator), name)
			if err != nil {
				return err
			}
			return s.confirm(token, "%s", token.Secret)
		}),
	}
	command.Flags().StringVar(&as, "as", "", "make it for this `USER`, and not for the operator")
	command.Flags().StringVar(&name, "name", "command line", "what it is for")
	command.AddCommand(
		&cobra.Command{
			Use:   "list",
			Short: "List all users' API tokens",
			Args:  cobra.NoArgs,
			RunE:  s.withRecords(s.listTokens),
		},
		&cobra.Command{
			Use: "revoke ID", Short: "Revoke an API token", Args: cobra.ExactArgs(1),
			RunE: s.withRecords(func(ctx context.Context, data records.Records, args []string) error {
				if err := data.Accounts.Revoke(ctx, args[0], ""); err != nil {
					return err
				}
				return s.confirm(map[string]string{"revoked": args[0]}, "Revoked %s.", args[0])
			}),
		},
	)
	return command
}

func (s *session) listTokens(ctx context.Context, data records.Records, _ []string) error {
	tokens, err := data.Accounts.Tokens(ctx, "")
	if err != nil {
		return err
	}
	if s.json || len(tokens) == 0 {
		return s.confirm(tokens, "There are no API tokens.")
	}
	rows := [][]string{{"ID", "USER", "NAME", "CREATED", "LAST USED"}}
	for _, token := range tokens {
		used := "never"
		if !token.LastUsed.IsZero() {
			used = token.LastUsed.Format(time.DateOnly)
		}
		rows = append(rows, []string{token.ID, token.Account, token.Name, token.Created.Format(time.DateOnly), used})
	}
	s.table(rows)
	return nil
}
