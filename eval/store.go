package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/werk/werk/internal/nearest"
)

// Store keeps results as JSON files in a folder.
type Store struct{ Dir string }

// Save gives the result an ID and writes it.
func (s Store) Save(r *Result) error {
	name := strings.Map(func(r rune) rune {
		if r < 128 && bare(string(r)) != "" || r == '_' {
			return r
		}
		return '-'
	}, cmp.Or(r.Agent, r.Suite))
	stem := r.Started.UTC().Format("20060102-150405-") + name
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	for n := 1; ; n++ { // claim an ID, which another eval may want in the same second
		r.ID = stem
		if n > 1 {
			r.ID = fmt.Sprintf("%s-%d", stem, n)
		}
		f, err := os.OpenFile(s.Path(r.ID), os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			f.Close()
			return atomic.WriteFile(f.Name(), strings.NewReader(show(r)+"\n")) // so that no reader sees half a result
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// Path is the file of the result with the given ID.
func (s Store) Path(id string) string { return filepath.Join(s.Dir, filepath.Base(id)+".json") }

// IDs lists the stored results, the newest first.
func (s Store) IDs() ([]string, error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		if info, err := entry.Info(); ok && err == nil && info.Size() > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids, err
}

// Load returns the result with the given ID, or the newest one of the agent
// with that name. If there is none, the error is an fs.ErrNotExist.
func (s Store) Load(name string) (*Result, error) {
	ids, err := s.IDs()
	if err != nil {
		return nil, err
	}
	if slices.Contains(ids, name) {
		return ReadResult(s.Path(name))
	}
	for _, id := range ids {
		if r, err := ReadResult(s.Path(id)); err == nil && r.Agent == name && !r.Draft {
			return r, nil
		}
	}
	return nil, notFound(fmt.Sprintf("no result %q%s", name, nearest.Hint(name, ids)))
}

type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return fs.ErrNotExist }

// ReadResult reads a result that was saved as JSON.
func ReadResult(path string) (*Result, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Result
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	switch err := d.Decode(&r); {
	case err != nil || r.Version == 0:
		return nil, fmt.Errorf("%s is not a result of werk eval", path)
	case r.Version > resultVersion:
		return nil, fmt.Errorf("%s was written by a newer werk; update werk to read it", path)
	case d.More():
		return nil, fmt.Errorf("%s holds several results; give each a file of its own", path)
	}
	return &r, nil
}
