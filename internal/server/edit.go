package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamledit"
)

// readFile returns a file for a page that edits it. The project is then at
// least as new as the file's version.
func (s *Server) readFile(name string) (yamledit.File, error) {
	file, err := yamledit.Read(s.Folder.Project().Dir, name)
	s.Folder.Refresh(false)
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
func (s *Server) editFile(ctx context.Context, edit fileEdit, show func(*project.Project) error) (editOutcome, error) {
	file, err := yamledit.Read(s.Folder.Project().Dir, edit.file)
	if err != nil {
		return editOutcome{}, err
	}
	if file.Version != edit.version {
		return editOutcome{}, yamledit.ErrConflict
	}
	text, err := yamledit.Apply(file.Text, edit.changes...)
	if err != nil && !errors.Is(err, yamledit.ErrLayout) { // the file on disk is no YAML
		return editOutcome{}, &Problem{
			Status:  http.StatusUnprocessableEntity,
			Code:    "config",
			Message: edit.file + ": " + err.Error(),
		}
	} else if err != nil {
		return editOutcome{}, err
	}
	edited, err := s.Folder.LoadEdited(edit.file, text)
	if err != nil {
		details := s.Folder.Describe(err)
		return editOutcome{}, &Problem{
			Status:  http.StatusUnprocessableEntity,
			Code:    "config",
			Message: strings.Join(details, "\n"),
			Details: details,
		}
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
		return editOutcome{saved: true, version: file.Version}, show(s.Folder.Project())
	}
	s.Log.Info("a file was edited", "file", edit.file, "by", Caller(ctx).ID)
	s.Folder.Refresh(true)
	return editOutcome{saved: true, version: yamledit.VersionOf([]byte(text))}, show(s.Folder.Project())
}
