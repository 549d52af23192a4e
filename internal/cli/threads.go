package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
)

func threadsCommand(s *session) *cobra.Command {
	var as string
	var filter journal.ThreadFilter
	command := &cobra.Command{
		Use:   "threads",
		Short: "List or search a user's threads",
		Args:  cobra.NoArgs,
		RunE: s.asUser(&as, func(ctx context.Context, data records.Records, user werk.User, _ []string) error {
			filter.Owner = user.ID
			return s.listThreads(ctx, data, filter)
		}),
	}
	command.PersistentFlags().StringVar(&as, "as", "", "act as this `USER`")
	command.Flags().StringVar(&filter.Search, "search", "", "only those whose chat shows these `WORDS`")
	command.Flags().IntVar(&filter.Limit, "limit", 50, "list at most `N`")
	command.AddCommand(&cobra.Command{
		Use: "rename THREAD TITLE", Short: "Give a thread another title", Args: cobra.MinimumNArgs(2),
		RunE: s.withRecords(func(ctx context.Context, data records.Records, args []string) error {
			if err := data.Store.Rename(ctx, args[0], strings.Join(args[1:], " ")); err != nil {
				return err
			}
			return s.confirm(map[string]string{"renamed": args[0]}, "Renamed %s.", args[0])
		}),
	})
	return command
}

// asUser is withRecords for a command with the flag --as.
func (s *session) asUser(
	as *string, run func(context.Context, records.Records, werk.User, []string) error,
) func(*cobra.Command, []string) error {
	return s.withRecords(func(ctx context.Context, data records.Records, args []string) error {
		user, err := data.User(ctx, *as)
		if err != nil {
			return err
		}
		return run(ctx, data, user, args)
	})
}

func (s *session) listThreads(ctx context.Context, data records.Records, filter journal.ThreadFilter) error {
	found, err := data.Store.Search(ctx, filter)
	if err != nil {
		return err
	}
	if s.json || len(found) == 0 {
		return s.confirm(append([]journal.Found{}, found...), "There are no such threads.")
	}
	rows := [][]string{{"THREAD", "USED", "AGENT", "TITLE", "FOUND"}}
	for _, thread := range found {
		title := clip.To(strings.Join(strings.Fields(thread.Title), " "), 50)
		rows = append(rows, []string{
			thread.ID, thread.Updated.Format(time.DateOnly), thread.Agent, title, thread.Snippet,
		})
	}
	s.table(rows)
	return nil
}

func forkCommand(s *session) *cobra.Command {
	var as, before string
	command := &cobra.Command{
		Use:   "fork THREAD --before RUN",
		Short: "Make a new thread of all that came before a run",
		Args:  cobra.ExactArgs(1),
		RunE: s.asUser(&as, func(ctx context.Context, data records.Records, user werk.User, args []string) error {
			if before == "" {
				return usagef("name the first run to leave out with --before")
			}
			forked, err := data.Runner.Fork(ctx, args[0], before, user)
			if err != nil {
				return err
			}
			var text strings.Builder
			fmt.Fprintf(&text, "Go on with: werk chat %s --thread %s", forked.Agent, forked.ID)
			if as != "" {
				text.WriteString(" --as " + as)
			}
			if len(forked.Writes) > 0 {
				text.WriteString("\nThese writes have happened since that point, and still stand:")
			}
			for _, write := range forked.Writes {
				fmt.Fprintf(&text, "\n  %s %s (%s)", write.Tool, clip.To(string(write.Input), 200), write.Status)
			}
			return s.confirm(forked, "%s", text.String())
		}),
	}
	command.Flags().StringVar(&before, "before", "", "leave out this `RUN` and all after it")
	command.Flags().StringVar(&as, "as", "", "act as this `USER`")
	return command
}
