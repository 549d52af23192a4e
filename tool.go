package werk

import (
	"context"
	"encoding/json"
	"time"
)

// A Definition is all that a model sees of a tool.
type Definition struct {
	Name          string            `json:"name"`
	Description   string            `json:"description,omitempty"`
	InputSchema   json.RawMessage   `json:"input_schema"`
	InputExamples []json.RawMessage `json:"input_examples,omitempty"`
}

// Tokens estimates what the definition adds to each request.
func (d Definition) Tokens() int { return d.bytes() / 4 }

func (d Definition) bytes() int {
	size := 50 + len(d.Name) + len(d.Description) + len(d.InputSchema)
	for _, example := range d.InputExamples {
		size += len(example)
	}
	return size
}

// Effect says whether a tool changes anything. All but Read means Write.
type Effect string

// The effects.
const (
	Read  Effect = "read"  // runs unasked, beside other reads, and again after a crash
	Write Effect = "write" // needs a yes, runs in the model's order, and never runs twice
)

// A Tool is a definition and what stands behind it. Build one with [NewTool],
// or fill in the fields.
type Tool struct {
	Definition
	// OutputSchema describes Result.Value, and is not enforced. A model that can
	// write programs is told its shape. NewTool infers one.
	OutputSchema json.RawMessage
	// PlanArguments names optional arguments that only plans and programs need. They are
	// left out of the definition that a model gets, so an error must say when to give one.
	PlanArguments []string
	Effect        Effect
	Title         string // what a card calls it; no model sees it
	Family        string // such as "web" or "integrations"; a label for cards and the log
	Source        string // the integration or server that it belongs to; with Name, it scopes once keys
	// Version changes whenever what the tool does changes. An approval given
	// under another version is void.
	Version  string
	Approval Approval
	// ApprovalRules are tried in order on each call, also after an edit. The first
	// that holds takes the place of Approval. If none does, or one fails, Approval stands.
	ApprovalRules []ApprovalRule
	// Audience says, for the pages that show it, to whom alone its source grants the tool. It grants nothing itself.
	Audience *Pool
	Timeout  time.Duration // of one call; zero means a minute
	// Untimed leaves a read to the run's time limit, as a tool that starts a child run needs.
	Untimed  bool
	Internal bool // for lookups and plans only; no model sees it or can call it
	// MaxCostUSD is the most that one call may report in [Result.Usage]. It is set
	// aside before the call is made, also in a lookup.
	MaxCostUSD float64
	// Public says that the results hold nothing private, and Trusted that they
	// hold no text which a stranger wrote. See [Call.Touched].
	Public, Trusted bool
	// Evidence says that the results come from a system, document or page, and that no model can shape
	// them. Only then are they shown to an approver as where a write's values come from.
	Evidence bool

	// ResultFile is for a tool that offers earlier results as files. It returns the path of
	// one, or nothing; the model reads it with that result. A conversation's calls count from 1.
	ResultFile func(number int, tool string, outcome *Outcome) string

	// TakesFiles says that the tool can read or pass on the thread's attachments.
	TakesFiles bool
	// Brief returns what the model is told with the first message of a person's thread, such as notes about them.
	Brief func(context.Context, User) (string, error)

	// Agents are those that the tool starts with [Call.Child] and that the Runner does not know.
	Agents []*Agent

	// Account is for a tool that acts with the user's own account. It is asked before all that follows, and
	// names the account, or returns [*NotConnected]. Package personal provides one.
	Account func(context.Context, *Call) (*PersonalAccount, error)
	// Bind returns arguments that the model neither sees nor sets. They are
	// added after validation and replace any of the same name.
	Bind func(context.Context, *Call) (map[string]any, error)
	// Lookups run in order before the approval, and again after it.
	Lookups []Lookup
	// Describe says what the call would do. It must change nothing, and give the
	// same action for the same input and lookups. Its error refuses the call.
	// Without it, a person is shown the arguments.
	Describe func(context.Context, *Call) (Action, error)
	// Run does the work. An error goes to the model as the result. From a write
	// it means that nothing happened, unless it is a timeout, a lost connection
	// or marked with [Unknown].
	Run func(context.Context, *Call) (Result, error)

	inferOutput func() json.RawMessage // for an OutputSchema, which most agents never need
	err         error                  // why NewTool could not infer a schema
}

// QualifiedName is "source.name", or the name alone for a tool without a source.
func (t *Tool) QualifiedName() string {
	if t.Source == "" {
		return t.Name
	}
	return t.Source + "." + t.Name
}

func (t *Tool) writes() bool { return t.Effect != Read }

// Approval says who must agree to a call. The zero value has the run's owner
// approve each write, with no deadline.
type Approval struct {
	Waived  bool          // a write runs unasked
	Always  bool          // a read is asked for too
	Pool    string        // the pool that decides in place of the owner
	Timeout time.Duration // no decision by then denies; zero means the pool's
}

