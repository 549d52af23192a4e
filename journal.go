package werk

import (
	"context"
	"time"

	"github.com/werk/werk/internal/clip"
)

// A Journal stores threads of events, and the rows that index them. It is safe
// for concurrent use. [NewMemoryJournal] returns one; the journal packages hold
// durable ones, and the test suite that any other must pass.
type Journal interface {
	// Append stores events of one thread and updates the rows, all or nothing.
	// It may keep the slice.
	//
	// The holder of the lease numbers its events. It gets ErrLeaseLost if the
	// lease has passed on, and ErrBehind unless the first follows the thread's
	// last. Appending renews the lease; the root run's waiting or end frees it.
	//
	// With the zero Lease, Append numbers the events and makes the thread's run
	// due. That is how a root run starts (ErrBusy if one is unfinished) and how a
	// decision or a cancel arrives. Only events for which [Event.Wakes] holds
	// make the run due. A forked event makes a thread that has no run yet.
	//
	// Either way a second decision gets ErrDecided, and a Claim on a key that
	// another holds gets ErrClaimed.
	Append(ctx context.Context, lease Lease, events []Event) error
	// Events returns a thread's events with a Seq above after.
	Events(ctx context.Context, thread string, after int64) ([]Event, error)

	// Acquire takes the lease on an unfinished root run. It returns ErrLeased
	// while another holds it, and ErrNotFound once the run has ended.
	Acquire(ctx context.Context, thread, run string, ttl time.Duration) (Lease, error)
	// Renew extends a lease by its TTL, or frees it if that is zero, and returns
	// the thread's last Seq.
	Renew(ctx context.Context, lease Lease) (int64, error)

	Thread(ctx context.Context, id string) (Thread, error)
	// Runs returns the newest first.
	Runs(ctx context.Context, filter RunFilter) ([]Run, error)
	// Requests returns the oldest first.
	Requests(ctx context.Context, filter RequestFilter) ([]Request, error)
	// Spend returns usage for each day, agent and owner, in that order.
	Spend(ctx context.Context, filter SpendFilter) ([]Spend, error)

	// Claimed returns who holds a key, or ErrNotFound.
	Claimed(ctx context.Context, key string) (Claim, error)
	// Claim takes a key outside of any event, or returns ErrClaimed.
	Claim(ctx context.Context, claim Claim) error
	// Release gives a key back if claim.Holder holds it.
	Release(ctx context.Context, claim Claim) error

	// SaveFile leaves a file that has this ID already as it is.
	SaveFile(ctx context.Context, file StoredFile) error
	File(ctx context.Context, id string) (StoredFile, error)
}

// A Lease is the sole right to advance a thread's unfinished run.
type Lease struct {
	Epoch  int64 // grows with each Acquire
	Thread string
	TTL    time.Duration
	// Abandoned, from Acquire, says that the lease before this one ran out without being freed.
	Abandoned bool
	// Restored, from Acquire, is the last Seq that came from a backup. It is zero once the run has recorded that.
	Restored int64
}

// A Claim holds a once key or a lock. Its holder may take it again.
type Claim struct {
	Key    string        `json:"key"` // a hash, so that it can outlive a purge
	Holder string        `json:"holder"`
	For    time.Duration `json:"for_ns,omitempty"` // zero means for ever
	Since  time.Time     `json:"-"`                // set by Claimed
}

