package werk

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// fileIDs finds the IDs of files, and of their copies, in JSON.
var fileIDs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`file_[0-9a-z]{24}(-[0-9a-z]{24})?`)
})

// copyID returns the ID that a file's copy has in a fork. It is the same for a copy
// of a copy, so a tool's stored value, which has the first ID, leads to it.
func copyID(file, fork string) string {
	first, _, _ := strings.Cut(file, "-")
	return first + "-" + hash(fork)
}

// threadFile returns a thread's file, or else the thread's copy of it.
func threadFile(ctx context.Context, journal Journal, thread, id string) (StoredFile, error) {
	for _, candidate := range []string{id, copyID(id, thread)} {
		file, err := journal.File(ctx, candidate)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil || file.Thread == thread {
			return file, err
		}
	}
	return StoredFile{}, fmt.Errorf("file %s: %w", id, ErrNotFound)
}

// A fileCopier gives a fork its own files. After an error it copies no more.
type fileCopier struct {
	ctx      context.Context
	journal  Journal
	from, to string          // the original and the fork
	copied   map[string]bool // by the copy's ID
	made     []string
	err      error
}

// event makes a copied event refer to copied files. What the event shares with the original is left alone.
func (c *fileCopier) event(e *Event) {
	if e.Start != nil {
		e.Start = new(*e.Start)
		e.Start.Attachments = c.files(e.Start.Attachments)
	}
	if e.End != nil {
		e.End = new(*e.End)
		e.End.Sources = c.sources(e.End.Sources)
		e.End.Rest = c.rest(e.End.Rest)
	}
	if e.Outcome == nil {
		return
	}
	e.Outcome = new(*e.Outcome)
	e.Outcome.Files, e.Outcome.Sources = c.files(e.Outcome.Files), c.sources(e.Outcome.Sources)
	c.keptBy(e.Outcome)
	e.Outcome.Rest = c.rest(e.Outcome.Rest)
}

func (c *fileCopier) rest(rest *Rest) *Rest {
	if rest == nil {
		return nil
	}
	copied := *rest
	copied.File = c.copy(rest.File)
	return &copied
}

func (c *fileCopier) files(files []File) []File {
	files = slices.Clone(files)
	for i := range files {
		files[i].ID = c.copy(files[i].ID)
	}
	return files
}

// sources changes each document whose path leads through a copied file.
func (c *fileCopier) sources(sources []Source) []Source {
	sources = slices.Clone(sources)
	for i := range sources {
		path := strings.Split(sources[i].Document, "/")
		for j, part := range path {
			if copied := copyID(part, c.to); c.copied[copied] {
				path[j] = copied
			}
		}
		sources[i].Document = strings.Join(path, "/")
	}
	return sources
}

// copy returns the ID of a file's copy, which belongs to no thread until the fork is stored.
func (c *fileCopier) copy(id string) string {
	copied := copyID(id, c.to)
	if c.err != nil || c.copied[copied] {
		return copied
	}
	var file StoredFile
	file, c.err = c.journal.File(c.ctx, id)
	c.save(file)
	return copied
}

func (c *fileCopier) save(file StoredFile) {
	if c.err != nil {
		return
	}
	file.ID, file.Thread = copyID(file.ID, c.to), ""
	c.copied[file.ID], c.made = true, append(c.made, file.ID)
	c.err = c.journal.SaveFile(c.ctx, file)
}

// keptBy copies the files that a tool keeps for itself, such as a working folder.
// They are no downloads, so only the call's value tells of them.
func (c *fileCopier) keptBy(outcome *Outcome) {
	if c.err != nil {
		return
	}
	outcome, c.err = WholeOutcome(c.ctx, c.journal, outcome)
	if c.err == nil {
		c.namedIn(outcome.Value)
	}
}

// namedIn copies the original's files whose IDs are in data, and those that they name in turn.
func (c *fileCopier) namedIn(data []byte) {
	for _, id := range fileIDs().FindAll(data, -1) {
		if c.err != nil || c.copied[copyID(string(id), c.to)] {
			continue
		}
		file, err := threadFile(c.ctx, c.journal, c.from, string(id))
		if errors.Is(err, ErrNotFound) {
			continue
		}
		c.err = err
		c.save(file)
		if file.MediaType == "application/json" {
			c.namedIn(file.Data)
		}
	}
}
