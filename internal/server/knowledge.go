package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/terms"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/tools/knowledge"
)

type knowledgeSource struct {
	Name        string                  `json:"name"`
	Description string                  `json:"description,omitempty"`
	Agents      []string                `json:"agents" doc:"Those that search it"`
	Teams       []string                `json:"teams" doc:"Those that may see it"`
	Hybrid      bool                    `json:"hybrid" doc:"It is also searched by meaning"`
	Editable    bool                    `json:"editable"`
	Counts      map[knowledge.State]int `json:"counts"`
	Passages    int                     `json:"passages"`
	Progress    *knowledge.Progress     `json:"progress,omitempty"`
	Error       string                  `json:"error,omitempty"`
	Documents   []knowledge.Document    `json:"documents,omitzero"`
}

func (s *Server) findSource(ctx context.Context, name string) (*project.Knowledge, knowledge.Source, error) {
	p := s.Folder.Project()
	base := p.Knowledge
	for _, src := range shownSources(ctx, p) {
		if src.Name == name {
			return base, src, nil
		}
	}
	return nil, knowledge.Source{}, NotFound("knowledge source", name)
}

// shownSources returns the sources on the caller's page. A member gets only those
// that an agent of theirs searches, so an agent's access rule guards its sources too.
func shownSources(ctx context.Context, p *project.Project) []knowledge.Source {
	caller := Caller(ctx)
	sources := p.Knowledge.Visible(caller.User())
	if caller.IsAdmin() {
		return sources
	}
	return slices.DeleteFunc(sources, func(src knowledge.Source) bool {
		return len(agentsOf(p, src, caller.User())) == 0 || p.Forbidden("knowledge", src.Name)
	})
}

func agentsOf(p *project.Project, src knowledge.Source, user werk.User) []string {
	names := []string{}
	for _, agent := range p.Agents {
		if slices.Contains(agent.Switches["knowledge"], src.Name) && agent.Access.Allows(user) {
			names = append(names, agent.Name)
		}
	}
	return names
}

// describeSource first gives a look at the folder a moment, so that a source which
// is up to date does not show as being indexed.
func (s *Server) describeSource(ctx context.Context, base *project.Knowledge, src knowledge.Source) knowledgeSource {
	const moment = 300 * time.Millisecond
	brief, cancel := context.WithTimeout(ctx, moment)
	defer cancel()
	_, _ = base.Refresh(brief, src) // the status has its outcome
	status, err := base.Status(ctx, src)
	if err != nil {
		status.Error = err.Error()
	}
	caller, p := Caller(ctx), s.Folder.Project()
	out := knowledgeSource{
		Name:        src.Name,
		Description: src.Description,
		Agents:      agentsOf(p, src, caller.User()),
		Teams:       []string{},
		Hybrid:      base.IsHybrid(),
		Editable:    caller.IsAdmin() && (src.Shared || yamledit.Writable(src.Dir)),
		Counts: map[knowledge.State]int{
			knowledge.Ready:      0,
			knowledge.Waiting:    0,
			knowledge.Unreadable: 0,
			knowledge.Failed:     0,
		},
		Progress:  status.Progress,
		Error:     s.Folder.Redact(status.Error),
		Documents: append([]knowledge.Document{}, status.Documents...),
	}
	if access := p.Settings.Knowledge.Sources[src.Name].Access; access != nil {
		out.Teams = slices.Concat(out.Teams, access.Teams, access.Users)
	}
	for _, d := range out.Documents {
		out.Counts[d.State]++
		out.Passages += d.Passages
	}
	return out
}

func (s *Server) summarizeSource(ctx context.Context, base *project.Knowledge, src knowledge.Source) knowledgeSource {
	out := s.describeSource(ctx, base, src)
	out.Documents = nil
	return out
}

func (s *Server) listSources(ctx context.Context, _ *None) (sources []knowledgeSource, _ error) {
	s.Folder.Refresh(false)
	p := s.Folder.Project()
	base := p.Knowledge
	for _, src := range shownSources(ctx, p) {
		sources = append(sources, s.summarizeSource(ctx, base, src))
	}
	return sources, nil
}

type knowledgeCreateInput struct {
	Body struct {
		Name string `json:"name" pattern:"^[A-Za-z0-9_][A-Za-z0-9_-]*$" patternDescription:"letters from a to z, digits, _ and -" maxLength:"64"`
	}
}

