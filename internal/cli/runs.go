package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/journal"
)

const runsPerPage = 200

type runsFlags struct {
	filter                           werk.RunFilter
	status, since, until, costs, dir string
	sort                             string
	export                           bool
}

func runsCommand(s *session) *cobra.Command {
	var f runsFlags
	command := &cobra.Command{
		Use:   "runs [RUN]",
		Short: "Show the audit log and the costs",
		Long: "List runs, newest first, or show all that happened in one.\n" +
			"With --json a list is one run a line, and a run is one event a line.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			runner, err := s.log(ctx)
			if err != nil {
				return err
			}
			if err := f.parse(ctx, s); err != nil {
				return err
			}
			if f.export && !command.Flags().Changed("limit") {
				f.filter.Limit = 0
			}
			switch {
			case len(args) == 1:
				return s.showRun(ctx, runner, args[0], f.export, f.dir)
			case f.dir != "":
				return usagef("--save needs a RUN")
			case f.costs != "":
				return s.showCosts(ctx, runner.Journal(), f)
			}
			data, err := s.app.Records(ctx)
			if err != nil {
				return err
			}
			return s.listRuns(ctx, data.Store, f)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.filter.Agent, "agent", "", "only this agent's")
	flags.StringVar(&f.filter.Owner, "user", "", "only this user's")
	flags.StringVar(&f.filter.Thread, "thread", "", "only this thread's")
	flags.StringVar(&f.status, "status", "", "only those with this status")
	flags.StringVar(&f.since, "since", "", "from this `DAY` on, such as 2027-01-31")
	flags.StringVar(&f.until, "until", "", "up to and including this `DAY`")
	flags.StringVar(&f.sort, "sort", "newest", "list by newest or by cost, the dearest first")
	flags.IntVar(&f.filter.Limit, "limit", 20, "at most `N` runs; 0 for all")
	flags.StringVar(&f.costs, "costs-by", "", "add up costs by day, agent or user, or by several, as in day,agent")
	flags.BoolVar(&f.export, "export", false, "print every run with its events, as JSON Lines")
	flags.StringVar(&f.dir, "save", "", "save the files that the RUN made in `DIR`")
	return command
}

func (f *runsFlags) parse(ctx context.Context, s *session) error {
	f.filter.RootsOnly, f.filter.Status = true, werk.Status(f.status)
	statuses := []string{"running", "waiting", "completed", "limit", "failed", "cancelled"}
	if f.status != "" && !slices.Contains(statuses, f.status) {
		return usagef("unknown status %q%s", f.status, nearest.Hint(f.status, statuses))
	}
	if orders := []string{"newest", "cost"}; !slices.Contains(orders, f.sort) {
		return usagef("cannot sort by %q%s", f.sort, nearest.Hint(f.sort, orders))
	}
	f.filter.ByCost = f.sort == "cost"
	if f.filter.Limit < 0 {
		return usagef("--limit must be 0 or more")
	}
	if f.filter.Owner != "" {
		// The log outlives an account, so a name that is none is taken as an ID.
		if user, err := s.user(ctx, f.filter.Owner); err == nil {
			f.filter.Owner = user.ID
		}
	}
	for i, text := range []string{f.since, f.until} {
		if text == "" {
			continue
		}
		day, err := time.ParseInLocation(time.DateOnly, text, s.app.Project().Locale.Zone)
		if err != nil {
			return usagef("%q is not a day such as 2027-01-31", text)
		}
		*[]*time.Time{&f.filter.Since, &f.filter.Until}[i] = day.AddDate(0, 0, i)
	}
	return nil
}

