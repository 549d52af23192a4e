package werk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// NewMemoryJournal returns a journal that lasts as long as the process.
func NewMemoryJournal() Journal {
	return &memory{
		threads: map[string]*memoryThread{}, runByID: map[string]*Run{}, requestByID: map[string]*Request{},
		claims: map[string]Claim{}, spend: map[spendKey]*Usage{}, files: map[string]StoredFile{},
	}
}

type memory struct {
	mu          sync.Mutex
	threads     map[string]*memoryThread
	runs        []*Run
	runByID     map[string]*Run
	requests    []*Request
	requestByID map[string]*Request
	claims      map[string]Claim
	spend       map[spendKey]*Usage
	files       map[string]StoredFile
}

type spendKey struct{ day, agent, owner string }

type memoryThread struct {
	Thread
	events      []*Event
	epoch       int64
	leasedUntil time.Time
	due         time.Time // zero while the run waits with no deadline
}

func (t *memoryThread) lease(ttl time.Duration) {
	t.leasedUntil = time.Now().Add(ttl)
	t.due = t.leasedUntil
}

func (t *memoryThread) free(due time.Time) {
	t.epoch++
	t.leasedUntil, t.due = time.Time{}, due
}

func (m *memory) Append(_ context.Context, lease Lease, events []Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.threads[events[0].Thread]
	if t == nil {
		if events[0].Type != EventRunStarted && events[0].Type != EventForked {
			return fmt.Errorf("thread %s: %w", events[0].Thread, ErrNotFound)
		}
		t = &memoryThread{Thread: NewThread(&events[0])}
	}
	if err := m.admit(t, lease, events); err != nil {
		return err
	}
	m.threads[t.ID] = t
	if lease.Epoch != 0 {
		t.lease(lease.TTL)
	}
	for i := range events {
		t.Seq++
		e := &events[i]
		e.Seq = t.Seq
		t.events = append(t.events, e)
		if e.Fork != nil {
			m.attach(t, e.Fork.Files...)
		}
		if !e.Copied && e.Run != "" {
			t.Updated = e.Time
			m.index(t, e)
		}
	}
	if lease.Epoch == 0 && t.Run != "" && events[0].Wakes() {
		m.runByID[t.Run].Status = Running
		t.due = time.Now()
		if t.leasedUntil.After(t.due) {
			t.due = t.leasedUntil
		}
	}
	return nil
}

// admit finds any reason to refuse the events before the first is stored.
func (m *memory) admit(t *memoryThread, lease Lease, events []Event) error {
	if lease.Epoch != 0 && lease.Epoch != t.epoch {
		return ErrLeaseLost
	}
	if lease.Epoch != 0 && events[0].Seq != t.Seq+1 {
		return ErrBehind
	}
	for i := range events {
		switch e := &events[i]; {
		case e.Copied:
		case e.Type == EventRunStarted && (m.runByID[e.Run] != nil || e.Start.Parent == "" && t.Run != ""):
			return ErrBusy
		case e.Claim != nil && m.heldByAnother(*e.Claim):
			return ErrClaimed
		case e.Type == EventRequestDecided:
			if request := m.requestByID[e.Decision.Request]; request == nil || request.Decision != nil {
				return ErrDecided
			}
		}
	}
	return nil
}

func (m *memory) attach(t *memoryThread, files ...string) {
	for _, id := range files {
		file := m.files[id]
		file.Thread = t.ID
		m.files[id] = file
	}
}

func (m *memory) index(t *memoryThread, e *Event) {
	switch e.Type {
	case EventRunStarted:
		m.runByID[e.Run] = &Run{}
		m.runs = append(m.runs, m.runByID[e.Run])
		t.Run = e.Start.Root
		if t.Title == "" { // It is a fork that has inherited no message.
			t.Title = NewThread(e).Title
		}
		for _, attachment := range e.Start.Attachments {
			m.attach(t, attachment.ID)
		}
	case EventRequestOpened:
		request := *e.Request
		m.requestByID[request.ID] = &request
		m.requests = append(m.requests, &request)
	case EventRequestDecided:
		m.requestByID[e.Decision.Request].Decision = e.Decision
	}
	m.runByID[e.Run].Apply(e)
	if e.Usage != nil {
		if root := m.runByID[e.Run].Root; root != e.Run {
			m.runByID[root].Usage.Add(*e.Usage)
		}
		key := spendKey{day: e.Day, agent: t.Agent, owner: t.Owner}
		if m.spend[key] == nil {
			m.spend[key] = &Usage{}
		}
		m.spend[key].Add(*e.Usage)
	}
	if e.Claim != nil {
		m.take(*e.Claim)
	}
	if e.Release != nil {
		m.release(*e.Release)
	}
	if e.Run == t.Run && (e.Type == EventRunWaiting || e.Type == EventRunEnded) {
		t.free(e.Until)
		if e.Type == EventRunEnded {
			t.Run = ""
		}
	}
}

func (m *memory) Events(_ context.Context, thread string, after int64) ([]Event, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.threads[thread]
	if t == nil || after >= t.Seq {
		return nil, nil
	}
	return copies(t.events[max(after, 0):]), nil
}

// copies hands out events that the journal and the session hold only once.
func copies(events []*Event) []Event {
	out := make([]Event, len(events))
	for i, e := range events {
		out[i] = *e
	}
	return out
}

