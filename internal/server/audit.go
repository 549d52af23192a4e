package server

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/journal"
)

// RunQuery holds the filters of the audit log.
type RunQuery struct {
	Agent  string      `query:"agent"`
	Owner  string      `query:"owner"`
	Thread string      `query:"thread"`
	Status werk.Status `query:"status" enum:"running,waiting,completed,limit,failed,cancelled"`
	Since  string      `query:"since" doc:"A date in the project's time zone, or an RFC 3339 time"`
	Until  string      `query:"until" doc:"As since; a date's whole day is included"`
}

// RunOrder is the order of the audit log.
type RunOrder struct {
	Sort string `query:"sort" enum:"newest,cost" default:"newest" doc:"cost puts the dearest run first"`
}

type runsInput struct {
	RunQuery
	RunOrder
	Page
}

// An AuditedRun is a run as the caller may see it.
type AuditedRun struct {
	werk.Run
	Private bool `json:"private,omitempty" doc:"It is someone else's, so its texts are left out"`
}

type spendInput struct {
	From  string `query:"from" format:"date"`
	To    string `query:"to" format:"date"`
	Agent string `query:"agent"`
	Owner string `query:"owner"`
	Daily bool   `query:"daily" doc:"One row a day, for all agents and owners together"`
}

// runFilter selects root runs, for the list, its totals and the export alike. An agent's former names count.
func (s *Server) runFilter(ctx context.Context, query RunQuery) (filter werk.RunFilter, visible bool, _ error) {
	location := s.Settings().Location
	since, sinceErr := parseMoment("since", query.Since, location, 0)
	until, untilErr := parseMoment("until", query.Until, location, 1)
	owner, visible := ownerFilter(ctx, query.Owner)
	return werk.RunFilter{
		RootsOnly: true, Owner: owner, Agents: s.Folder.Project().NamesOf(query.Agent), Thread: query.Thread,
		Status: query.Status, Since: since, Until: until,
	}, visible, cmp.Or(sinceErr, untilErr)
}

// visibleRuns returns a page of the root runs that the caller may see.
func (s *Server) visibleRuns(ctx context.Context, query RunQuery, order RunOrder, page Page) ([]AuditedRun, error) {
	filter, visible, err := s.runFilter(ctx, query)
	if err != nil || !visible {
		return nil, err
	}
	filter.ByCost, filter.Before, filter.Limit = order.Sort == "cost", page.Before, page.Limit
	owner := filter.Owner
	runs, err := s.Store.Runs(ctx, filter)
	if err == nil {
		err = checkPlace(len(runs), page.Before, func() (werk.Run, error) { return s.findRun(ctx, page.Before, owner) })
	}
	return auditAll(ctx, runs), err
}

func auditAll(ctx context.Context, runs []werk.Run) []AuditedRun {
	audited := make([]AuditedRun, len(runs))
	for i, run := range runs {
		audited[i] = audit(ctx, run)
	}
	return audited
}

// ownerFilter narrows the owner that was asked for, if any, to what the caller may see.
func ownerFilter(ctx context.Context, asked string) (owner string, visible bool) {
	owner = cmp.Or(scope(ctx), asked)
	return owner, asked == "" || asked == owner
}

// parseMoment adds days to a date that has no time.
func parseMoment(name, text string, location *time.Location, days int) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, location); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		err = fmt.Errorf("%w %s: write it like 2027-01-31 or 2027-01-31T08:00:00Z", werk.ErrInvalid, name)
		return moment, reason.With(err, "field_invalid", "field", name)
	}
	return moment, nil
}

func audit(ctx context.Context, run werk.Run) AuditedRun {
	if mayRead(ctx, run) {
		return AuditedRun{Run: run}
	}
	run.Message, run.Text, run.End = "", "", werk.End{Status: run.Status, Limit: run.Limit}
	return AuditedRun{Run: run, Private: true}
}

func (s *Server) auditLog(ctx context.Context, in *runsInput) ([]AuditedRun, error) {
	return s.visibleRuns(ctx, in.RunQuery, in.RunOrder, in.Page)
}

func (s *Server) getTimeline(ctx context.Context, in *ByID) (jsonWriter, error) {
	run, err := s.findRun(ctx, in.ID, scope(ctx))
	if err == nil && run.Parent != "" {
		run, err = s.findRun(ctx, run.Root, "")
	}
	if err != nil {
		return nil, err
	}
	found, err := s.timelines(ctx, []AuditedRun{audit(ctx, run)}, spans{})
	return func(w io.Writer) error { return found[0].write(ctx, w, s.Store) }, err
}

func (s *Server) getSpend(ctx context.Context, in *spendInput) ([]werk.Spend, error) {
	owner, visible := ownerFilter(ctx, in.Owner)
	if !visible {
		return nil, nil
	}
	return s.Store.Totals(
		ctx,
		journal.TotalsFilter{
			SpendFilter: werk.SpendFilter{From: in.From, To: in.To},
			Agent:       in.Agent,
			Owner:       owner,
			Daily:       in.Daily,
		},
	)
}
