package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
)

// loggedResult is how much of a result the log shows; --json has all of it.
const loggedResult = 600

// exportedThreads is how many threads an export keeps in memory.
const exportedThreads = 64

// An exporter prints runs at the root. It reads a thread once for all its runs.
type exporter struct {
	*session
	journal werk.Journal
	threads *lru.Cache[string, map[string][]werk.Event] // each thread's events, by the run at their root
}

func (s *session) exporter(journal werk.Journal) exporter {
	threads, _ := lru.New[string, map[string][]werk.Event](exportedThreads)
	return exporter{s, journal, threads}
}

func (e exporter) export(ctx context.Context, run werk.Run) error {
	byRoot, known := e.threads.Get(run.Thread)
	if !known {
		events, err := e.journal.Events(ctx, run.Thread, 0)
		if err != nil {
			return err
		}
		byRoot = transcript.ByRoot(events)
		e.threads.Add(run.Thread, byRoot)
	}
	return transcript.WriteObject(ctx, e.stdout, e.journal, run, transcript.Of(byRoot[run.ID]))
}

func (s *session) showRun(ctx context.Context, runner *werk.Runner, id string, export bool, saveIn string) error {
	summary, err := runner.Summary(ctx, id)
	if err != nil {
		return err
	}
	events := transcript.Below(transcript.ReadAll(ctx, runner.Journal(), summary.Thread), id)
	if export {
		return transcript.WriteObject(ctx, s.stdout, runner.Journal(), summary.Run, events)
	}
	if saveIn != "" {
		return s.saveFiles(ctx, runner.Journal(), events, saveIn)
	}
	log := auditLog{
		session: s,
		view:    newView(s.terminal, id),
		steps:   map[string]int{},
		kinds:   map[string]werk.RequestKind{},
	}
	for event, err := range events {
		if err != nil {
			return err
		}
		if !s.json {
			log.show(&event)
			continue
		}
		if err := transcript.WriteEvent(ctx, s.stdout, runner.Journal(), event); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(s.stdout); err != nil {
			return err
		}
	}
	if !s.json {
		s.showSources(summary.Sources)
		s.showTotals(summary.Run)
	}
	return nil
}

// An auditLog prints stored events: who asked, what the model said, each call
// with its arguments, who decided, the result, the time and the cost.
type auditLog struct {
	*session
	view  *view
	steps map[string]int
	kinds map[string]werk.RequestKind
	day   string
}

