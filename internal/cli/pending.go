package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/desk"
	"github.com/werk/werk/journal"
)

// maxWithEvidence bounds the requests of one list whose evidence is looked for, since each reads its thread.
const maxWithEvidence = 50

// A pendingRow is a request as --json prints it.
type pendingRow struct {
	journal.InboxRow
	WaitsFor *desk.Blocker   `json:"waits_for,omitempty"`
	Evidence []desk.Evidence `json:"evidence,omitempty"`
}

func pendingCommand(s *session) *cobra.Command {
	var filter journal.InboxFilter
	command := &cobra.Command{
		Use:   "pending [ID]",
		Short: "List the approvals, questions and unknown outcomes that wait for a person",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, ids []string) error {
			if len(ids) > 0 {
				filter.ID = ids[0]
			}
			filter.Open = !filter.Decided && filter.ID == ""
			return s.listRequests(command.Context(), filter)
		},
	}
	command.Flags().StringVar(&filter.Root, "run", "", "only the requests of the run with this `ID`")
	command.Flags().IntVar(&filter.Limit, "limit", 0, "only the first `N`")
	command.Flags().BoolVar(&filter.Decided, "decided", false, "the decided ones, latest first, with what came of each")
	return command
}

func (s *session) journal(ctx context.Context) (*journal.Store, error) {
	runner, err := s.log(ctx)
	if err != nil {
		return nil, err
	}
	return runner.Journal().(*journal.Store), nil
}

func (s *session) listRequests(ctx context.Context, filter journal.InboxFilter) error {
	store, err := s.journal(ctx)
	if err != nil {
		return err
	}
	found, err := store.Inbox(ctx, filter)
	if err != nil {
		return err
	}
	if len(found) == 0 && filter.ID != "" {
		return fmt.Errorf("request %s: %w", filter.ID, werk.ErrNotFound)
	}
	records := desk.New(store)
	blockers, err := records.Blockers(ctx, found)
	if err != nil {
		return err
	}
	rows := make([]pendingRow, len(found))
	for i := range found {
		row := &rows[i]
		row.InboxRow = found[i]
		if blocker, waits := blockers[row.ID]; waits {
			row.WaitsFor = desk.BlockerOf(blocker, true)
		}
		if row.Kind == werk.KindApproval && !filter.Decided && i < maxWithEvidence {
			row.Evidence, _, err = records.Evidence(ctx, &row.Request, true)
		}
		if err != nil {
			return err
		}
	}
	if s.json {
		return s.printJSON(rows)
	}
	s.showRows(rows, filter.Decided)
	return nil
}

func (t *terminal) showRows(rows []pendingRow, decided bool) {
	switch {
	case len(rows) == 0 && decided:
		t.say(plain, "Nothing has been decided.")
	case len(rows) == 0:
		t.say(plain, "Nothing is waiting.")
	}
	for _, row := range rows {
		t.showRequest(row.Request, row.Evidence...)
		created := row.Created.Local().Format(momentLayout)
		t.say(dim, "%s, %s, %s: %s", row.Root, created, oneLine(row.Owner, 80), oneLine(row.Message, 80))
		if row.Reasoning != "" {
			t.say(dim, "The agent wrote: %s", oneLine(row.Reasoning, 1000))
		}
		switch {
		case row.Decision != nil:
			t.say(plain, "%s", oneLine(describeDecision(row.Kind, row.Decision), 2000))
			t.showWhatCameOf(row)
		case !row.Deadline.IsZero() && row.Deadline.Before(time.Now()):
			t.say(plain, "Its deadline has passed, which denies it: werk resume %s", row.Root)
		default:
			t.say(plain, "%s", howToDecide(row.Request))
		}
	}
	if len(rows) > maxWithEvidence && !decided {
		t.say(dim, "\nEvidence is shown for the first %d. For another: werk pending ID", maxWithEvidence)
	}
}

func (t *terminal) showWhatCameOf(row pendingRow) {
	if row.Kind != werk.KindApproval || row.Decision.Verdict != werk.Approve {
		return
	}
	switch {
	case row.WaitsFor != nil:
		t.say(yellow, "Not carried out yet: it waits for %s %s", row.WaitsFor.Request, oneLine(row.WaitsFor.Title, 100))
	case row.Outcome == nil:
		t.say(yellow, "Not carried out yet. If nothing serves this project: werk resume %s", row.Root)
	case row.Outcome.Status == werk.CallDone:
		t.say(green, "Carried out.")
	case row.Outcome.Status == werk.CallUnknown:
		t.say(yellow, "It was interrupted, and may have happened.")
	default:
		t.say(red, "Approved, but not carried out (%s). %s", row.Outcome.Status, oneLine(row.Outcome.Error, 1000))
	}
}

// showWithEvidence shows requests that are about to be decided at the terminal.
func (s *session) showWithEvidence(ctx context.Context, requests ...werk.Request) error {
	store, err := s.journal(ctx)
	if err != nil {
		return err
	}
	records := desk.New(store)
	for i, request := range requests {
		var evidence []desk.Evidence
		if i < maxWithEvidence {
			evidence, _, err = records.Evidence(ctx, &request, true)
		}
		if err != nil {
			return err
		}
		s.showRequest(request, evidence...)
	}
	return nil
}

func (t *terminal) showEvidence(rows []desk.Evidence) {
	for i, row := range rows {
		if i == 0 {
			t.quote("", dim, "\nWhere each value stands:")
		}
		colour, where := whereItStands(row)
		t.quote("", colour, fmt.Sprintf("  %s %s: %s", row.Path, oneLine(string(row.Value), 60), where))
	}
}

func whereItStands(row desk.Evidence) (style, string) {
	if row.Short {
		return dim, "too short to check"
	}
	if len(row.Found) == 0 {
		return yellow, "nowhere"
	}
	var places []string
	onlyOutside := true
	for _, place := range row.Found {
		places = append(places,
			strings.Join(strings.Fields(string(place.Kind)+" "+place.Title+" "+place.Location), " "))
		onlyOutside = onlyOutside && place.Outside
	}
	if onlyOutside {
		return yellow, strings.Join(places, "; ") + " (only in outside text)"
	}
	return dim, strings.Join(places, "; ")
}
