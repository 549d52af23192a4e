package server

import (
	"context"
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/werk/werk/internal/spreadsheet"
)

type exportInput struct {
	RunQuery
	RunOrder
	Format string `query:"format" enum:"csv,jsonl" default:"csv" doc:"csv has a row for each run, jsonl its whole timeline"`
}

func (s *Server) export(ctx context.Context, in *exportInput) (http.HandlerFunc, error) {
	const runsAtOnce = 100 // Their timelines are in memory together.
	var ids []string
	filter, visible, err := s.runFilter(ctx, in.RunQuery)
	if err == nil && visible {
		filter.ByCost = in.Sort == "cost"
		ids, err = s.Store.RunIDs(ctx, filter)
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="werk-runs.`+in.Format+`"`)
		var write func([]AuditedRun) error
		if in.Format == "csv" {
			w.Header().Set("Content-Type", "text/csv; charset=utf-8")
			write = rowWriter(w)
		} else {
			w.Header().Set("Content-Type", "application/jsonl")
			write = s.timelineWriter(ctx, w)
		}
		for some := range slices.Chunk(ids, runsAtOnce) {
			runs, err := s.Store.RunsWithIDs(ctx, some)
			if err == nil {
				err = write(auditAll(ctx, runs))
			}
			if s.failure(ctx, err) != nil {
				panic(http.ErrAbortHandler) // so that a part is not taken for the whole
			}
		}
	}, err
}

func (s *Server) timelineWriter(ctx context.Context, w io.Writer) func([]AuditedRun) error {
	known := spans{}
	return func(runs []AuditedRun) error {
		timelines, err := s.timelines(ctx, runs, known)
		for i := 0; err == nil && i < len(timelines); i++ {
			err = timelines[i].write(ctx, w, s.Store)
		}
		return err
	}
}

// rowWriter begins with a byte order mark, by which spreadsheets know UTF-8.
func rowWriter(w io.Writer) func([]AuditedRun) error {
	_, _ = io.WriteString(w, "\ufeffrun,thread,owner,agent,status,limit,dry_run,started,ended,seconds,steps,"+
		"input_tokens,cache_read_tokens,cache_write_tokens,output_tokens,cost_usd,message,answer\n") // the next write fails too
	table := csv.NewWriter(w)
	return func(runs []AuditedRun) error {
		rows := make([][]string, len(runs))
		for i, run := range runs {
			rows[i] = rowOf(run)
		}
		return table.WriteAll(rows)
	}
}

func rowOf(run AuditedRun) []string {
	ended := ""
	if !run.Ended.IsZero() {
		ended = run.Ended.Format(time.RFC3339)
	}
	return []string{
		run.ID,
		run.Thread,
		spreadsheet.CSVText(run.Owner),
		spreadsheet.CSVText(run.Agent),
		string(run.Status),
		run.Limit,
		strconv.FormatBool(run.DryRun),
		run.Started.Format(time.RFC3339),
		ended,
		strconv.FormatFloat(run.Elapsed.Seconds(), 'f', 3, 64),
		strconv.Itoa(run.Steps),
		strconv.Itoa(run.Usage.InputTokens),
		strconv.Itoa(run.Usage.CacheReadTokens),
		strconv.Itoa(run.Usage.CacheWriteTokens),
		strconv.Itoa(run.Usage.OutputTokens),
		strconv.FormatFloat(run.Usage.CostUSD, 'f', 6, 64),
		spreadsheet.CSVText(run.Message),
		spreadsheet.CSVText(run.Text),
	}
}
