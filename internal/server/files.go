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
	"strconv"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/picture"
)

func (s *Server) upload(ctx context.Context, _ *None) (file werk.File, err error) {
	// The form's length spares the client sending what cannot be kept.
	if err := s.roomFor(ctx, min(exchangeOf(ctx).r.ContentLength-formOverhead, werk.MaxFileBytes)); err != nil {
		return file, err
	}
	own := s.allowance(ctx)
	leave, err := enter(ctx, own.arriving)
	if err != nil {
		return file, err
	}
	defer leave()
	err = readUpload(ctx, func(upload Upload) (err error) {
		own.storing.Lock()
		defer own.storing.Unlock()
		err = cmp.Or(s.Charge(ctx, len(upload.Name)+len(upload.MediaType)), s.roomFor(ctx, int64(len(upload.Data))))
		if err == nil {
			file, err = s.Runner.Upload(ctx, Caller(ctx).User(), upload.Name, upload.MediaType, upload.Data)
		}
		return err
	})
	return file, err
}

// enter waits for one of a channel's places.
func enter(ctx context.Context, places chan struct{}) (leave func(), _ error) {
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// uploadTimeout drops a client that takes longer to send a file.
const uploadTimeout = 20 * time.Minute

// formOverhead is what a form may hold besides its file.
const formOverhead = 64 << 10

// An Upload is a file that a client has sent.
type Upload struct {
	Name      string // without any folder
	MediaType string
	Data      []byte
}

// uploads bounds how many are in memory at once. While they arrive, they are on disk.
var uploads = make(chan struct{}, 2)

// readUpload passes the request's form field "file" to store.
func readUpload(ctx context.Context, store func(Upload) error) error {
	e := exchangeOf(ctx)
	tooLarge := problemf(
		http.StatusRequestEntityTooLarge, "too_large", "a file may have at most %d MiB", werk.MaxFileBytes>>20,
	).
		because("file_too_large", "mib", strconv.Itoa(werk.MaxFileBytes>>20))
	if e.r.ContentLength > werk.MaxFileBytes+formOverhead {
		return tooLarge
	}
	control, request := http.NewResponseController(e.w), e.r.WithContext(ctx)
	_ = control.SetReadDeadline(time.Now().Add(uploadTimeout)) // a writer without deadlines goes without
	request.Body = http.MaxBytesReader(nil, request.Body, werk.MaxFileBytes+formOverhead)
	err := request.ParseMultipartForm(1 << 20)
	_ = control.SetReadDeadline(time.Time{})
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return tooLarge
	} else if err != nil {
		return problemf(
			http.StatusBadRequest,
			"invalid",
			"send the file as multipart/form-data, as curl -F file=@NAME does: %v",
			err,
		)
	}
	defer func() { _ = request.MultipartForm.RemoveAll() }()
	files := request.MultipartForm.File["file"]
	if len(files) != 1 {
		return problemf(http.StatusUnprocessableEntity, "invalid", `send exactly one file, in the form field "file"`)
	}
	if files[0].Size > werk.MaxFileBytes {
		return tooLarge
	}
	leave, err := enter(ctx, uploads)
	if err != nil {
		return err
	}
	defer leave()
	file, err := files[0].Open()
	if err != nil {
		return err
	}
	defer file.Close()
	upload := Upload{
		Name: path.Base(strings.ReplaceAll(files[0].Filename, `\`, "/")),
		Data: make([]byte, files[0].Size),
	}
	upload.MediaType, _, _ = mime.ParseMediaType(files[0].Header.Get("Content-Type"))
	if upload.MediaType == "application/octet-stream" {
		upload.MediaType = ""
	}
	if _, err := io.ReadFull(file, upload.Data); err != nil {
		return err
	}
	return store(upload)
}

// serveFile shows a picture or a PDF, judged by its content, and offers anything
// else as a download, so that nobody's file runs as a page of this site.
func serveFile(name string, data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mediaType, disposition := http.DetectContentType(data), "inline"
		if !picture.IsType(mediaType) && mediaType != "application/pdf" {
			mediaType, disposition = "application/octet-stream", "attachment"
		}
		if mediaType == "application/pdf" { // a browser's viewer is an embedded object
			w.Header().Set("Content-Security-Policy", "script-src 'none'; frame-ancestors 'none'")
		}
		w.Header().Set("Content-Type", mediaType)
		w.Header().
			Set("Content-Disposition",
				cmp.Or(mime.FormatMediaType(disposition, map[string]string{"filename": path.Base(name)}), disposition))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func (s *Server) downloadFile(ctx context.Context, in *ByID) (http.HandlerFunc, error) {
	file, err := s.Store.File(ctx, in.ID)
	if err == nil && file.Owner != Caller(ctx).ID {
		err = s.checkArrived(ctx, file.Thread, in.ID)
	}
	return serveFile(file.Name, file.Data), err
}

// checkArrived refuses a file, unless the caller is an admin and it came with the mail that began its thread.
func (s *Server) checkArrived(ctx context.Context, thread, id string) error {
	if !Caller(ctx).IsAdmin() || thread == "" {
		return NotFound("file", id)
	}
	events, err := s.Store.Events(ctx, thread, 0)
	if err != nil {
		return err
	}
	isFile := func(file werk.File) bool { return file.ID == id }
	for _, e := range events {
		if e.Start != nil && e.Start.Origin.Arrives() && slices.ContainsFunc(e.Start.Attachments, isFile) {
			return nil
		}
	}
	return NotFound("file", id)
}
