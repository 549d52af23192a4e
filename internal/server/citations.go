package server

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/werk/werk/internal/nested"
	"github.com/werk/werk/internal/transcript"
	"github.com/werk/werk/tools/files"
	"github.com/werk/werk/tools/knowledge"
)

type citationInput struct {
	ID string `path:"id"`
	N  int    `path:"n"`
}

// citedDocument serves only what the caller's own thread has retrieved, and the caller may still see.
func (s *Server) citedDocument(ctx context.Context, in *citationInput) (http.HandlerFunc, error) {
	thread, err := s.OwnThread(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	document, err := documentOf(transcript.Read(ctx, s.Store, thread, 0), in.N)
	if err != nil {
		return nil, err
	}
	missing := NotFound("the document of source", strconv.Itoa(in.N))
	if rest, ok := strings.CutPrefix(document, knowledge.DocumentPrefix); ok {
		name, path, _ := strings.Cut(rest, "/")
		base := s.Folder.Project().Knowledge
		src, err := base.Source(name, Caller(ctx).User())
		if err != nil || s.Folder.Project().Forbidden("knowledge", name) {
			return nil, missing
		}
		data, err := base.Read(ctx, src, path)
		return serveFile(path, data), err
	}
	if rest, ok := strings.CutPrefix(document, files.AttachmentPrefix); ok {
		id, inner, isInside := strings.Cut(rest, "/")
		file, err := s.Store.File(ctx, id)
		if err == nil && isInside {
			file.Data, err = files.Unpack(ctx, file.Name, file.Data, inner)
			file.Name = inner
		}
		return serveFile(file.Name, file.Data), err
	}
	p := s.Folder.Project()
	path, ok := strings.CutPrefix(document, files.FolderPrefix)
	_, err = p.Agent(ctx, thread.Agent, Caller(ctx).User())
	if !ok || err != nil || p.Forbidden("files", "") {
		return nil, missing
	}
	root, err := os.OpenRoot(filepath.Join(p.Dir, "files"))
	if err != nil {
		return nil, missing
	}
	defer root.Close()
	data, err := nested.Open(ctx, path, nested.InFolder(root.FS()), files.Unpack)
	if err != nil {
		return nil, missing
	}
	return serveFile(path, data), nil
}

func documentOf(events transcript.Events, n int) (string, error) {
	for event, err := range events {
		if err != nil {
			return "", err
		}
		if event.Outcome == nil {
			continue
		}
		for _, source := range event.Outcome.Sources {
			if source.N == n {
				return source.Document, nil
			}
		}
	}
	return "", nil
}
