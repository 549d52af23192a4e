package cli

import (
	"github.com/spf13/cobra"

	"github.com/werk/werk/internal/ops"
)

func backupCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the project's threads, uploads and accounts to a file, while it is in use",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			a, err := s.openLog()
			if err != nil {
				return err
			}
			rows, err := a.Backup(command.Context(), args[0])
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(map[string]any{"file": args[0], "rows": rows})
			}
			s.say(plain, "Wrote %d rows to %s.", rows, args[0])
			return nil
		},
	}
}

func restoreCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty database from a backup",
		Long: "Fill an empty database from a backup. " +
			"With --database, this moves a project from SQLite to PostgreSQL.\n" +
			"Runs that were under way in the backup are cancelled, since they may have gone on after it.\n" +
			"Runs that waited stay as they are until a person acts.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			a, err := s.openProject()
			if err != nil {
				return err
			}
			restored, err := a.Restore(command.Context(), args[0])
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(restored)
			}
			s.showRestored(restored)
			return nil
		},
	}
}

func (s *session) showRestored(restored ops.Restored) {
	s.say(plain, "Restored %d rows.", restored.Rows)
	if !restored.Verified {
		s.say(yellow, "This backup is too old to have a checksum, so only its structure was checked.")
	}
	for _, run := range restored.Cancelled {
		s.say(yellow, "Cancelled %s, which was under way.", run)
	}
	if len(restored.Held) == 0 {
		return
	}
	s.say(
		yellow,
		"Runs that wait for a person: %d. The backup knows of no decision or write after it was made.",
		restored.Waiting,
	)
	s.say(
		plain,
		"They stay as they are, even past their deadlines, and nobody gets a new notice. Find out what has happened",
	)
	s.say(plain, "since the backup. Then decide what werk pending lists, or use werk resume RUN or werk cancel RUN.")
	s.say(plain, "A run that goes on asks before each write:")
	for _, run := range restored.Held {
		s.say(plain, "  %s", run)
	}
}
