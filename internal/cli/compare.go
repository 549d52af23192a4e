package cli

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/werk/werk/eval"
)

func compareCommand(s *session) *cobra.Command {
	var html string
	command := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Compare two eval results, case by case",
		Long: "Compare two results of werk eval. " +
			"Each is a result's ID, an agent's name for its newest result, or a file from werk eval --json.",
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			before, err := s.evalResult(args[0])
			if err != nil {
				return err
			}
			after, err := s.evalResult(args[1])
			if err != nil {
				return err
			}
			comparison, err := eval.Compare(before, after)
			if err != nil {
				return usageError{err}
			}
			err = writeReport(html, func(w io.Writer) error { return eval.WriteComparisonHTML(w, before, after) })
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(comparison)
			}
			s.say(plain, "%s", strings.TrimSuffix(comparison.String(), "\n"))
			return nil
		},
	}
	command.Flags().StringVar(&html, "html", "", "write a report to `FILE`")
	return command
}

// evalResult reads a file if there is one, and opens the project only otherwise.
func (s *session) evalResult(name string) (result *eval.Result, err error) {
	if info, statErr := os.Stat(s.existingPath(name)); statErr == nil && !info.IsDir() {
		result, err = eval.ReadResult(s.existingPath(name))
	} else if _, err = s.open(); err != nil {
		return nil, err
	} else {
		result, err = s.app.Evals().Results().Load(name)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return result, nil
}
