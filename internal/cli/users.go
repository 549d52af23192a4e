package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
)

func usersCommand(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "users",
		Short: "List and change the accounts",
		Args:  cobra.NoArgs,
		RunE:  s.withRecords(s.listUsers),
	}
	command.AddCommand(
		&cobra.Command{Use: "list", Short: "List the accounts", Args: cobra.NoArgs, RunE: command.RunE},
		s.accountCommand("add EMAIL", "Add an account, and print the link with which it first logs in", true),
		s.accountCommand("set EMAIL", "Change an account", false),
		&cobra.Command{
			Use:   "link EMAIL",
			Short: "Print a link that logs in once and lets the user set a password",
			Args:  cobra.ExactArgs(1),
			RunE: s.withRecords(func(ctx context.Context, data records.Records, args []string) error {
				account, err := data.Accounts.Get(ctx, args[0])
				if err != nil {
					return err
				}
				return s.showAccount(ctx, account, true)
			}),
		},
		&cobra.Command{
			Use:   "remove EMAIL",
			Short: "Remove an account and cancel its runs; werk purge erases its threads",
			Args:  cobra.ExactArgs(1),
			RunE: s.withRecords(func(ctx context.Context, data records.Records, args []string) error {
				if err := data.RemoveUser(ctx, args[0], false, project.Operator); err != nil {
					return err
				}
				return s.confirm(
					map[string]string{"removed": accounts.IDOf(args[0])}, "Removed %s.", accounts.IDOf(args[0]),
				)
			}),
		},
	)
	return command
}

func (s *session) withRecords(
	run func(context.Context, records.Records, []string) error,
) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a, err := s.openLog()
		if err != nil {
			return err
		}
		data, err := a.Records(command.Context())
		if err != nil {
			return err
		}
		err = run(command.Context(), data, args)
		if errors.Is(err, accounts.ErrConflict) {
			return usageError{err}
		}
		return err
	}
}

// confirm prints the value with --json, and otherwise the sentence.
func (s *session) confirm(value any, format string, args ...any) error {
	if s.json {
		return s.printJSON(value)
	}
	s.say(plain, format, args...)
	return nil
}

func (s *session) listUsers(ctx context.Context, data records.Records, _ []string) error {
	all, err := data.Accounts.List(ctx)
	if err != nil {
		return err
	}
	if s.json || len(all) == 0 {
		return s.confirm(all, "There are no accounts yet. Add one with: werk users add EMAIL --role admin")
	}
	rows := [][]string{{"EMAIL", "NAME", "ROLE", "TEAMS"}}
	for _, account := range all {
		rows = append(rows, []string{account.ID, account.Name, roleOf(account), strings.Join(account.Teams, ", ")})
	}
	s.table(rows)
	return nil
}

func roleOf(account accounts.Account) string {
	if account.Disabled {
		return string(account.Role) + ", disabled"
	}
	return string(account.Role)
}

func (s *session) accountCommand(use, short string, create bool) *cobra.Command {
	var given accounts.Account
	var askPassword bool
	command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	flags.StringVar(&given.Name, "name", "", "the person's name")
	flags.StringVar((*string)(&given.Role), "role", string(accounts.Member), "admin or member")
	flags.StringSliceVar(&given.Teams, "teams", nil, "all of the person's teams, separated by commas")
	flags.BoolVar(&askPassword, "password", false, "read a password from the standard input")
	if !create {
		flags.BoolVar(
			&given.Disabled, "disabled", false, "keep the account from being used; --disabled=false allows it again",
		)
	}
	edit := func(account *accounts.Account) {
		for flag, apply := range map[string]func(){
			"name": func() { account.Name = given.Name }, "role": func() { account.Role = given.Role },
			"teams": func() { account.Teams = given.Teams }, "disabled": func() { account.Disabled = given.Disabled },
		} {
			if flags.Changed(flag) {
				apply()
			}
		}
	}
	command.RunE = s.withRecords(func(ctx context.Context, data records.Records, args []string) (err error) {
		var password string
		if askPassword {
			password, err = s.readSecret("Password")
			if err != nil || password == "" {
				return usagef("--password reads the password from the standard input, but there was none")
			}
		}
		var account accounts.Account
		given.Email = args[0]
		if create {
			account, err = data.Accounts.Create(ctx, given, password)
		} else {
			if askPassword {
				err = data.Accounts.SetPassword(ctx, given.Email, password, "")
			}
			if err == nil {
				account, err = data.Accounts.Update(ctx, given.Email, edit)
			}
		}
		if err != nil {
			return err
		}
		return s.showAccount(ctx, account, create && !askPassword)
	})
	return command
}

func (s *session) readSecret(label string) (string, error) {
	if file, ok := s.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(s.stderr, label+": ")
		defer fmt.Fprintln(s.stderr)
		typed, err := term.ReadPassword(int(file.Fd()))
		return string(typed), err
	}
	line, _ := s.in.ReadString('\n') // the last line may have no end
	return strings.TrimRight(line, "\r\n"), nil
}

func (s *session) showAccount(ctx context.Context, account accounts.Account, withLink bool) (err error) {
	shown := struct {
		accounts.Account
		Link string `json:"link,omitempty"`
	}{Account: account}
	text := account.ID + " (" + strings.Join(append([]string{roleOf(account)}, account.Teams...), ", ") + ")"
	if withLink {
		shown.Link, err = s.app.LoginLink(ctx, "", account.ID)
		if err != nil {
			return err
		}
		text += " can log in once, within 7 days, at:\n\n  " + shown.Link + "\n"
	}
	return s.confirm(shown, "%s", text)
}
