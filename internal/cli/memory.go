package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/records"
)

func memoryCommand(s *session) *cobra.Command {
	var as string
	command := &cobra.Command{
		Use:   "memory",
		Short: "List the notes that agents keep about a user",
		Args:  cobra.NoArgs,
		RunE:  s.asUser(&as, s.listNotes),
	}
	command.PersistentFlags().StringVar(&as, "as", "", "act as this `USER`")
	edit := func(ctx context.Context, data records.Records, user werk.User, args []string) error {
		if err := data.Notes.Edit(ctx, user.ID, args[0], strings.Join(args[1:], " ")); err != nil {
			return err
		}
		return s.confirm(map[string]string{"edited": args[0]}, "Edited %s.", args[0])
	}
	forget := func(ctx context.Context, data records.Records, user werk.User, args []string) error {
		if err := data.Notes.Delete(ctx, user.ID, args[0]); err != nil {
			return err
		}
		return s.confirm(map[string]string{"deleted": args[0]}, "Deleted %s.", args[0])
	}
	command.AddCommand(
		&cobra.Command{
			Use: "edit ID TEXT", Short: "Change a note", Args: cobra.MinimumNArgs(2), RunE: s.asUser(&as, edit),
		},
		&cobra.Command{Use: "forget ID", Short: "Delete a note", Args: cobra.ExactArgs(1), RunE: s.asUser(&as, forget)},
	)
	return command
}

func (s *session) listNotes(ctx context.Context, data records.Records, user werk.User, _ []string) error {
	notes, err := data.Notes.List(ctx, user.ID)
	if err != nil {
		return err
	}
	if s.json || len(notes) == 0 {
		return s.confirm(notes, "There are no notes.")
	}
	rows := [][]string{{"ID", "MADE", "NOTE"}}
	for _, note := range notes {
		rows = append(rows, []string{note.ID, note.Created.Format(time.DateOnly), note.Text})
	}
	s.table(rows)
	return nil
}
