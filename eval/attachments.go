package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/werk/werk"
)

// An Attachment is a file that comes with a case.
type Attachment struct {
	// Path is relative to the suite's Dir. Its last part is the file's name.
	Path string
	// Data is the content. If it is nil, the file is read each time that the case runs.
	Data []byte
	// Before is the number of the earlier message that it comes with, from 1. Zero means the question.
	Before int
}

func (a Attachment) name() string { return path.Base(slashed(a.Path)) }

// slashed reads a path that was typed on Windows.
func slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }

func mediaType(name string, data []byte) string {
	return cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data))
}

func attachmentsAt(paths []string, before int) (attachments []Attachment) {
	for _, path := range paths {
		attachments = append(attachments, Attachment{Path: path, Before: before})
	}
	return attachments
}

// files returns all files that a case names.
func (c *Case) files() []Attachment {
	if c.Mail == "" {
		return c.Attachments
	}
	return append([]Attachment{{Path: c.Mail}}, c.Attachments...)
}

func (c *Case) paths() (paths []string) {
	for _, file := range c.files() {
		paths = append(paths, file.Path)
	}
	return paths
}

// pathsWith returns the paths of the attachments of one message.
func (c *Case) pathsWith(before int) (paths []string) {
	for _, attachment := range c.Attachments {
		if attachment.Before == before {
			paths = append(paths, attachment.Path)
		}
	}
	return paths
}

// read returns an attachment's content.
func (s *Suite) read(a Attachment) ([]byte, error) {
	if a.Data != nil {
		return a.Data, nil
	}
	file, err := s.locate(a)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}

// locate returns the file behind an attachment, or why a case may not have it.
func (s *Suite) locate(a Attachment) (string, error) {
	if a.Data != nil {
		return "", nil
	}
	file, err := s.follow(a.Path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("there is no such file; a path starts at the suite's folder")
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is no file; name each file of a folder")
	case info.Size() > werk.MaxFileBytes:
		err = fmt.Errorf("it is larger than %d MiB", werk.MaxFileBytes>>20)
	}
	if err != nil {
		return "", fmt.Errorf("attachment %q: %w", a.Path, err)
	}
	return file, nil
}

// follow resolves a path with its links. It checks the path as written first,
// so that an error does not tell which files exist elsewhere.
func (s *Suite) follow(written string) (string, error) {
	if filepath.IsAbs(written) {
		return "", errors.New("write its path from the suite's folder")
	}
	root, rootErr := filepath.Abs(cmp.Or(s.Root, s.Dir))
	file, err := filepath.Abs(filepath.Join(s.Dir, slashed(written)))
	if err := cmp.Or(rootErr, err, s.checkWithin(root, file)); err != nil {
		return "", err
	}
	root, rootErr = filepath.EvalSymlinks(root)
	file, err = filepath.EvalSymlinks(file)
	return file, cmp.Or(rootErr, err, s.checkWithin(root, file))
}

func (s *Suite) checkWithin(root, file string) error {
	relative, err := filepath.Rel(root, file)
	switch {
	case err != nil || !filepath.IsLocal(relative):
		if s.Root == "" {
			return errors.New("it is outside the suite's folder; copy it there")
		}
		return errors.New("it is outside the project; copy it beside the suite")
	case relative != "." && strings.Contains("/"+filepath.ToSlash(relative), "/."):
		return errors.New("it is hidden or in a hidden folder, where secrets and the database are kept")
	}
	return nil
}