func (s *Server) createSource(ctx context.Context, in *knowledgeCreateInput) (knowledgeSource, error) {
	hasPeers, err := s.HasPeers(ctx)
	if err != nil {
		return knowledgeSource{}, err
	}
	if hasPeers { // Only this node would have the source, and no patch can hold an empty folder.
		message := "werk runs on several nodes; add the folder knowledge/" + in.Body.Name + " to the files of each"
		return knowledgeSource{}, change.Refuse("source_on_one_node", message, "name", in.Body.Name)
	}
	parent := filepath.Join(s.Folder.Project().Dir, "knowledge")
	err = errors.Join(
		os.MkdirAll(parent, 0o755), os.Mkdir(filepath.Join(parent, in.Body.Name), 0o755),
	)
	if err != nil {
		return knowledgeSource{}, changeProblem(err, in.Body.Name)
	}
	s.Folder.Refresh(true)
	base, src, err := s.findSource(ctx, in.Body.Name)
	if err != nil {
		return knowledgeSource{}, &Problem{
			Status:  http.StatusUnprocessableEntity,
			Code:    "config",
			Message: "the source is made, and appears when the mistakes in the project's files are mended",
			Reason:  reason.New("source_pending"),
		}
	}
	return s.summarizeSource(ctx, base, src), nil
}

func changeProblem(err error, name string) error {
	switch {
	case errors.Is(err, fs.ErrExist):
		return &Problem{
			Status:  http.StatusConflict,
			Code:    "conflict",
			Message: fmt.Sprintf("%q exists already", name),
			Reason:  reason.New("exists", "name", name),
		}
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return &Problem{
			Status:  http.StatusForbidden,
			Code:    "forbidden",
			Message: "the project's folder is read-only",
			Reason:  reason.New("read_only"),
		}
	}
	return err
}

type knowledgeGetInput struct {
	Source string `path:"source"`
	Filter string `query:"filter" doc:"A part of the path"`
	State  string `query:"state" enum:"ready,waiting,unreadable,failed"`
	After  string `query:"after" doc:"The last path of the previous page"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
}

func (s *Server) getSource(ctx context.Context, in *knowledgeGetInput) (knowledgeSource, error) {
	base, src, err := s.findSource(ctx, in.Source)
	if err != nil {
		return knowledgeSource{}, err
	}
	out, filter := s.describeSource(ctx, base, src), terms.Fold(in.Filter)
	out.Documents = slices.DeleteFunc(out.Documents, func(d knowledge.Document) bool {
		return d.Path <= in.After || in.State != "" && string(d.State) != in.State ||
			!strings.Contains(terms.Fold(d.Path), filter)
	})
	out.Documents = out.Documents[:min(len(out.Documents), in.Limit)]
	for i := range out.Documents {
		out.Documents[i].Reason = s.Folder.Redact(out.Documents[i].Reason)
	}
	return out, nil
}

type knowledgeSourceInput struct {
	Source string `path:"source"`
}

func (s *Server) indexSource(ctx context.Context, in *knowledgeSourceInput) (knowledgeSource, error) {
	base, src, err := s.findSource(ctx, in.Source)
	if err != nil {
		return knowledgeSource{}, err
	}
	base.Start(src, true)
	return s.summarizeSource(ctx, base, src), nil
}

type knowledgeSearchInput struct {
	Source string `path:"source"`
	Query  string `query:"query" required:"true" maxLength:"2000"`
	Limit  int    `query:"limit" default:"10" minimum:"1" maximum:"100"`
}

func (s *Server) searchSource(ctx context.Context, in *knowledgeSearchInput) (knowledge.Results, error) {
	base, src, err := s.findSource(ctx, in.Source)
	if err != nil {
		return knowledge.Results{}, err
	}
	results, err := base.Find(ctx, in.Query, in.Limit, src)
	for i, warning := range results.Warnings {
		results.Warnings[i] = s.Folder.Redact(warning)
	}
	return results, err
}

type knowledgeUploadInput struct {
	Source  string `path:"source"`
	Folder  string `query:"folder" doc:"Below the source"`
	Replace bool   `query:"replace" doc:"Whether a document of the same name gives way"`
}

func (s *Server) addDocument(ctx context.Context, in *knowledgeUploadInput) (added knowledge.Document, err error) {
	base, src, err := s.findSource(ctx, in.Source)
	if err != nil {
		return added, err
	}
	err = readUpload(ctx, func(upload Upload) (err error) {
		added = knowledge.Document{Size: int64(len(upload.Data)), State: knowledge.Waiting}
		added.Path, err = base.Add(ctx, src, path.Join(in.Folder, upload.Name), upload.Data, in.Replace)
		return changeProblem(err, added.Path)
	})
	if err == nil {
		base.Start(src, false)
	}
	return added, err
}

type knowledgeDocumentInput struct {
	Source string `path:"source"`
	Path   string `query:"path" required:"true"`
}

func (s *Server) removeDocument(ctx context.Context, in *knowledgeDocumentInput) (none None, err error) {
	base, src, err := s.findSource(ctx, in.Source)
	if err == nil {
		err = changeProblem(base.Remove(ctx, src, in.Path), in.Path)
	}
	if err == nil {
		base.Start(src, false) // indexing that is under way may still put it back
	}
	return none, err
}

func (s *Server) downloadDocument(ctx context.Context, in *knowledgeDocumentInput) (http.HandlerFunc, error) {
	base, src, err := s.findSource(ctx, in.Source)
	if err != nil {
		return nil, err
	}
	data, err := base.Read(ctx, src, in.Path)
	return serveFile(in.Path, data), err
}
