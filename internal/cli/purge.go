package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
)

func purgeCommand(s *session) *cobra.Command {
	var filter journal.PurgeFilter
	var days uint
	command := &cobra.Command{
		Use:   "purge --thread ID | --user USER | --idle-days N",
		Short: "Erase a thread, a user's content, or old threads",
		Long: "Erase threads for good, with their runs, requests and files. An unfinished run is cancelled first.\n" +
			"Costs stay in the totals, and a write that may happen only once still cannot be repeated.",
		Args: cobra.MatchAll(
			cobra.NoArgs, func(command *cobra.Command, _ []string) error { return command.ValidateFlagGroups() },
		),
		RunE: s.withRecords(func(ctx context.Context, data records.Records, _ []string) error {
			if days > 0 {
				filter.IdleSince = time.Now().AddDate(0, 0, -int(days))
			}
			owner, err := data.Accounts.Owner(ctx, filter.Owner)
			if err != nil {
				return err
			}
			filter.Owner = owner
			erased, err := data.Purge(ctx, filter, project.Operator)
			if err != nil {
				return err
			}
			_, err = data.Accounts.Get(ctx, filter.Owner)
			if filter.Owner != "" && len(erased) == 0 && errors.Is(err, werk.ErrNotFound) {
				return fmt.Errorf("%w, and no thread is theirs", err)
			}
			return s.confirm(
				map[string][]string{"threads": append([]string{}, erased...)}, "Threads erased: %d.", len(erased),
			)
		}),
	}
	command.Flags().StringVar(&filter.Thread, "thread", "", "erase the thread with this `ID`")
	command.Flags().StringVar(&filter.Owner, "user", "", "erase all threads and uploads of this `USER`")
	command.Flags().UintVar(&days, "idle-days", 0, "erase the finished threads that nobody has used for `N` days")
	command.MarkFlagsOneRequired("thread", "user", "idle-days")
	command.MarkFlagsMutuallyExclusive("thread", "user", "idle-days")
	return command
}
