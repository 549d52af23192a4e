package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/terms"
	"github.com/werk/werk/tools/knowledge"
)

func indexCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "index [SOURCE...]",
		Short: "Bring the knowledge index up to date, and name the files that cannot be read",
		RunE:  func(cmd *cobra.Command, names []string) error { return s.index(cmd.Context(), names) },
	}
}

func searchCommand(s *session) *cobra.Command {
	var limit int
	var as string
	command := &cobra.Command{
		Use:   "search SOURCE QUERY",
		Short: "Search a knowledge source as an agent would",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.search(cmd.Context(), args[0], strings.Join(args[1:], " "), limit, as)
		},
	}
	command.Flags().IntVarP(&limit, "limit", "n", 10, "the most hits to show")
	command.Flags().StringVar(&as, "as", "", "search with the access of this `USER`")
	return command
}

// openForKnowledge is open for a command that needs the variables of the knowledge settings.
func (s *session) openForKnowledge() (*app.App, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	return a, a.Project().Family("knowledge").Unset
}

func (s *session) index(ctx context.Context, names []string) error {
	a, err := s.openForKnowledge()
	if err != nil {
		return err
	}
	k := a.Project().Knowledge
	if err := a.Project().CheckNotEmpty(); err != nil && len(k.Sources) == 0 {
		return err
	}
	var sources []knowledge.Source
	for _, name := range names {
		src, err := k.Source(name, project.Operator)
		if err != nil {
			return err
		}
		sources = append(sources, src)
	}
	if len(names) == 0 {
		sources, err = k.Sources, k.Keep(ctx, k.Sources...)
		if err != nil {
			return err
		}
	}
	reports := []knowledge.Report{}
	var errs []error
	for _, src := range sources {
		report, err := s.sync(ctx, k, src, true)
		reports, errs = append(reports, report), append(errs, err)
		if !s.json && (err == nil || report.Passages > 0) {
			s.showReport(report)
		}
		if slices.ContainsFunc(
			report.Problems, func(d knowledge.Document) bool { return d.State == knowledge.Failed },
		) {
			errs = append(errs, fmt.Errorf("some documents of %s were not indexed; try again", src.Name))
		}
	}
	if s.json {
		errs = append(errs, s.printJSON(reports))
	} else if len(sources) == 0 {
		s.say(plain, "There are no sources. Put documents into a folder such as knowledge/handbook/.")
	}
	return errors.Join(errs...)
}

// sync indexes a source, and shows how far it is once that takes a while.
func (s *session) sync(
	ctx context.Context, k *project.Knowledge, src knowledge.Source, thorough bool,
) (knowledge.Report, error) {
	every, shown, last := 5*time.Second, false, time.Now()
	start, end := "", "\n"
	if s.colour { // one line, written over
		every, start, end = 200*time.Millisecond, "\r\x1b[K", ""
	}
	report, err := k.Sync(ctx, src, knowledge.SyncOptions{Thorough: thorough, Progress: func(p knowledge.Progress) {
		if time.Since(last) >= every {
			work := map[bool]string{false: "reading", true: "embedding"}[p.Embedding]
			fmt.Fprint(
				s.stderr,
				start+oneLine(
					fmt.Sprintf("%s: %s %d of %d %s", src.Name, work, p.Done, p.Total, p.Path), s.width-1,
				)+end,
			)
			shown, last = true, time.Now()
		}
	}})
	if shown {
		fmt.Fprint(s.stderr, start)
	}
	return report, err
}

func (s *session) showReport(r knowledge.Report) {
	embedded := ""
	if r.Embedded > 0 {
		embedded = fmt.Sprintf(", %d embedded", r.Embedded)
	}
	s.say(
		bold,
		"%s: %d indexed, %d unchanged, %d removed%s; %d passages",
		r.Source,
		r.Indexed,
		r.Unchanged,
		r.Removed,
		embedded,
		r.Passages,
	)
	if r.CostUSD > 0 {
		s.say(plain, "  Its vectors have cost %s in all.", dollars(r.CostUSD))
	}
	for _, d := range r.Problems {
		if d.State == knowledge.Ready {
			s.say(yellow, "  %s: %s", d.Path, strings.Join(d.Notes, " "))
		} else {
			s.say(red, "  %s is not indexed: %s", d.Path, d.Reason)
		}
	}
}

func (s *session) search(ctx context.Context, name, query string, limit int, as string) error {
	if strings.TrimSpace(query) == "" || limit < 1 {
		return usagef("give a query, and a limit of 1 or more")
	}
	a, err := s.openForKnowledge()
	if err != nil {
		return err
	}
	user, err := s.user(ctx, as)
	if err != nil {
		return err
	}
	k := a.Project().Knowledge
	src, err := k.Source(name, user)
	if err != nil {
		return err
	}
	report, syncErr := s.sync(ctx, k, src, false)
	if syncErr != nil && report.Passages == 0 { // else only the embedding model has failed
		return syncErr
	}
	results, err := k.Search(ctx, query, limit, src)
	if err != nil {
		return err
	}
	if syncErr != nil && len(results.Warnings) == 0 {
		results.Warnings = []string{fmt.Sprintf("Some documents are searched by keywords alone: %v.", syncErr)}
	}
	if n := len(report.Problems); n > 0 {
		results.Warnings = append(
			results.Warnings, fmt.Sprintf("%d file(s) are unreadable or have a note; werk index names them.", n),
		)
	}
	for _, warning := range results.Warnings {
		fmt.Fprintln(s.stderr, safe(s.redact(warning)))
	}
	if s.json {
		return s.printJSON(results.Hits)
	}
	if len(results.Hits) == 0 {
		s.say(plain, "No passage matches.")
	}
	for i, hit := range results.Hits {
		s.say(bold, "%d. %s, %s", i+1, hit.Document, hit.Location)
		s.say(plain, "   %s\n", oneLine(fromBestSentence(hit.Text, query), 2*s.width-10))
	}
	return nil
}

// fromBestSentence returns a passage from the sentence on that has most words of the query.
func fromBestSentence(text, query string) string {
	wanted := terms.Of(query)
	best, most, at := 0, 0, 0
	for sentence := range strings.Lines(strings.ReplaceAll(text, ". ", ".\n")) {
		found := terms.Of(sentence)
		isMissing := func(term string) bool { return !slices.Contains(found, term) }
		count := len(slices.DeleteFunc(slices.Clone(wanted), isMissing))
		if count > most {
			best, most = at, count
		}
		at += len(sentence)
	}
	if best > 0 {
		return "… " + text[best:]
	}
	return text
}