func (m *memory) Acquire(_ context.Context, thread, run string, ttl time.Duration) (Lease, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.threads[thread]
	if t == nil || t.Run != run {
		return Lease{}, ErrNotFound
	}
	if t.leasedUntil.After(time.Now()) {
		return Lease{}, ErrLeased
	}
	abandoned := !t.leasedUntil.IsZero()
	t.epoch++
	t.lease(ttl)
	return Lease{Epoch: t.epoch, Thread: thread, TTL: ttl, Abandoned: abandoned}, nil
}

func (m *memory) Renew(_ context.Context, lease Lease) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.threads[lease.Thread]
	if t == nil || t.epoch != lease.Epoch {
		return 0, ErrLeaseLost
	}
	if lease.TTL == 0 {
		t.free(time.Now())
	} else {
		t.lease(lease.TTL)
	}
	return t.Seq, nil
}

func (m *memory) Thread(_ context.Context, id string) (Thread, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.threads[id]; t != nil {
		return t.Thread, nil
	}
	return Thread{}, fmt.Errorf("thread %s: %w", id, ErrNotFound)
}

func selects[T comparable](wanted, value T) bool {
	var all T
	return wanted == all || wanted == value
}

// page returns the rows after the cursor, and only the wanted one if there is one.
func page[T any](rows []*T, byID map[string]*T, id, cursor string, limit int, keep func(*T) bool) []T {
	if id != "" {
		rows = []*T{byID[id]}
	} else if cursor != "" {
		rows = rows[slices.Index(rows, byID[cursor])+1:]
	}
	var kept []T
	for _, row := range rows {
		if row != nil && keep(row) && (limit == 0 || len(kept) < limit) {
			kept = append(kept, *row)
		}
	}
	return kept
}

func (m *memory) Runs(_ context.Context, f RunFilter) ([]Run, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var newestFirst []*Run
	if f.ID == "" {
		newestFirst = slices.Clone(m.runs)
		slices.Reverse(newestFirst)
	}
	if f.ByCost {
		slices.SortStableFunc(newestFirst, func(a, b *Run) int { return cmp.Compare(b.Usage.CostUSD, a.Usage.CostUSD) })
	}
	return page(newestFirst, m.runByID, f.ID, f.Before, f.Limit, func(r *Run) bool {
		if len(f.Agents) > 0 && !slices.Contains(f.Agents, r.Agent) {
			return false
		}
		t := m.threads[r.Thread]
		return selects(f.Thread, r.Thread) && selects(f.Root, r.Root) && selects(f.Owner, r.Owner) &&
			selects(f.Agent, r.Agent) && selects(f.Status, r.Status) &&
			selects(f.Origin, r.Origin) && (!f.RootsOnly || r.Parent == "") &&
			!r.Started.Before(f.Since) && (f.Until.IsZero() || r.Started.Before(f.Until)) &&
			(!f.Due || t.Run == r.ID && !t.due.IsZero() && !t.due.After(time.Now()))
	}), nil
}

func (m *memory) Requests(_ context.Context, f RequestFilter) ([]Request, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return page(m.requests, m.requestByID, f.ID, f.After, f.Limit, func(r *Request) bool {
		return selects(f.Thread, r.Thread) && selects(f.Root, r.Root) && (!f.Open || r.Decision == nil) &&
			(len(f.Owners)+len(f.Pools) == 0 || r.Pool == "" && slices.Contains(f.Owners, r.Owner) ||
				slices.Contains(f.Pools, r.Pool))
	}), nil
}

func (m *memory) Spend(_ context.Context, f SpendFilter) ([]Spend, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var rows []Spend
	for key, usage := range m.spend {
		if key.day >= f.From && (f.To == "" || key.day <= f.To) {
			rows = append(rows, Spend{Day: key.day, Agent: key.agent, Owner: key.owner, Usage: *usage})
		}
	}
	slices.SortFunc(rows, func(a, b Spend) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Owner, b.Owner))
	})
	return rows, nil
}

func (m *memory) held(key string) (Claim, bool) {
	claim, ok := m.claims[key]
	return claim, ok && (claim.For == 0 || time.Since(claim.Since) < claim.For)
}

func (m *memory) heldByAnother(wanted Claim) bool {
	claim, ok := m.held(wanted.Key)
	return ok && claim.Holder != wanted.Holder
}

func (m *memory) take(claim Claim) {
	claim.Since = time.Now()
	m.claims[claim.Key] = claim
}

func (m *memory) release(claim Claim) {
	if m.claims[claim.Key].Holder == claim.Holder {
		delete(m.claims, claim.Key)
	}
}

func (m *memory) Claimed(_ context.Context, key string) (Claim, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if claim, ok := m.held(key); ok {
		return claim, nil
	}
	return Claim{}, ErrNotFound
}

func (m *memory) Claim(_ context.Context, claim Claim) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.heldByAnother(claim) {
		return ErrClaimed
	}
	m.take(claim)
	return nil
}

func (m *memory) Release(_ context.Context, claim Claim) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.release(claim)
	return nil
}

func (m *memory) SaveFile(_ context.Context, file StoredFile) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.files[file.ID]; !known {
		m.files[file.ID] = file
	}
	return nil
}

func (m *memory) File(_ context.Context, id string) (StoredFile, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if file, ok := m.files[id]; ok {
		return file, nil
	}
	return StoredFile{}, fmt.Errorf("file %s: %w", id, ErrNotFound)
}
