package knowledge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/extract"
)

// readAll reads files side by side. It closes the channel when they are read or ctx has ended.
func readAll(ctx context.Context, d folder, files []file, old map[string]record) <-chan entry {
	queue, entries := make(chan file, len(files)), make(chan entry, maxReaders)
	for _, f := range files {
		queue <- f
	}
	close(queue)
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		readers.Go(func() {
			var encoder termEncoder
			for f := range queue {
				e := read(ctx, d, f, old[f.path], &encoder)
				if ctx.Err() != nil {
					return
				}
				entries <- e
			}
		})
	}
	go func() {
		readers.Wait()
		close(entries)
	}()
	return entries
}

func read(ctx context.Context, d folder, f file, old record, encoder *termEncoder) entry {
	const clockTick = 2 * time.Second // the coarsest of any file system
	e := entry{record: record{
		Document: Document{Path: f.path, Size: f.size, State: Ready}, modified: f.modified, recipe: recipe,
	}}
	if age := time.Since(time.Unix(0, f.modified)); age.Abs() < clockTick {
		e.modified = -f.modified
	}
	fail := func(err error) entry {
		e.State, e.Reason = Failed, strings.ToValidUTF8(err.Error(), "?")
		if extract.IsFileFault(err) {
			e.State = Unreadable
		}
		return e
	}
	if f.problem != nil {
		return fail(f.problem)
	}
	content, err := d.load(ctx, f.path)
	if err != nil {
		return fail(err)
	}
	digest := sha256.Sum256(content.Data)
	e.digest = fmt.Sprintf("%d-%x", recipe, digest[:12])
	oldDigest, _, _ := strings.Cut(old.digest, lackSeparator)
	known := e.digest == oldDigest && old.State != Failed && !f.canImprove
	if !known && d.place != "" {
		old, known, err = d.store.twin(ctx, d.source, f.path, e.digest)
		if err != nil {
			e.digest = ""
			return fail(err)
		}
	}
	if known {
		old.modified = e.modified
		return entry{record: old}
	}
	c, err := readContents(ctx, content)
	e.digest = strings.Join(append([]string{e.digest}, c.lacks...), lackSeparator)
	switch {
	case err != nil:
		return fail(err)
	case len(c.passages) == 0 && c.problem != nil:
		return fail(fmt.Errorf("the file has no text that can be read: %w", c.problem))
	case len(c.passages) == 0:
		e.State, e.Reason = Unreadable, "the file has no text"
		return e
	}
	e.content, e.Notes = c.passages, c.notes
	e.Passages, e.terms = len(e.content), encoder.encode(titleOf(f.path)+"\n"+c.title, e.content)
	return e
}

// titleOf returns the words of a path, which often say what a document is about.
func titleOf(name string) string {
	return strings.TrimSuffix(name, path.Ext(name))
}