// An Action is what a call would do, as a person is shown it. An approval is
// bound to all of it.
type Action struct {
	Title string `json:"title,omitempty"`
	// TitleKey names a title of werk's own, such as "send_mail", so that a page can translate it.
	TitleKey string  `json:"title_key,omitempty"`
	Fields   []Field `json:"fields,omitempty"`
	Body     string  `json:"body,omitempty"`
	// HTML is Body as its recipient will see it, such as a mail's HTML part. A page must not trust it.
	HTML string `json:"html,omitempty"`
	// Code says that Body is a program's text, such as SQL, which a page for staff may fold away.
	Code bool `json:"code,omitempty"`
	// Files may be opened by whoever may decide the call.
	Files []ShownFile `json:"files,omitempty"`
	// Confidential says that the action changes only what is its user's own, such as a note.
	// The audit log then shows others that the call was made, and nothing of its content.
	Confidential bool `json:"confidential,omitempty"`
	// Account is set by the gate, from [Tool.Account].
	Account *PersonalAccount `json:"account,omitempty"`
	// Data is not shown or stored, but the approval is bound to it as well.
	Data []byte `json:"-"`
	// Once refuses this write if one with the same key has run, from any thread.
	Once Once `json:"-"`
	// Lock lets one call at a time with this key, of any tool and on any
	// machine, do its last lookups and its write.
	Lock string `json:"-"`
	// NeedsApproval asks a person about this call, whatever the tool's Approval says.
	NeedsApproval bool `json:"-"`
}

// Describes reports whether the action says what the call would do. If not, a person is shown the arguments.
func (a *Action) Describes() bool {
	return a != nil && (a.Title != "" || a.Body != "" || len(a.Fields)+len(a.Files) > 0)
}

// A ShownFile is one of the thread's files, or a file inside one.
type ShownFile struct {
	Name  string `json:"name"`
	ID    string `json:"id"`
	Inner string `json:"inner,omitempty"` // its path inside the file with this ID
}

// A Field is one labelled line of an action.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Key names a label of werk's own, such as "mail_to", so that a page can translate it.
	Key string `json:"key,omitempty"`
	// Reason stands for a Value that is a sentence of werk's own.
	Reason *Reason `json:"reason,omitempty"`
}

// Once names a business action that must not be repeated.
type Once struct {
	Key    string
	Within time.Duration // zero means never again
}

// A Lookup is a read that must hold before a call may run. Rows are the items
// of its value if that is an array or has a "rows" array; any other value but
// null is one row.
type Lookup struct {
	ID     string // its key in Call.Lookups
	Tool   Tool   // a read that needs no approval
	Input  func(context.Context, *Call) (any, error)
	Expect Expect
	Else   string // what to tell the model and the user when the expectation fails
}

// Expect is how many rows a lookup must find. With the zero value any number
// will do, and Call.Lookups gets the tool's whole value.
type Expect string

// The expectations.
const (
	ExpectOne  Expect = "one"  // Call.Lookups gets the row
	ExpectSome Expect = "some" // Call.Lookups gets the array of rows
	ExpectNone Expect = "none"
)

// A Result is what a tool returns. It is stored whole, a large one as a [Rest],
// and capped only where a model reads it.
type Result struct {
	Text    string          `json:"text,omitempty"`  // for the model; if empty, it gets Value
	Value   json.RawMessage `json:"value,omitempty"` // for cards, lookups and plans
	Media   []Media         `json:"media,omitempty"`
	Sources []Source        `json:"sources,omitempty"` // shown to the model, numbered, after Text
	Files   []File          `json:"files,omitempty"`   // downloads, from Call.SaveFile
	// Partial says that the tool left something out, such as rows past its cap.
	// A lookup or a plan gets an error in place of such a result.
	Partial bool `json:"partial,omitempty"`
	// Rows is set by the gate: Value has a list of so many rows, which the model reads as a table.
	Rows int `json:"rows,omitempty"`
	// ShownRows, unless it is zero, is how many of them the model gets at first. See Call.Paged.
	ShownRows int `json:"shown_rows,omitempty"`
	// Keep exempts the result from trimming until the tool returns a newer one.
	Keep bool `json:"keep,omitempty"`
	// Tools names the deferred tools that the result loads.
	Tools []string `json:"tools,omitempty"`
	// Private marks one result of a Public tool as private, such as a page of the intranet.
	Private bool `json:"-"`
	// Usage is charged to the run, for a tool that calls a model itself.
	Usage Usage `json:"-"`
}

// Media is an image for the model and the card.
type Media struct {
	Type string `json:"type"` // image/png, image/jpeg, image/gif or image/webp
	Data []byte `json:"data"`
}

// A Source is a passage that an answer can cite as [N].
type Source struct {
	// N is set by the gate and counts through the thread. A source that already
	// has its number, such as one that a child run cited, keeps it.
	N        int    `json:"n"`
	Title    string `json:"title"`
	URL      string `json:"url,omitempty"`
	Document string `json:"document,omitempty"` // how its family finds the document again
	Location string `json:"location,omitempty"` // such as "page 3"
	Page     int    `json:"page,omitempty"`
	Text     string `json:"text,omitempty"`
}

// A File is an attachment or a download. Its content is in the journal.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type,omitempty"`
	Size      int    `json:"size"`
}
