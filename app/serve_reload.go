package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/server"
	"github.com/werk/werk/internal/yamledit"
)

func init() {
	siteSetup = append(siteSetup, func(s *site) {
		s.every(400*time.Millisecond, "watching the files", s.reloader.poll)
		server.Handle(s.Server, server.Route{Pattern: "GET /project", Access: server.Members, Summary: "The state of the project's files"}, s.projectState)
	})
}

// A reloader keeps an app in step with its files.
type reloader struct {
	app *App
	log *slog.Logger

	mu          sync.Mutex
	tried, seen string // the stamps of the last load and of the last poll
	loaded      time.Time
	mistakes    []string
}

func newReloader(a *App, log *slog.Logger) *reloader {
	r := &reloader{app: a, log: log, loaded: time.Now()}
	r.tried = r.stamp()
	return r
}

func (r *reloader) stamp() string {
	return project.Stamp(r.app.Project().Dir, []string{"specs"}, []string{"knowledge"})
}

// poll waits until a change has come to rest, so that no half-saved file is loaded.
func (r *reloader) poll(context.Context, time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	stamp := r.stamp()
	if stamp != r.tried && stamp == r.seen {
		r.load(stamp)
	}
	r.seen = stamp
	return nil
}

// refresh loads a change at once, for a page that shows or has made it.
func (r *reloader) refresh(force bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if stamp := r.stamp(); force || stamp != r.tried {
		r.load(stamp)
	}
}

func (r *reloader) load(stamp string) {
	r.tried, r.mistakes = stamp, nil
	if err := r.app.Reload(); err != nil {
		r.mistakes = r.app.mistakes(err)
		r.log.Error("the files have mistakes, so their last good state stays in use", "mistakes", strings.Join(r.mistakes, "\n"))
		return
	}
	r.loaded = time.Now()
	r.log.Info("the files were reloaded")
}

func (a *App) mistakes(err error) []string {
	all := []error{err}
	if invalid, ok := errors.AsType[*project.Invalid](err); ok {
		all = invalid.Mistakes
	}
	lines := make([]string, len(all))
	for i, mistake := range all {
		lines[i] = a.redact(mistake.Error())
	}
	return lines
}

type projectState struct {
	Errors   []string  `json:"errors" doc:"Mistakes in the files on disk; the last good state is in use. For admins only"`
	Warnings []string  `json:"warnings"`
	Loaded   time.Time `json:"loaded"`
	ReadOnly bool      `json:"read_only"`
	Models   []string  `json:"models"`
}

func (s *site) projectState(ctx context.Context, _ *server.None) (state projectState, err error) {
	s.reloader.mu.Lock()
	mistakes, loaded := s.reloader.mistakes, s.reloader.loaded
	s.reloader.mu.Unlock()
	p := s.app.Project()
	state = projectState{Errors: []string{}, Warnings: []string{}, Loaded: loaded.UTC(), ReadOnly: true, Models: append([]string{}, p.ModelNames()...)}
	for _, agent := range p.Agents {
		state.Models = append(state.Models, agent.Model)
	}
	state.Models = slices.Compact(slices.Sorted(slices.Values(state.Models)))
	if server.Caller(ctx).IsAdmin() {
		state.Errors, state.ReadOnly = append(state.Errors, mistakes...), !yamledit.Writable(p.Dir)
		state.Warnings, err = s.app.PoolWarnings(ctx)
		state.Warnings = append(state.Warnings, s.app.nodeWarnings()...)
	}
	return state, err
}

// readFile returns a file for a page that edits it. The project is then at
// least as new as the file's version.
func (s *site) readFile(name string) (yamledit.File, error) {
	file, err := yamledit.Read(s.app.Project().Dir, name)
	s.reloader.refresh(false)
	return file, err
}

// A fileEdit is a change that a page makes to one of the project's files.
type fileEdit struct {
	file    string
	version string // of the file that the person saw, from readFile
	changes []yamledit.Change
	preview bool // save nothing
}

// An editOutcome says what became of a fileEdit.
type editOutcome struct {
	saved   bool
	diff    string // the change to commit, if it was not saved
	version string // of the file as it is on disk now
}

// editFile saves a change if the whole project is valid with it, and passes
// the project with the change to show. In a read-only folder it is a preview.
func (s *site) editFile(ctx context.Context, edit fileEdit, show func(*project.Project) error) (editOutcome, error) {
	dir, options := s.app.Project().Dir, s.app.options
	file, err := yamledit.Read(dir, edit.file)
	if err != nil {
		return editOutcome{}, err
	}
	if file.Version != edit.version {
		return editOutcome{}, yamledit.ErrConflict
	}
	text, err := yamledit.Apply(file.Text, edit.changes...)
	if err != nil && !errors.Is(err, yamledit.ErrLayout) { // the file on disk is no YAML
		return editOutcome{}, &server.Problem{Status: http.StatusUnprocessableEntity, Code: "config", Message: edit.file + ": " + err.Error()}
	} else if err != nil {
		return editOutcome{}, err
	}
	options.Edits = map[string][]byte{edit.file: []byte(text)}
	edited, err := project.Load(dir, options)
	if err != nil {
		details := s.app.mistakes(err)
		return editOutcome{}, &server.Problem{Status: http.StatusUnprocessableEntity, Code: "config", Message: strings.Join(details, "\n"), Details: details}
	}
	defer edited.Close()
	if !edit.preview && text != file.Text {
		err = file.Save(text)
	}
	if edit.preview || errors.Is(err, yamledit.ErrReadOnly) {
		return editOutcome{diff: file.Diff(text), version: file.Version}, show(edited)
	} else if err != nil {
		return editOutcome{}, err
	}
	if text == file.Text {
		return editOutcome{saved: true, version: file.Version}, show(s.app.Project())
	}
	s.Log.Info("a file was edited", "file", edit.file, "by", server.Caller(ctx).ID)
	s.reloader.refresh(true)
	return editOutcome{saved: true, version: yamledit.VersionOf([]byte(text))}, show(s.app.Project())
}
