package knowledge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/terms"
)

// recipe changes with the way in which passages and terms are made, and
// documents of another recipe are then read again.
const recipe = extract.Version*10000 + terms.Version*100 + 1

const (
	maxReaders    = 4
	batchPassages = 2000 // in one transaction
	batchTime     = 2 * time.Second
)

// Progress says how far indexing is.
type Progress struct {
	Embedding bool   `json:"embedding"` // the second pass, which makes the vectors
	Done      int    `json:"done"`
	Total     int    `json:"total"`
	Path      string `json:"path,omitempty"` // the last document done
}

// A Report says what Sync has done.
type Report struct {
	Source    string     `json:"source"`
	Indexed   int        `json:"indexed"`
	Unchanged int        `json:"unchanged"`
	Removed   int        `json:"removed"`
	Embedded  int        `json:"embedded"`
	Passages  int        `json:"passages"`           // in the whole source
	CostUSD   float64    `json:"cost_usd,omitempty"` // of all vectors that were ever made of the source, by any process
	Problems  []Document `json:"problems"`           // all documents that are not ready, or have notes
}

// SyncOptions adjust one Sync.
type SyncOptions struct {
	Progress func(Progress)
	// Thorough also does what may be slow though nothing has changed: it reads
	// files again that took too long, and asks whether the embedding model is the same.
	Thorough bool
}

// Sync brings the index of a source up to date with its folder. It reads only
// the files that have changed, and replaces each document whole or not at all,
// so it can be stopped at any time. A file that cannot be read is reported,
// and is no error.
func (b *Base) Sync(ctx context.Context, src Source, options SyncOptions) (report Report, err error) {
	state := b.state(src.Name)
	select {
	case state.syncing <- struct{}{}:
	case <-ctx.Done():
		return Report{}, ctx.Err()
	}
	defer func() {
		b.mu.Lock()
		state.lastErr, state.checked = err, time.Now()
		b.mu.Unlock()
		<-state.syncing
	}()
	if options.Progress == nil {
		options.Progress = func(Progress) {}
	}
	s := &syncer{
		Base: b, src: src, own: copyOf(src), SyncOptions: options,
		report: Report{Source: src.Name, Problems: []Document{}},
	}
	err = s.update(ctx)
	if err != nil {
		return s.report, err
	}
	for _, r := range s.records {
		s.report.Passages += r.Passages
		if r.State != Ready || len(r.Notes) > 0 {
			s.report.Problems = append(s.report.Problems, r.Document)
		}
	}
	slices.SortFunc(s.report.Problems, func(a, b Document) int { return strings.Compare(a.Path, b.Path) })
	if b.embedder != nil {
		err = s.embed(ctx)
	}
	return s.report, err
}

// A syncer is one run of Sync.
type syncer struct {
	*Base
	src Source
	own folderCopy
	SyncOptions
	records  map[string]record
	report   Report
	unbooked float64 // US dollars for vectors, which the source's cost lacks so far
	refused  error   // by Spend, after the last request
}

// describes reports whether a record was made of the file as it is now.
func (r record) describes(f file) bool {
	return r.recipe == recipe && r.Size == f.size && (r.modified == f.modified || r.modified == -f.modified)
}

// update makes all documents searchable by keywords.
func (s *syncer) update(ctx context.Context) error {
	copies, err := s.store.copies(ctx)
	if err != nil {
		return err
	}
	if err := s.store.announce(ctx, s.own, copies); err != nil {
		return err
	}
	if err := s.readChanges(ctx); err != nil {
		return err
	}
	if err := s.store.packChanged(ctx, s.own); err != nil {
		return err
	}
	// This comes last, so that what this copy has too is not read and embedded again.
	return s.store.forget(ctx, copies, func(of folderCopy, silent bool) bool {
		return silent && of.source == s.own.source && of != s.own
	})
}

func (s *syncer) readChanges(ctx context.Context) error {
	d, err := s.folder(s.src)
	if err != nil {
		return err
	}
	defer d.Close()
	files, err := d.scan(ctx)
	if err != nil {
		return err
	}
	s.records, err = s.store.records(ctx, s.own)
	if err != nil {
		return err
	}
	if err := s.removeMissing(ctx, files); err != nil {
		return err
	}
	var changed []file
	for _, f := range files {
		r := s.records[f.path]
		retry := r.State == Failed && (s.Thorough || r.digest == "") // without a digest, it could not even be opened
		f.canImprove = r.canImprove(ctx, s.Thorough)
		if r.describes(f) && r.modified >= 0 && !retry && !f.canImprove {
			s.report.Unchanged++
		} else {
			changed = append(changed, f)
		}
	}
	slices.SortFunc(changed, func(a, b file) int { return strings.Compare(a.path, b.path) })

	saving, reading := errgroup.WithContext(ctx)
	saving.SetLimit(1) // one batch is saved while the next is read
	var batch []entry
	done, size, began := 0, 0, time.Now()
	for e := range readAll(reading, d, changed, maps.Clone(s.records)) {
		done++
		s.Progress(Progress{Done: done, Total: len(changed), Path: e.Path})
		batch, size = append(batch, e), size+1+len(e.content)
		full := batch
		if done == len(changed) || size >= batchPassages || time.Since(began) > batchTime {
			saving.Go(func() error { return s.save(reading, full) })
			batch, size, began = nil, 0, time.Now()
		}
	}
	return cmp.Or(saving.Wait(), ctx.Err())
}

func (s *syncer) removeMissing(ctx context.Context, files map[string]file) error {
	var missing []string
	for path := range s.records {
		if _, ok := files[path]; !ok {
			missing = append(missing, path)
			delete(s.records, path)
		}
	}
	s.report.Removed = len(missing)
	if len(missing) == 0 {
		return nil
	}
	return s.store.change(ctx, s.own, func(c *change) {
		for _, path := range missing {
			c.remove(path)
		}
	})
}

func (s *syncer) save(ctx context.Context, batch []entry) error {
	same := func(e entry) bool {
		old := s.records[e.Path]
		return e.content == nil && e.digest == old.digest && e.recipe == old.recipe &&
			e.Size == old.Size && e.State == old.State && e.Reason == old.Reason
	}
	if slices.ContainsFunc(batch, func(e entry) bool { return !same(e) || e.modified != s.records[e.Path].modified }) {
		err := s.store.change(ctx, s.own, func(c *change) {
			for _, e := range batch {
				if same(e) {
					c.touch(e.record)
				} else {
					c.put(e)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	for _, e := range batch {
		if e.content != nil {
			s.report.Indexed++
		} else if same(e) || e.State == Ready { // another machine has read it
			s.report.Unchanged++
		}
		s.records[e.Path] = e.record
	}
	return nil
}
