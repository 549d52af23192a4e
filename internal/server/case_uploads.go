package server

import (
	"context"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// A WrittenCase is a case as an admin sends it.
type WrittenCase struct {
	Text    string   `json:"text" doc:"The case, as YAML or JSON; in a change, empty deletes it"`
	Uploads []string `json:"uploads,omitempty" maxItems:"100" doc:"IDs of your uploads, to add to its attachments"`
}

// withUploads returns a case's text with its uploads among the attachments, and their content by path.
func (s *Server) withUploads(ctx context.Context, c WrittenCase) (string, map[string][]byte, error) {
	if len(c.Uploads) == 0 {
		return c.Text, nil, nil
	}
	root, err := yamldoc.Parse("the case", []byte(c.Text))
	if err != nil {
		return "", nil, fmt.Errorf("%w case: %w", werk.ErrInvalid, err)
	}
	var paths []string
	if single := root.At("attachments").Text(); single != "" {
		paths = append(paths, single)
	}
	for _, item := range root.At("attachments").Items() {
		paths = append(paths, item.Text())
	}
	files := map[string][]byte{}
	for _, id := range c.Uploads {
		file, err := s.Store.File(ctx, id)
		if err != nil {
			return "", nil, err
		}
		if file.Owner != Caller(ctx).ID {
			return "", nil, NotFound("file", id)
		}
		path := ops.AttachmentPath(file.File)
		paths, files[path] = append(paths, path), append([]byte{}, file.Data...)
	}
	text, err := yamledit.Apply(c.Text, yamledit.Change{Path: []string{"attachments"}, Value: paths})
	if err != nil {
		return "", nil, fmt.Errorf("%w case: %w", werk.ErrInvalid, err)
	}
	return text, files, nil
}

// supply gives a case the content of those attachments that are not in the project yet.
func supply(c *eval.Case, files map[string][]byte) {
	for i, attachment := range c.Attachments {
		c.Attachments[i].Data = files[attachment.Path]
	}
}
