package werk

import (
	"encoding/json"
	"time"

	"github.com/werk/werk/internal/reason"
)

// EventType says which fields of an [Event] are set.
type EventType string

// The events of the journal.
const (
	EventRunStarted      EventType = "run_started"      // Start; Text is the message
	EventPrefix          EventType = "prefix"           // Prefix: what a conversation's first request begins with
	EventReset           EventType = "reset"            // Prefix; Text says why the cached prefix was given up
	EventReply           EventType = "reply"            // Reply, Usage: one step, or the calls that a plan makes
	EventForeseen        EventType = "foreseen"         // Foreseen: writes that a later reply of a plan may make
	EventRetry           EventType = "retry"            // Text, Usage, Pause: an attempt failed; its deltas are void
	EventSummary         EventType = "summary"          // Summary, Usage; Text replaces the oldest turns
	EventFallback        EventType = "fallback"         // Text, Reason: the next model takes the run over
	EventCallStarted     EventType = "call_started"     // Call, Tool, Family, Effect, Action, Claim
	EventCallEnded       EventType = "call_ended"       // Call, Tool, Family, Outcome, Public, Trusted, Usage, Release; Effect if a read has run
	EventRequestOpened   EventType = "request_opened"   // Call, Request
	EventRequestDecided  EventType = "request_decided"  // Call, Decision, Release
	EventWarning         EventType = "warning"          // Text, Reason
	EventCancelRequested EventType = "cancel_requested" // By
	EventPreviewed       EventType = "previewed"        // Call, Tool, By; Text has the edited arguments
	EventCharged         EventType = "charged"          // Usage that no other event has: of a Call's lookup, or of a lost reply
	EventInterrupted     EventType = "interrupted"      // the process that advanced the run stopped
	EventRestored        EventType = "restored"         // the run comes from a backup; Requests are the approvals that this voids
	EventRunWaiting      EventType = "run_waiting"      // Text so far; Until, the next deadline
	EventRunEnded        EventType = "run_ended"        // End; Text is the answer, or why there is none
)

// The events of forks. See [Runner.Fork]. They have no Run, unless a run has learnt of writes.
const (
	EventForked           EventType = "forked"            // Fork, Relatives: the first event of a fork
	EventBranched         EventType = "branched"          // Relatives: a fork was made of this thread or of a relative
	EventWrittenElsewhere EventType = "written_elsewhere" // Writes: what relatives have done
	// EventRedacted says that earlier events have lost what was erased elsewhere. Writes are an erased relative's.
	EventRedacted EventType = "redacted"
)

// Live events are not stored, and their Seq is zero.
const (
	EventDelta    EventType = "delta"    // Text: the next piece of the run's coming reply
	EventProgress EventType = "progress" // Call; Text replaces the call's last progress
)

// An Event is one entry of a thread. Child runs write to their root's thread.
// Events are shared once they are appended, and must not be changed.
type Event struct {
	Run    string    `json:"run"`
	Thread string    `json:"thread"`
	Seq    int64     `json:"seq"` // counts from 1 in each thread, with no gaps
	Type   EventType `json:"type"`
	Time   time.Time `json:"time"`
	Owner  string    `json:"owner,omitempty"`

	Text     string   `json:"text,omitempty"`
	Call     string   `json:"call,omitempty"` // the ID of a call block, unique within its run
	Tool     string   `json:"tool,omitempty"`
	Family   string   `json:"family,omitempty"`
	Title    string   `json:"title,omitempty"` // see [Tool.Title]
	Effect   Effect   `json:"effect,omitempty"`
	Model    string   `json:"model,omitempty"`    // the choice of [WithModel], from here to the root run's end
	Requests []string `json:"requests,omitempty"` // IDs: those that an ended call settles, or a new request voids
	// Public, Trusted and Evidence say of an ended call what they say of a [Tool].
	Public   bool `json:"public,omitempty"`
	Trusted  bool `json:"trusted,omitempty"`
	Evidence bool `json:"evidence,omitempty"`

	Start    *Start       `json:"start,omitempty"`
	Prefix   *Prefix      `json:"prefix,omitempty"`
	Summary  *TurnSummary `json:"summary,omitempty"`
	Reply    *Reply       `json:"reply,omitempty"`
	Foreseen []Block      `json:"foreseen,omitempty"`
	Action   *Action      `json:"action,omitempty"`
	Outcome  *Outcome     `json:"outcome,omitempty"`
	Request  *Request     `json:"request,omitempty"`
	Decision *Decision    `json:"decision,omitempty"`
	End      *End         `json:"end,omitempty"`
	Pause    *Pause       `json:"pause,omitempty"`
	By       *User        `json:"by,omitempty"`
	Reason   *Reason      `json:"reason,omitempty"`

	// Copied marks an event that a fork has inherited. A journal stores it, and changes no row for it.
	Copied    bool             `json:"copied,omitempty"`
	Fork      *Fork            `json:"fork,omitempty"`
	Relatives []string         `json:"relatives,omitempty"` // the IDs of threads
	Writes    []WriteElsewhere `json:"writes,omitempty"`
	// CopiedUpTo holds, for each of Relatives that is a fork, the Seq after which its own events begin.
	CopiedUpTo map[string]int64 `json:"copied_up_to,omitempty"`

	Usage *Usage `json:"usage,omitempty"`
	Day   string `json:"day,omitempty"` // the local date to which Usage is booked
	// Elapsed is the run's working time since its last event with this field.
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
	Until   time.Time     `json:"until,omitzero"`
	Claim   *Claim        `json:"claim,omitempty"`   // a once key taken with this event
	Release *Claim        `json:"release,omitempty"` // a once key given back with it
}

