// Package knowledge lets agents search folders of documents and cite what
// they find. It searches by keywords, in German and English, and also by
// meaning if it is given an embedding model.
package knowledge

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Source is a folder of documents. Links that lead out of it are not followed.
type Source struct {
	Name        string
	Dir         string
	Description string // what it holds, for the model; optional
	// Shared is for machines that each have their own copy of the folder. Each
	// searches what it has indexed itself, and what Add stores is kept in the database.
	Shared bool
}

// A State says whether a document can be found.
type State string

// The states of a document.
const (
	Ready      State = "ready"
	Waiting    State = "waiting"    // new or changed, and not yet indexed in full
	Unreadable State = "unreadable" // the file is at fault, and is tried again when it changes
	Failed     State = "failed"     // the indexer is at fault, and tries again
)

// A Document is a file of a source.
type Document struct {
	Path     string   `json:"path"`
	Size     int64    `json:"size"`
	State    State    `json:"state"`
	Reason   string   `json:"reason,omitempty"` // why it is unreadable or has failed
	Notes    []string `json:"notes,omitempty"`  // what is missing of a ready document, such as scanned pages
	Passages int      `json:"passages"`
}

// A Base is the index of any number of sources. It is safe for concurrent use,
// and several processes may share its database.
type Base struct {
	// Spend, if set, is told in US dollars what each request for the vectors of a source's
	// documents has cost, and 0 before a document. An error leaves the documents
	// that are not yet begun for a later Sync.
	Spend func(ctx context.Context, source string, usd float64) error

	store    *store
	embedder Embedder
	ctx      context.Context // of indexing in the background
	stop     context.CancelFunc
	running  sync.WaitGroup
	texts    textVectors

	mu     sync.Mutex
	states map[string]*sourceState
}

// A sourceState is what this process holds of a source.
type sourceState struct {
	syncing chan struct{} // a lock that can be waited for with a context

	loading sync.Mutex
	index   *index

	// Guarded by Base.mu.
	job      *job // in the background, or nil
	again    bool // the folder has changed since the job looked at it
	thorough bool // is what the next job must be
	checked  time.Time
	progress Progress
	lastErr  error
}

// New keeps an index in db, which is PostgreSQL, or SQLite with a busy timeout.
// It makes its tables on first use. Without an embedder, search is by keywords alone.
func New(db *sql.DB, embedder Embedder) *Base {
	b := &Base{store: &store{db: db}, embedder: embedder, states: map[string]*sourceState{}}
	b.texts.making = make(chan struct{}, 1)
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

// Close stops indexing in the background. It leaves the database open.
func (b *Base) Close() {
	b.mu.Lock()
	b.stop()
	b.mu.Unlock()
	b.running.Wait()
}

func (b *Base) state(source string) *sourceState {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.states[source] == nil {
		b.states[source] = &sourceState{syncing: make(chan struct{}, 1)}
	}
	return b.states[source]
}

// A Status describes a source as it is now.
type Status struct {
	Documents []Document `json:"documents"`          // by path
	Progress  *Progress  `json:"progress,omitempty"` // while it is indexed in the background
	Error     string     `json:"error,omitempty"`    // why this process last failed to index it
}

// Status compares a source's folder with the index, and changes neither.
func (b *Base) Status(ctx context.Context, src Source) (Status, error) {
	d, err := b.folder(src)
	if err != nil {
		return Status{}, err
	}
	defer d.Close()
	files, err := d.scan(ctx)
	if err != nil {
		return Status{}, err
	}
	records, err := b.store.records(ctx, d.folderCopy)
	if err != nil {
		return Status{}, err
	}
	h, err := b.store.head(ctx, src.Name)
	if err != nil {
		return Status{}, err
	}
	status := Status{Documents: []Document{}}
	state := b.state(src.Name)
	b.mu.Lock()
	if progress := state.progress; state.job != nil {
		status.Progress = &progress
	} else if state.lastErr != nil {
		status.Error = state.lastErr.Error()
	}
	b.mu.Unlock()
	for _, f := range slices.SortedFunc(maps.Values(files),
		func(a, b file) int { return strings.Compare(a.path, b.path) }) {
		r := records[f.path]
		if !r.describes(f) {
			r.Document = Document{Path: f.path, Size: f.size, State: Waiting}
		} else if b.lacksVectors(r, h) {
			r.State = Waiting
		}
		if r.State == Waiting && status.Error != "" {
			r.State, r.Reason = Failed, status.Error
		}
		status.Documents = append(status.Documents, r.Document)
	}
	return status, nil
}