func (s *session) listRuns(ctx context.Context, store *journal.Store, f runsFlags) error {
	rows := [][]string{{"RUN", "STARTED", "USER", "AGENT", "STATUS", "STEPS", "CACHED", "COST", "MESSAGE"}}
	filter, exporter := f.filter, s.exporter(store)
	filter.Agent, filter.Agents = "", s.app.Project().NamesOf(filter.Agent)
	ids, err := store.RunIDs(ctx, filter)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, runsPerPage) {
		runs, err := store.RunsWithIDs(ctx, some)
		if err != nil {
			return err
		}
		for _, run := range runs {
			switch {
			case f.export:
				err = exporter.export(ctx, run)
			case s.json:
				err = s.printJSON(run)
			default:
				status := string(run.Status)
				if run.DryRun {
					status += ", dry"
				}
				rows = append(
					rows,
					[]string{
						run.ID,
						s.localTime(run.Started, "2006-01-02 15:04"),
						run.Owner,
						run.Agent,
						status,
						strconv.Itoa(run.Steps),
						percent(run.Usage.CacheShare()),
						dollars(run.Usage.CostUSD),
						oneLine(run.Message, 40),
					},
				)
			}
			if err != nil {
				return err
			}
		}
	}
	if len(rows) > 1 {
		s.table(rows)
	} else if !s.json && !f.export {
		hint := ""
		_, err := s.app.Project().AgentFile(f.filter.Agent)
		if f.filter.Agent != "" && err != nil && !s.app.Project().SettingsOnly {
			hint = " (" + err.Error() + ")" // no error, since the log outlives an agent
		}
		s.say(plain, "No runs.%s", hint)
	}
	return nil
}

func (s *session) localTime(t time.Time, layout string) string {
	return t.In(s.app.Project().Locale.Zone).Format(layout)
}

// A costLine is the usage of one group. The fields that it is not grouped by are empty.
type costLine struct {
	Day   string     `json:"day,omitempty"`
	Agent string     `json:"agent,omitempty"`
	User  string     `json:"user,omitempty"`
	Usage werk.Usage `json:"usage"`
}

func (s *session) showCosts(ctx context.Context, journal werk.Journal, f runsFlags) error {
	if f.status != "" || f.filter.Thread != "" {
		return usagef("--costs-by takes no --status or --thread")
	}
	by := strings.Split(strings.ReplaceAll(f.costs, " ", ""), ",")
	for _, key := range by {
		if keys := []string{"day", "agent", "user"}; !slices.Contains(keys, key) {
			return usagef("cannot add up costs by %q%s", key, nearest.Hint(key, keys))
		}
	}
	spent, err := journal.Spend(ctx, werk.SpendFilter{From: f.since, To: f.until})
	if err != nil {
		return err
	}
	groups := map[string]*costLine{}
	var total werk.Usage
	agents := s.app.Project().NamesOf(f.filter.Agent)
	for _, spend := range spent {
		otherAgent := agents != nil && !slices.Contains(agents, spend.Agent)
		if otherAgent || cmp.Or(f.filter.Owner, spend.Owner) != spend.Owner {
			continue
		}
		all, kept, cells := map[string]string{
			"day":   spend.Day,
			"agent": spend.Agent,
			"user":  spend.Owner,
		}, map[string]string{}, []string{}
		for _, key := range by {
			kept[key], cells = all[key], append(cells, all[key])
		}
		group := strings.Join(cells, "\x00")
		groups[group] = cmp.Or(groups[group], &costLine{Day: kept["day"], Agent: kept["agent"], User: kept["user"]})
		groups[group].Usage.Add(spend.Usage)
		total.Add(spend.Usage)
	}
	rows := [][]string{
		append(strings.Split(strings.ToUpper(strings.Join(by, ",")), ","), "TOKENS IN", "CACHED", "TOKENS OUT", "COST"),
	}
	addRow := func(cells []string, usage werk.Usage) {
		rows = append(
			rows,
			append(
				cells,
				strconv.Itoa(usage.TotalInput()),
				percent(usage.CacheShare()),
				strconv.Itoa(usage.OutputTokens),
				dollars(usage.CostUSD),
			),
		)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		addRow(strings.Split(group, "\x00"), groups[group].Usage)
		if s.json {
			if err := s.printJSON(groups[group]); err != nil {
				return err
			}
		}
	}
	addRow(append([]string{"total"}, make([]string, len(by)-1)...), total)
	if !s.json {
		s.table(rows)
	}
	return nil
}
