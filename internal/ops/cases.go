package ops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/yamledit"
)

// A CaseSource is what a case is made from: a request that was edited or denied, or else a run.
type CaseSource struct {
	Run, Request string
	// Seq is the thread's last event that counts. Zero means its newest.
	Seq int64
}

// A CaseDraft is a case with all that is needed to add it to a suite.
type CaseDraft struct {
	eval.Draft
	// Origin has its Run and its Seq filled in.
	Origin  CaseSource
	Subject eval.Subject
	Root    werk.Run
	// NeedsAnswer says that a wrong run would pass the case, unless it is told what the answer contains.
	NeedsAnswer bool
}

// DraftCase makes a case from a run or a request. If mayUse refuses the root run,
// the error is the same as for a run that does not exist.
func (s *Evals) DraftCase(ctx context.Context, source CaseSource, mayUse func(root werk.Run) bool) (*CaseDraft, error) {
	runner, err := s.Runner(ctx)
	if err != nil {
		return nil, err
	}
	request, root, err := findSource(ctx, runner, &source)
	if errors.Is(err, werk.ErrNotFound) || err == nil && !mayUse(root) {
		if source.Request != "" {
			return nil, fmt.Errorf("request %s: %w", source.Request, werk.ErrNotFound)
		}
		return nil, fmt.Errorf("run %s: %w", source.Run, werk.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	if source.Request == "" && source.Seq == 0 && root.Status == werk.Running {
		err := fmt.Errorf("%w run: %s is running, so its calls are not complete", werk.ErrInvalid, source.Run)
		return nil, reason.With(err, "case_incomplete")
	}
	events, err := runner.Journal().Events(ctx, root.Thread, 0)
	if err != nil {
		return nil, err
	}
	if source.Seq <= 0 || source.Seq > int64(len(events)) {
		source.Seq = int64(len(events))
	}
	d := &CaseDraft{Origin: source, Root: root}
	if source.Request != "" {
		d.Draft, err = eval.DraftOfRequest(events[:source.Seq], request)
	} else {
		d.Draft, err = eval.DraftOfRun(events[:source.Seq], source.Run)
	}
	if err != nil {
		return nil, reason.With(err, "case_incomplete")
	}
	d.Subject = subjectOf(d.Agent)
	d.fit(s.Folder.Project())
	if source.Request == "" {
		d.acceptAnyQuery(s.Folder.Project())
	}
	return d, nil
}

// DraftOffered returns the case that an owner has offered, with nothing that was said since.
func (s *Evals) DraftOffered(ctx context.Context, offer records.Offer) (*CaseDraft, error) {
	source := CaseSource{Run: offer.Run, Request: offer.Request, Seq: offer.Seq}
	return s.DraftCase(ctx, source, func(root werk.Run) bool { return root.Owner == offer.Owner })
}

// findSource fills in the run of a request, and returns the run at the root.
func findSource(ctx context.Context, runner *werk.Runner, source *CaseSource) (werk.Request, werk.Run, error) {
	var request werk.Request
	var err error
	if source.Request != "" {
		request, err = runner.Request(ctx, source.Request)
		source.Run = request.Run
	}
	var run werk.Summary
	if err == nil {
		run, err = runner.Summary(ctx, source.Run)
	}
	if err == nil && run.Root != run.ID {
		run, err = runner.Summary(ctx, run.Root)
	}
	return request, run.Run, err
}

// fit drops from a case what the agent already has or cannot take, and gives each file a path beside the suite.
func (d *CaseDraft) fit(p *project.Project) {
	if file, err := p.AgentFile(d.Subject.Agent); err == nil {
		var own bytes.Buffer
		if json.Compact(&own, file.OutputSchema) == nil && bytes.Equal(own.Bytes(), d.OutputSchema) {
			d.OutputSchema = nil
		}
		if !p.TakesFiles(file, project.Operator) { // They were for the agent above it.
			d.Attachments, d.Files = nil, nil
		}
	}
	for i, file := range d.Files {
		d.Attachments[i].Path = AttachmentPath(file)
	}
}

// AttachmentPath returns a file's place beside the suites. The name stays, since
// calls may have it. So each file gets a folder of its own.
func AttachmentPath(file werk.File) string {
	return path.Join("files", yamledit.VersionOf([]byte(file.ID))[:8], portableName(file.Name))
}

// portableName changes a name only where a project's file cannot have it.
func portableName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == ':' || r == '"' || unicode.Is(unicode.C, r) {
			return '_'
		}
		return r
	}, filenames.Clean(name))
	if strings.HasPrefix(name, ".") {
		return "_" + name
	}
	return name
}

// CaseChange returns the change that adds a case and its files to a suite in evals/, which is
// made if need be, and that suite's file. No suite means the one named after the agent or workflow.
func (s *Evals) CaseChange(ctx context.Context, d *CaseDraft, suite string) (change.Request, string, error) {
	file, err := s.suiteToAddTo(cmp.Or(suite, d.Subject.Agent, d.Subject.Workflow))
	if err != nil {
		return change.Request{}, "", err
	}
	c, err := s.withFiles(ctx, d)
	if err != nil {
		return change.Request{}, "", err
	}
	build := func(set *change.Set) error {
		data, err := set.ReadBytes(file)
		if err != nil {
			return err
		}
		data, err = eval.WithCase(file, data, d.Subject, &c)
		if err != nil {
			return s.suiteMistake(err)
		}
		errs := []error{set.Write(file, string(data))}
		for _, attachment := range c.Attachments {
			errs = append(errs, set.Attach(path.Join("evals", attachment.Path), attachment.Data))
		}
		return cmp.Or(errs...)
	}
	inspect := func(draft *project.Project) error {
		alone := eval.Suite{Name: file, Agent: d.Subject.Agent, Workflow: d.Subject.Workflow, Cases: []eval.Case{c}}
		return s.CheckSuite(ctx, draft, &alone)
	}
	return change.Request{Build: build, Inspect: inspect}, file, nil
}

func (s *Evals) suiteToAddTo(name string) (string, error) {
	found, err := s.SuitePath(name)
	if !errors.Is(err, werk.ErrNotFound) {
		return "evals/" + filepath.Base(found), err
	}
	if err := change.CheckName(name); err != nil {
		return "", fmt.Errorf("suite name %q: %w", name, err)
	}
	return "evals/" + name + ".yaml", nil
}

// withFiles returns the case with the content of its attachments.
func (s *Evals) withFiles(ctx context.Context, d *CaseDraft) (eval.Case, error) {
	c := d.Case
	c.Source, c.Attachments = "the new case", slices.Clone(c.Attachments)
	runner, err := s.Runner(ctx)
	if err != nil {
		return c, err
	}
	for i, file := range d.Files {
		stored, err := runner.Journal().File(ctx, file.ID)
		if err != nil {
			return c, fmt.Errorf("attachment %s: %w", file.Name, err)
		}
		c.Attachments[i].Data = append([]byte{}, stored.Data...)
	}
	return c, nil
}
