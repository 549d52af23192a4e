package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
)

func (s *Server) fileRoutes() {
	Handle(s, Route{Pattern: "POST /uploads", Access: Members, Summary: "Store a file to attach to a run", Status: http.StatusCreated, Upload: true},
		func(ctx context.Context, _ *None) (file werk.File, err error) {
			return file, ReadUpload(ctx, func(upload Upload) error {
				file, err = s.Runner.Upload(ctx, Caller(ctx).User(), upload.Name, upload.MediaType, upload.Data)
				return err
			})
		})
	HandleStream(s, Route{Pattern: "GET /files/{id}", Access: Members, Summary: "Download an attachment, or a file that a call has made"}, "application/octet-stream",
		func(ctx context.Context, in *ByID) (http.HandlerFunc, error) {
			file, err := s.Store.File(ctx, in.ID)
			if err == nil && file.Owner != Caller(ctx).ID {
				err = NotFound("file", in.ID)
			}
			return ServeFile(file.Name, file.Data), err
		})
}

// An Upload is a file that a client has sent.
type Upload struct {
	Name      string // without any folder
	MediaType string
	Data      []byte
}

// uploads bounds how many are in memory at once. While they arrive, they are on disk.
var uploads = make(chan struct{}, 2)

// ReadUpload passes the request's form field "file" to store.
func ReadUpload(ctx context.Context, store func(Upload) error) error {
	const formOverhead = 64 << 10
	e := exchangeOf(ctx)
	tooLarge := problemf(http.StatusRequestEntityTooLarge, "too_large", "a file may have at most %d MiB", werk.MaxFileBytes>>20)
	if e.r.ContentLength > werk.MaxFileBytes+formOverhead {
		return tooLarge
	}
	control, request := http.NewResponseController(e.w), e.r.WithContext(ctx)
	_ = control.SetReadDeadline(time.Now().Add(exchangeTimeout)) // a writer without deadlines goes without
	request.Body = http.MaxBytesReader(nil, request.Body, werk.MaxFileBytes+formOverhead)
	err := request.ParseMultipartForm(1 << 20)
	_ = control.SetReadDeadline(time.Time{})
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return tooLarge
	} else if err != nil {
		return problemf(http.StatusBadRequest, "invalid", "send the file as multipart/form-data, as curl -F file=@NAME does: %v", err)
	}
	defer func() { _ = request.MultipartForm.RemoveAll() }()
	files := request.MultipartForm.File["file"]
	if len(files) != 1 {
		return problemf(http.StatusUnprocessableEntity, "invalid", `send exactly one file, in the form field "file"`)
	}
	if files[0].Size > werk.MaxFileBytes {
		return tooLarge
	}
	select {
	case uploads <- struct{}{}:
		defer func() { <-uploads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	file, err := files[0].Open()
	if err != nil {
		return err
	}
	defer file.Close()
	upload := Upload{Name: path.Base(strings.ReplaceAll(files[0].Filename, `\`, "/")), Data: make([]byte, files[0].Size)}
	if upload.MediaType, _, _ = mime.ParseMediaType(files[0].Header.Get("Content-Type")); upload.MediaType == "application/octet-stream" {
		upload.MediaType = ""
	}
	if _, err := io.ReadFull(file, upload.Data); err != nil {
		return err
	}
	return store(upload)
}

// ServeFile shows a picture or a PDF, judged by its content, and offers anything
// else as a download, so that nobody's file runs as a page of this site.
func ServeFile(name string, data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mediaType, disposition := http.DetectContentType(data), "inline"
		if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}, mediaType) {
			mediaType, disposition = "application/octet-stream", "attachment"
		}
		if mediaType == "application/pdf" { // a browser's viewer is an embedded object
			w.Header().Set("Content-Security-Policy", "script-src 'none'; frame-ancestors 'none'")
		}
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Disposition", cmp.Or(mime.FormatMediaType(disposition, map[string]string{"filename": path.Base(name)}), disposition))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}