// Start records how a run began.
type Start struct {
	Agent       string  `json:"agent"`
	Kind        RunKind `json:"kind"`
	Origin      Origin  `json:"origin"`
	User        User    `json:"user"`
	DryRun      bool    `json:"dry_run,omitempty"`
	Attachments []File  `json:"attachments,omitempty"`
	// Asker says who the user is, and Briefing is from [Tool.Brief], both as the model is told them.
	Asker    string `json:"asker,omitempty"`
	Briefing string `json:"briefing,omitempty"`
	// Date is the date and time as the model is told them.
	Date  string          `json:"date,omitempty"`
	Now   time.Time       `json:"now,omitzero"` // set if the run's clock is fixed
	Tool  string          `json:"tool,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
	// OutputSchema is what the answer must fit.
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Parent       string          `json:"parent,omitempty"`
	ParentCall   string          `json:"parent_call,omitempty"`
	Root         string          `json:"root"`
	Borrows      bool            `json:"borrows,omitempty"`  // see [Agent.Borrows]
	Retries      string          `json:"retries,omitempty"`  // the run that it takes up; see [Runner.Retry]
	Restored     bool            `json:"restored,omitempty"` // see [Task.Restored]
}

// End records how a run ended.
type End struct {
	Status Status `json:"status"`
	// Limit names the limit that was reached: steps, calls, cost, time, repeat, output,
	// output_schema, window, storage or daily_budget.
	Limit   string          `json:"limit,omitempty"`
	Output  json.RawMessage `json:"output,omitempty"`  // a typed answer, a plan's output, or a single call's value
	Sources []Source        `json:"sources,omitempty"` // the retrieved sources that the answer cites
	// Rest is set if a child run's large output is stored beside the events. [WholeEnd] reads it.
	Rest *Rest `json:"rest,omitempty"`
}

// TextOr returns the text of a run with this end: that of its event, or else the output, which a large one leaves out.
func (e End) TextOr(text string) string {
	if text == "" && e.Rest == nil {
		return string(e.Output)
	}
	return text
}

// CallStatus is how a call ended.
type CallStatus string

// The ways in which a call ends.
const (
	CallDone      CallStatus = "done"
	CallFailed    CallStatus = "failed"    // an error; a write certainly did not happen
	CallRefused   CallStatus = "refused"   // not granted, not valid, or stopped by a lookup or once key
	CallDenied    CallStatus = "denied"    // by a person, or by the deadline
	CallDryRun    CallStatus = "dry_run"   // a write that only showed what it would do
	CallCancelled CallStatus = "cancelled" // the run ended first
	CallUnknown   CallStatus = "unknown"   // the run ended while a write may have happened
)

// An Outcome is the one result that every call gets.
type Outcome struct {
	Status CallStatus `json:"status"`
	Result
	Rest   *Rest   `json:"rest,omitempty"`   // set if Result is only the beginning of a large one
	Reason *Reason `json:"reason,omitempty"` // for a person, since the text is for the model
	Note   string  `json:"note,omitempty"`   // what the gate tells the model before the result
	Edited bool    `json:"edited,omitempty"` // it ran with arguments that an approver had changed
	Action *Action `json:"action,omitempty"` // what a dry run would have done
	Path   string  `json:"path,omitempty"`   // from [Tool.ResultFile]
}

// A Reason is a Code with Params, from which a front end words a failure in its
// reader's language. Not every failure has one.
type Reason = reason.Reason

// IsError reports whether the model gets the outcome as an error.
func (o *Outcome) IsError() bool { return o.Status != CallDone && o.Status != CallDryRun }

// A User is the person for whom a run works, or who decides a request.
type User struct {
	ID    string   `json:"id"` // empty means "anonymous"
	Name  string   `json:"name,omitempty"`
	Email string   `json:"email,omitempty"`
	Teams []string `json:"teams,omitempty"`
	// Operator marks someone with direct access to the journal, such as at the
	// command line. An operator may decide any request.
	Operator bool `json:"operator,omitempty"`
}

func (u User) named() User {
	if u.ID == "" {
		u.ID = "anonymous"
	}
	return u
}

// Wakes reports whether the event lets its run go on when it arrives from outside the lease.
func (e *Event) Wakes() bool {
	switch e.Type {
	case EventPreviewed, EventCharged, EventForked, EventBranched, EventWrittenElsewhere, EventRedacted:
		return false
	}
	return true
}
