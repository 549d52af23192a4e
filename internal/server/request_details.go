package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/desk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/journal"
)

type requestDetails struct {
	InboxItem
	InputSchema json.RawMessage `json:"input_schema,omitempty" doc:"For editing an approval's arguments"`
	Files       []requestFile   `json:"files"`
	Evidence    []desk.Evidence `json:"evidence" doc:"For each value of an approval's arguments, where it stands"`
	Unsearched  bool            `json:"unsearched,omitempty" doc:"A value may also stand in something too large or unreadable"`
}

type requestFile struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

func (s *Server) getRequest(ctx context.Context, in *ByID) (details requestDetails, err error) {
	rows, err := s.Store.Inbox(ctx, journal.InboxFilter{IDs: []string{in.ID}})
	if err == nil && (len(rows) == 0 || !s.maySee(ctx, rows[0].Request)) {
		err = NotFound("request", in.ID)
	}
	if err != nil {
		return details, err
	}
	items, err := s.items(ctx, rows)
	if err != nil {
		return details, err
	}
	details = requestDetails{InboxItem: items[0], Files: []requestFile{}, Evidence: []desk.Evidence{}}
	request := &details.Request
	for i, file := range desk.Files(request) {
		url := fmt.Sprintf("%s/requests/%s/files/%d", Prefix, request.ID, i)
		details.Files = append(details.Files, requestFile{file.Name, url})
	}
	if request.Kind != werk.KindApproval {
		return details, nil
	}
	if details.CanDecide {
		details.InputSchema = s.inputSchema(ctx, *request)
	}
	var complete bool
	details.Evidence, complete, err = s.desk.Evidence(ctx, request, request.Owner == Caller(ctx).ID)
	details.Unsearched = !complete
	return details, err
}

func (s *Server) markSeen(ctx context.Context, in *ByID) (None, error) {
	rows, err := s.Store.Inbox(ctx, journal.InboxFilter{IDs: []string{in.ID}, UnseenBy: Caller(ctx).ID})
	if err == nil && len(rows) == 0 {
		_, err = s.visibleRequest(ctx, in.ID)
	}
	if err != nil {
		return None{}, err
	}
	return None{}, s.Store.MarkSeen(ctx, in.ID, Caller(ctx).ID)
}

// A RequestFile names one of a request's files.
type RequestFile struct {
	ID string `path:"id"`
	N  int    `path:"n" doc:"The file's index, from 0"`
}

func (s *Server) openRequestFile(ctx context.Context, in *RequestFile) (extract.File, error) {
	request, err := s.visibleRequest(ctx, in.ID)
	if err != nil {
		return extract.File{}, err
	}
	return s.desk.Open(ctx, &request, in.N)
}

func (s *Server) downloadRequestFile(ctx context.Context, in *RequestFile) (http.HandlerFunc, error) {
	file, err := s.openRequestFile(ctx, in)
	return serveFile(file.Name, file.Data), err
}

type fileText struct {
	Drawable bool       `json:"drawable" doc:"Each part can also be had as a picture"`
	Parts    []filePart `json:"parts"`
	Notes    []string   `json:"notes,omitempty" doc:"What could not be read"`
}

type filePart struct {
	Page  int    `json:"page,omitempty"`
	Sheet string `json:"sheet,omitempty"`
	Text  string `json:"text" doc:"Markdown"`
}

// maxShownText bounds the text of a document on a page. The download has all of it.
const maxShownText = 1 << 20

func (s *Server) readRequestFile(ctx context.Context, in *RequestFile) (extract.File, *extract.Document, error) {
	file, err := s.openRequestFile(ctx, in)
	if err != nil {
		return file, nil, err
	}
	document, err := s.desk.Read(ctx, file)
	if extract.IsFileFault(err) {
		err = problemf(http.StatusUnprocessableEntity, "invalid", "%v", err).because("unreadable")
	}
	return file, document, err
}

func (s *Server) requestFileText(ctx context.Context, in *RequestFile) (fileText, error) {
	_, document, err := s.readRequestFile(ctx, in)
	if err != nil {
		return fileText{}, err
	}
	text := fileText{Drawable: isDrawable(document), Parts: []filePart{}, Notes: document.Notes}
	room := maxShownText
	for _, part := range document.Parts {
		shown := clip.To(part.Text, max(room, 0))
		room -= len(shown)
		text.Parts = append(text.Parts, filePart{part.Page, part.Sheet, shown})
	}
	return text, nil
}

func isDrawable(document *extract.Document) bool {
	return document.Kind == extract.PDF || document.Kind == extract.Image
}

type requestFilePart struct {
	RequestFile
	Part int `path:"part" doc:"The part's index, from 0"`
}

func (s *Server) drawRequestFile(ctx context.Context, in *requestFilePart) (http.HandlerFunc, error) {
	file, document, err := s.readRequestFile(ctx, &in.RequestFile)
	if err != nil {
		return nil, err
	}
	missing := NotFound("a picture of part", strconv.Itoa(in.Part))
	if !isDrawable(document) || in.Part < 0 || in.Part >= len(document.Parts) {
		return nil, missing
	}
	pictures, err := extract.Render(ctx, file.Data, document.Parts[in.Part:in.Part+1])
	if err != nil {
		return nil, err
	}
	if len(pictures) == 0 {
		return nil, missing
	}
	return serveFile("page", pictures[0].Data), nil
}