// A Thread is a conversation of one owner with one agent.
type Thread struct {
	ID      string    `json:"id"`
	Owner   string    `json:"owner"`
	Agent   string    `json:"agent"`
	Title   string    `json:"title"` // the start of its first message, unless it was renamed
	DryRun  bool      `json:"dry_run"`
	Run     string    `json:"run,omitempty"` // its unfinished root run
	Seq     int64     `json:"seq"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Held says that its run comes from a backup, and has not recorded that yet.
	Held bool `json:"-"`
}

// NewThread returns the row for the thread that e, a run_started or forked event, begins.
func NewThread(e *Event) Thread {
	if fork := e.Fork; fork != nil {
		return Thread{
			ID: e.Thread, Owner: e.Owner, Agent: fork.Agent, Title: fork.Title, DryRun: fork.DryRun,
			Created: e.Time, Updated: e.Time,
		}
	}
	title := e.Text
	if title == "" {
		title = e.Start.Tool
	}
	return Thread{
		ID: e.Thread, Owner: e.Owner, Agent: e.Start.Agent, Title: clip.To(title, 120),
		DryRun: e.Start.DryRun, Created: e.Time, Updated: e.Time,
	}
}

// Status is the state of a run.
type Status string

// The states of a run.
const (
	Running   Status = "running"
	Waiting   Status = "waiting" // for a person
	Completed Status = "completed"
	Limit     Status = "limit"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != Running && s != Waiting }

// A Run is the work on one message.
type Run struct {
	ID      string `json:"run"`
	Thread  string `json:"thread"`
	Root    string `json:"root"` // its own ID unless it is a child
	Parent  string `json:"parent,omitempty"`
	Owner   string `json:"owner"`
	Agent   string `json:"agent"`
	Origin  Origin `json:"origin"`
	DryRun  bool   `json:"dry_run,omitempty"`
	Message string `json:"message"`
	Text    string `json:"text"`
	End
	Steps   int           `json:"steps"`
	Usage   Usage         `json:"usage"` // a root run's includes all runs below it
	Elapsed time.Duration `json:"elapsed_ns"`
	Started time.Time     `json:"started"`
	Ended   time.Time     `json:"ended,omitzero"`
}

// Apply updates the row with one of the run's own events. On the zero Run it
// yields the change alone: counters to add, and other fields to set if not zero.
func (r *Run) Apply(e *Event) {
	r.Elapsed += e.Elapsed
	if e.Usage != nil {
		r.Usage.Add(*e.Usage)
	}
	switch e.Type {
	case EventRunStarted:
		r.ID, r.Thread, r.Owner, r.Message, r.Started = e.Run, e.Thread, e.Owner, e.Text, e.Time
		r.Root, r.Parent, r.Agent, r.DryRun = e.Start.Root, e.Start.Parent, e.Start.Agent, e.Start.DryRun
		r.Origin, r.Status = e.Start.Origin, Running
	case EventReply:
		r.Status = Running
		if e.Reply.Model != "" {
			r.Steps++
		}
	case EventRunWaiting:
		r.Status, r.Text = Waiting, e.Text
	case EventRunEnded:
		r.End, r.Text, r.Ended = *e.End, e.End.TextOr(e.Text), e.Time
	}
}

// A RunFilter selects runs. A zero field selects all.
type RunFilter struct {
	ID, Thread, Root, Owner, Agent string
	Status                         Status
	Origin                         Origin
	RootsOnly                      bool
	// Agents selects the runs of any of them.
	Agents []string
	// ByCost puts the dearest run first, and not the newest.
	ByCost bool
	// Due selects root runs that can go on and that nobody is advancing: new
	// ones, decided ones, those past a deadline and those whose lease ran out.
	Due          bool
	Since, Until time.Time // by start; Until is exclusive
	Before       string    // the ID of the last run of the previous page
	Limit        int
}

// A RequestFilter selects requests. A zero field selects all.
type RequestFilter struct {
	ID, Thread, Root string
	Open             bool
	// With either set, Owners selects their requests that name no pool, and Pools adds all requests to these.
	Owners, Pools []string
	After         string // the ID of the last request of the previous page
	Limit         int
}

// Spend is what one owner's threads with one agent used on one day.
type Spend struct {
	Day   string `json:"day"` // such as 2027-01-31
	Agent string `json:"agent"`
	Owner string `json:"owner"`
	Usage Usage  `json:"usage"`
}

// A SpendFilter selects days, both ends included. A zero field selects all.
type SpendFilter struct{ From, To string }

// A StoredFile is a file with its content. Thread is empty until it is attached.
type StoredFile struct {
	File
	Owner  string
	Thread string
	Data   []byte
}
