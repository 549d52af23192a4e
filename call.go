package werk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/werk/werk/internal/rawjson"
)

// A Call is one use of a tool, as the tool sees it.
type Call struct {
	// Key is the same each time this call is entered, and differs from every
	// other call's. Use it as an idempotency key.
	Key   string
	Input json.RawMessage // valid, with the bound arguments added
	// Lookups holds what each lookup found, by its ID.
	Lookups map[string]json.RawMessage
	Action  Action // what Describe returned, and what was approved
	User    User
	// Account is what [Tool.Account] returned. The call must be made with no other.
	Account *PersonalAccount
	// Origin is what started the root run.
	Origin Origin
	// Delegated says that the call is a sub-agent's or a workflow's, below the root run.
	Delegated bool
	// Now is when the call was made, in the agent's time zone. It stays the same
	// while the call waits, so an action that mentions it does not change.
	Now    time.Time
	Thread string
	Run    string
	DryRun bool
	// Whole says that a lookup or a plan takes the result, and not a model.
	Whole bool
	// Paged says that a model takes the result, is shown its beginning, and can get
	// at the rest. So a tool need not leave rows out for the model's sake.
	Paged bool

	id       string
	run      *run
	state    *callState      // nil in a lookup
	given    json.RawMessage // Input without the bound arguments
	keys     actionKeys
	approval Approval        // as the tool's rules have it for this call
	over     atomic.Bool     // the gate no longer waits for the tool
	storing  context.Context // ends when the result has been put away
	// admitOwnRead, if set, may refuse a lookup that is to be made with the user's own account.
	admitOwnRead func(tool *Tool, read *Call) error
	// entered is held while a child run advances, and taken for good when the
	// gate stops waiting for the tool.
	entered sync.Mutex
}

func newCall(c *callState, input json.RawMessage) *Call {
	r := c.run
	return &Call{
		Key: hash(r.ID, c.id), Input: input, User: r.user(), Now: r.clock(c.made), Thread: r.Thread, Run: r.ID,
		DryRun: r.DryRun, Whole: r.start.Kind == PlanRun, id: c.id, run: r, state: c,
		Paged: r.hasModel() && r.tools.limits.ResultBytes > 0, Origin: r.tree.root.start.Origin,
		Delegated: r.isDelegated(),
	}
}

// isDelegated reports whether a run works below the root. A program only stands in for its parent.
func (r *run) isDelegated() bool {
	return r.parent != nil && (!r.start.Borrows || r.parent.isDelegated())
}

// with returns a call in the same circumstances that cannot wait.
func (c *Call) with(input json.RawMessage) *Call {
	return &Call{
		Key: c.Key, Input: input, User: c.User, Now: c.Now, Thread: c.Thread, Run: c.Run,
		DryRun: c.DryRun, Origin: c.Origin, Whole: c.Whole, Account: c.Account, id: c.id, run: c.run,
		Delegated: c.Delegated, admitOwnRead: c.admitOwnRead,
	}
}

type callKey struct{}

// CallFrom returns the call that a tool's function is serving, or nil.
func CallFrom(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Lookup decodes what the lookup with this ID found.
func (c *Call) Lookup(id string, into any) error { return rawjson.Decode(c.Lookups[id], into) }

// ErrWaiting is in the error of [Ask] and [Call.Child] when the call must wait.
// The tool returns that error, and is entered again, from the top, after the wait.
var ErrWaiting = errors.New("the call waits for a person")

type askError struct{ question Question }

func (*askError) Error() string { return ErrWaiting.Error() }
func (*askError) Unwrap() error { return ErrWaiting }

// Ask returns the error with which a tool puts a question to a person. A write
// must ask before it changes anything, or else set Midway.
func Ask(question Question) error { return &askError{question} }

// Answers returns the questions that this call has asked, oldest first, each
// with its Decision: Answer, or Deny if it was declined or timed out.
func (c *Call) Answers() []Request {
	if c.state == nil {
		return nil
	}
	c.run.session.mu.Lock()
	defer c.run.session.mu.Unlock()
	var answers []Request
	for _, request := range c.state.requests {
		if request.Kind == KindQuestion && request.Decision != nil {
			answers = append(answers, *request)
		}
	}
	return answers
}

// History returns the thread's events so far, those of child runs too. They
// must not be changed.
func (c *Call) History() []Event { return c.HistoryAfter(0) }

// HistoryAfter is History from the event after the one numbered seq.
func (c *Call) HistoryAfter(seq int64) []Event {
	if c.run == nil {
		return nil
	}
	return c.run.session.history(seq)
}

// MayAct returns an error if a write must not go on, because another process has
// taken the run over or the gate has stopped waiting. Call it just before the point
// of no return, and return its error, which counts as certainly not done. It may
// be called on a nil Call.
func (c *Call) MayAct() error {
	if c == nil || c.state == nil {
		return nil
	}
	if c.over.Load() {
		return NotDone(errors.New("the call has been given up"))
	}
	return NotDone(c.run.session.mayAct())
}

// AfterStored calls release once the gate has put the call's result away, so that a
// tool which bounds its memory can count a large result until then. In a lookup, or
// when the gate no longer waits for the tool, it calls release at once.
func (c *Call) AfterStored(release func()) {
	if c.storing == nil {
		release()
		return
	}
	context.AfterFunc(c.storing, release)
}

// Progress tells those who watch the thread how far the call has come.
func (c *Call) Progress(text string) {
	if c.state != nil {
		c.run.stream(EventProgress, c.state.id, c.run.tools.redact.text(text))
	}
}

// Files returns the thread's attachments and the files that its calls have
// made, oldest first.
func (c *Call) Files() []File {
	var files []File
	history := c.History()
	for i := range history {
		e := &history[i]
		if e.Start != nil {
			files = append(files, e.Start.Attachments...)
		} else if e.Outcome != nil {
			files = append(files, e.Outcome.Files...)
		}
	}
	seen := map[string]bool{} // A call may pass on the files of its child.
	return slices.DeleteFunc(files, func(file File) bool {
		repeated := seen[file.ID]
		seen[file.ID] = true
		return repeated
	})
}

// ReadFile returns the content of one of the thread's files.
func (c *Call) ReadFile(ctx context.Context, id string) ([]byte, error) {
	file, err := threadFile(ctx, c.run.session.journal, c.Thread, id)
	return file.Data, err
}

// SaveFile stores a file in the thread, for [Result.Files]. A fork also gets a copy of
// one whose ID is in a [Result.Value], or in a JSON file that it gets in this way.
func (c *Call) SaveFile(ctx context.Context, name, mediaType string, data []byte) (File, error) {
	return saveFile(ctx, c.run.session.journal, c.run.Owner, c.Thread, name, mediaType, data)
}

// MaxFileBytes is the size of the largest attachment or download.
const MaxFileBytes = 100 << 20

func saveFile(ctx context.Context, journal Journal, owner, thread, name, mediaType string, data []byte) (File, error) {
	file := File{ID: newID("file_"), Name: name, MediaType: mediaType}
	return storeFile(ctx, journal, StoredFile{File: file, Owner: owner, Thread: thread, Data: data})
}

func storeFile(ctx context.Context, journal Journal, file StoredFile) (File, error) {
	if len(file.Data) > MaxFileBytes {
		return File{}, fmt.Errorf("%w file %s: it is larger than %d MiB", ErrInvalid, file.Name, MaxFileBytes>>20)
	}
	file.Name, file.Size = storable(file.Name), len(file.Data)
	return file.File, journal.SaveFile(ctx, file)
}