func (l *auditLog) show(e *werk.Event) {
	l.view.thread.Add(e)
	indent := strings.Repeat(" ", len(time.TimeOnly)) + l.view.indent(e.Run)
	entry := func(s style, format string, args ...any) {
		if day := l.localTime(e.Time, "2006-01-02 MST"); day != l.day {
			l.day = day
			l.say(bold, "%s", day)
		}
		text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+indent+"  ")
		fmt.Fprintln(l.stdout, l.paint(dim, l.localTime(e.Time, time.TimeOnly))+l.view.indent(e.Run)+l.paint(s, text))
	}
	quote := func(text string) {
		if strings.TrimSpace(text) != "" {
			l.quote(indent, plain, text)
		}
	}
	switch e.Type {
	case werk.EventRunStarted:
		dry := map[bool]string{true: ", as a dry run"}[e.Start.DryRun]
		entry(bold, "%s asks %s%s", cmp.Or(e.Start.Parent, e.Start.User.Email, e.Start.User.ID), e.Start.Agent, dry)
		quote(cmp.Or(e.Text, strings.TrimSpace(e.Start.Tool+" "+string(e.Start.Input))))
		for _, file := range e.Start.Attachments {
			quote(fmt.Sprintf("attached: %s, %d bytes", file.Name, file.Size))
		}
	case werk.EventReply:
		if e.Reply.Model != "" {
			l.steps[e.Run]++
			discarded := map[bool]string{true: " · discarded: " + string(e.Reply.Stop)}[e.Reply.Discarded]
			entry(
				dim,
				"step %d · %s · %s%s",
				l.steps[e.Run],
				e.Reply.Model,
				briefUsage(*cmp.Or(e.Usage, &werk.Usage{})),
				discarded,
			)
		}
		quote(e.Reply.Notes())
		for _, mistake := range e.Reply.Mistakes {
			entry(yellow, "sent back for correction: %s", mistake)
		}
		for _, block := range e.Reply.Blocks {
			if block.Type == werk.BlockCall {
				entry(plain, "→ %s %s", block.Name, cmp.Or(block.Text, string(block.Input)))
			}
		}
	case werk.EventRequestOpened:
		l.kinds[e.Request.ID] = e.Request.Kind
		entry(yellow, "%s %s for %s %s", e.Request.Kind, e.Request.ID, e.Request.Tool, e.Request.Cause)
		if e.Request.Question != nil {
			quote(e.Request.Question.Text)
		} else if e.Request.Action != nil {
			l.showAction(indent, e.Request.Action)
		}
	case werk.EventRequestDecided:
		entry(yellow, "%s %s", e.Decision.Request, describeDecision(l.kinds[e.Decision.Request], e.Decision))
		if e.Decision.Action != nil {
			l.showAction(indent, e.Decision.Action)
		}
	case werk.EventCallEnded:
		colour, mark := markOf(e.Outcome.Status)
		call, took := l.view.call(e.Run, e.Call), ""
		if !call.Started.IsZero() {
			took = " in " + briefDuration(e.Time.Sub(call.Started))
		}
		if e.Usage != nil {
			took += " · " + dollars(e.Usage.CostUSD)
		}
		entry(colour, "%s %s: %s%s", mark, oneLine(briefCall(call.Block), 100), e.Outcome.Status, took)
		quote(oneLine(e.Outcome.Content(), loggedResult))
	case werk.EventSummary:
		usage := briefUsage(*cmp.Or(e.Usage, &werk.Usage{}))
		entry(dim, "summary of earlier turns · %s · %s", e.Summary.Model, usage)
		quote(e.Text)
	case werk.EventReset, werk.EventRetry, werk.EventWarning, werk.EventFallback:
		entry(dim, "%s: %s", e.Type, e.Text)
	case werk.EventPreviewed:
		entry(yellow, "%s previews %s with %s", cmp.Or(e.By.Email, e.By.ID), e.Tool, e.Text)
	case werk.EventCharged:
		entry(dim, "a lookup of %s · %s", e.Tool, dollars(cmp.Or(e.Usage, &werk.Usage{}).CostUSD))
	case werk.EventInterrupted:
		entry(yellow, "the process that advanced the run stopped")
	case werk.EventRestored:
		entry(yellow, "the run comes from a backup, so it asks before each write")
	case werk.EventCancelRequested:
		entry(yellow, "%s cancels the run", cmp.Or(e.By.Email, e.By.ID))
	case werk.EventRunEnded:
		entry(bold, "%s", e.End.Status)
		if e.End.Status != werk.Completed || l.steps[e.Run] == 0 {
			quote(e.End.TextOr(e.Text))
		}
	}
}

// saveFiles writes the newest version of each file that the calls made. It overwrites nothing.
func (s *session) saveFiles(ctx context.Context, journal werk.Journal, events transcript.Events, dir string) error {
	var made [][]werk.File
	for e, err := range events {
		if err != nil {
			return err
		}
		if e.Outcome != nil {
			made = append(made, e.Outcome.Files)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	saved := map[string]bool{}
	paths := []string{}
	for _, files := range slices.Backward(made) {
		for _, file := range files {
			if saved[file.Name] {
				continue
			}
			stored, err := journal.File(ctx, file.ID)
			if err != nil {
				return err
			}
			path := filepath.Join(
				dir,
				strings.TrimLeft(strings.NewReplacer("/", "_", `\`, "_").Replace(file.Name), "."),
			)
			if err := createFile(path, stored.Data, 0o666); err != nil {
				return err
			}
			saved[file.Name], paths = true, append(paths, path)
		}
	}
	if s.json {
		return s.printJSON(paths)
	}
	s.say(plain, "%s", cmp.Or(strings.Join(paths, "\n"), "The run made no files."))
	return nil
}

// createFile writes a file that does not exist yet.
func createFile(path string, data []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
