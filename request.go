package werk

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// RequestKind says what a person is asked.
type RequestKind string

// The kinds of request.
const (
	KindApproval RequestKind = "approval"
	KindQuestion RequestKind = "question"
	// KindUnknownOutcome asks whether an interrupted write happened: Approve
	// says that it did, and Deny that it did not.
	KindUnknownOutcome RequestKind = "unknown_outcome"
	// KindConnect waits for the run's owner to connect an account; see [Runner.Connected]. Deny
	// ends the call, and Approve only has it look for the account again.
	KindConnect RequestKind = "connect"
)

// A Request is something that a run needs from a person. It holds all the
// context that someone who may not read the thread needs in order to decide.
type Request struct {
	ID       string          `json:"id"`
	Kind     RequestKind     `json:"kind"`
	Tool     string          `json:"tool"`
	Title    string          `json:"title,omitempty"` // see [Tool.Title]
	Input    json.RawMessage `json:"input"`
	Action   *Action         `json:"action,omitempty"`
	Digest   string          `json:"digest,omitempty"` // identifies the action
	Question *Question       `json:"question,omitempty"`
	Connect  *Connect        `json:"connect,omitempty"`
	Cause    string          `json:"cause,omitempty"`  // why an outcome is unknown, or why a write may be a repeat
	Reason   *Reason         `json:"reason,omitempty"` // the same as a code

	Thread    string   `json:"thread"`
	Run       string   `json:"run"`
	Root      string   `json:"root"`
	Call      string   `json:"call"`
	Owner     string   `json:"owner"`
	Path      []string `json:"path"`                // the agents from the root run down to this one
	Message   string   `json:"message,omitempty"`   // the start of what the owner asked
	Reasoning string   `json:"reasoning,omitempty"` // the start of the model's text before the call
	Origin    Origin   `json:"origin,omitempty"`    // of the root run
	// Incoming has the files that came in with a mail or a webhook. Whoever may decide may open them.
	Incoming []File `json:"incoming,omitempty"`
	// Sender is that of the mail which started the run.
	Sender *Sender `json:"sender,omitempty"`
	// Edit is set if an earlier approver has changed the call's arguments to Input.
	Edit *EarlierEdit `json:"edit,omitempty"`
	// LookedUp names, by an argument's path, the lookups in whose results its value stands.
	LookedUp map[string][]string `json:"looked_up,omitempty"`
	// Position, unless it is zero, says that the call waits for those of its run with a lower one.
	Position int `json:"position,omitempty"`

	Pool     string    `json:"pool,omitempty"`
	Created  time.Time `json:"created"`
	Deadline time.Time `json:"deadline,omitzero"`
	Claim    *Claim    `json:"claim,omitempty"`    // the once key that an unknown outcome holds
	Decision *Decision `json:"decision,omitempty"` // nil while it is open
}

// A Sender is whom a mail names as its author.
type Sender struct {
	From     string `json:"from"`     // empty if the mail names none, or several
	Verified bool   `json:"verified"` // without it, anybody may have written the mail
}

// An EarlierEdit tells whoever is asked for a second yes that the arguments are not the agent's.
type EarlierEdit struct {
	By     string          `json:"by"`
	Before json.RawMessage `json:"before"`
}

func (r *Request) expired(now time.Time) bool { return !r.Deadline.IsZero() && !now.Before(r.Deadline) }

// A Question is what a tool asks with [Ask].
type Question struct {
	Text string `json:"text"`
	// Choices, if set, are the only answers, unless Other allows free text too.
	Choices []string `json:"choices,omitempty"`
	Other   bool     `json:"other,omitempty"`
	// Form is the JSON Schema of an answer with several fields.
	Form    json.RawMessage `json:"form,omitempty"`
	Pool    string          `json:"-"` // who answers in place of the owner
	Timeout time.Duration   `json:"-"` // no answer by then denies; zero means the pool's
	// Midway says that a write may have changed something before it asked. If it
	// then cannot go on, as after a cancel, its outcome is unknown.
	Midway bool `json:"midway,omitempty"`
	// State is the tool's own, to be read from Call.Answers when it is entered again.
	State json.RawMessage `json:"state,omitempty"`
}

// Verdict is the substance of a decision.
type Verdict string

// The verdicts.
const (
	Approve  Verdict = "approve"
	Deny     Verdict = "deny"
	Answer   Verdict = "answer"
	Withdraw Verdict = "withdraw" // set by the gate when the call ends undecided
)

// A Decision settles a request.
type Decision struct {
	Verdict Verdict         `json:"decision"`
	By      User            `json:"by,omitzero"`
	Text    string          `json:"text,omitempty"`  // the answer, or the reason
	Value   json.RawMessage `json:"value,omitempty"` // a filled-in form
	// Input, with Approve, replaces the call's arguments.
	Input json.RawMessage `json:"input,omitempty"`
	// Digest, with Approve, is that of the action which the person saw, from the
	// request or from [Runner.Preview]. If it is set, it must still hold.
	Digest string `json:"digest,omitempty"`

	// The rest is set by werk.
	Request  string    `json:"request"`
	Action   *Action   `json:"action,omitempty"` // the action for an edited Input
	TimedOut bool      `json:"timed_out,omitempty"`
	Time     time.Time `json:"time"`
}

// A Pool is the people who decide in place of a run's owner.
type Pool struct {
	Users       []string // IDs or email addresses
	Teams       []string
	Timeout     time.Duration // no decision by then denies; zero means no deadline
	SelfApprove bool          // members may approve their own runs' calls
}

// Has reports whether user is a member. Addresses and teams match in any letter case.
func (p Pool) Has(user User) bool {
	named := func(name string) bool {
		return name == user.ID || user.Email != "" && strings.EqualFold(name, user.Email)
	}
	inTeam := func(team string) bool {
		return slices.ContainsFunc(user.Teams, func(own string) bool { return strings.EqualFold(own, team) })
	}
	return slices.ContainsFunc(p.Users, named) || slices.ContainsFunc(p.Teams, inTeam)
}
