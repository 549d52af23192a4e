package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/records"
)

func evalAddCommand(s *session) *cobra.Command {
	var suite string
	var preview bool
	var contains []string
	command := &cobra.Command{
		Use:   "add RUN | REQUEST | OFFER",
		Short: "Turn a run, an edited or denied approval, or a user's offer into a case",
		Args:  cobra.ExactArgs(1),
		RunE: s.withRecords(func(ctx context.Context, data records.Records, args []string) error {
			draft, err := s.draftCase(ctx, data, args[0])
			if err != nil {
				return err
			}
			draft.Answer.Contains = contains
			return s.addCase(ctx, data, draft, suite, preview)
		}),
	}
	command.Flags().StringVar(&suite, "suite", "", "add to the suite `NAME` in evals/ (default: the agent's name)")
	command.Flags().StringArrayVar(&contains, "contains", nil, "a right answer has this `TEXT`; may be repeated")
	command.Flags().BoolVar(&preview, "preview", false, "show the case, and change no file")
	return command
}

// draftCase asks for no consent, since whoever runs the command can read the whole database.
func (s *session) draftCase(ctx context.Context, data records.Records, id string) (*ops.CaseDraft, error) {
	source := ops.CaseSource{Run: id}
	switch {
	case strings.HasPrefix(id, records.OfferPrefix):
		offer, err := data.Offer(ctx, id)
		if err != nil {
			return nil, err
		}
		return s.app.Evals().DraftOffered(ctx, offer)
	case strings.HasPrefix(id, "req_"):
		source = ops.CaseSource{Request: id}
	}
	return s.app.Evals().DraftCase(ctx, source, func(werk.Run) bool { return true })
}

func (s *session) addCase(
	ctx context.Context, data records.Records, d *ops.CaseDraft, suite string, preview bool,
) error {
	evals := s.app.Evals()
	request, file, err := evals.CaseChange(ctx, d, suite)
	if err != nil {
		return err
	}
	request.Preview = preview
	outcome, err := change.Apply(ctx, evals.Folder, request)
	switch {
	case err != nil:
		return err
	case preview:
		return s.confirm(map[string]string{"file": file, "text": d.YAML()}, "%s\nIt would be added to %s.",
			d.YAML(), file)
	case !outcome.Saved:
		return fmt.Errorf("%s cannot be written, or is behind a link; add the case yourself:\n%s", file, d.YAML())
	}
	if err := data.DeleteOffer(ctx, records.OfferID(d.Origin.Run, d.Origin.Request)); err != nil {
		return err
	}
	note := "It expects the calls that the run made; correct them if they were wrong."
	if d.Origin.Request != "" {
		note = "It fails until the approver's correction is no longer needed."
	} else if d.NeedsAnswer && d.Answer.Contains == nil {
		note = "Any query passes it, so say under answer what a right one contains."
	}
	return s.confirm(map[string]string{"file": file, "text": d.YAML()}, "%s\nAdded to %s. %s", d.YAML(), file, note)
}

func evalOffersCommand(s *session) *cobra.Command {
	var decline string
	command := &cobra.Command{
		Use:   "offers",
		Short: "List the cases that users have offered; accept one with werk eval add",
		Args:  cobra.NoArgs,
		RunE: s.withRecords(func(ctx context.Context, data records.Records, _ []string) error {
			if decline == "" {
				return s.listOffers(ctx, data)
			}
			offer, err := data.Offer(ctx, decline)
			if err == nil {
				err = data.DeleteOffer(ctx, decline)
			}
			if err != nil {
				return err
			}
			return s.confirm(offer, "Declined.")
		}),
	}
	command.Flags().StringVar(&decline, "decline", "", "decline the offer with this `ID`")
	return command
}

func (s *session) listOffers(ctx context.Context, data records.Records) error {
	offers, err := data.Offers(ctx, "")
	if err != nil {
		return err
	}
	if s.json || len(offers) == 0 {
		return s.confirm(append([]records.Offer{}, offers...), "No case is on offer.")
	}
	rows := [][]string{{"OFFER", "DAY", "AGENT", "OWNER"}}
	for _, offer := range offers {
		rows = append(rows, []string{offer.ID, offer.Created.Local().Format(time.DateOnly), offer.Agent, offer.Owner})
	}
	s.table(rows)
	return nil
}
