package werk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Prefix is the journal's record of what a conversation's requests begin
// with. While it stands, each request only adds to the one before.
type Prefix struct {
	Digest string   `json:"digest"` // of the model, the system prompt and the tools
	Model  string   `json:"model"`
	System string   `json:"system,omitempty"`
	Tools  []string `json:"tools"`
	Trim
}

// Trim says what is left out of the messages that came before a reset.
type Trim struct {
	Trimmed int `json:"trimmed,omitempty"` // results in the first so many messages are stubs
	Dropped int `json:"dropped,omitempty"` // the first so many are left out, but for their last question
	Squeeze int `json:"squeeze,omitempty"` // the other results are capped at so many bytes
	Blind   int `json:"blind,omitempty"`   // the first so many have no images
}

// A conversation is what one model sees of a thread.
type conversation struct {
	entries   []entry
	calls     map[string]*callState
	callsMade int
	notes     []note // for the model, with the next question
	prefix    Prefix
	since     int // entries before this one came before the last reset
	summary   summary
	// beforeTurn is the summary to go back to if the model declines the last question.
	beforeTurn summary
	// rewritten says why the entries no longer render as they did, so that a reset is due.
	rewritten string

	measured   int // the tokens of the first `covered` entries, by the provider's count
	covered    int
	lastReply  time.Time
	steps      int // since the last reset
	misses     int // cache misses in a row
	fixedBytes int // of the system prompt and the tools
	trimmable  int // bytes that stubs would save in the first `weighed` entries
	weighed    int
	searched   int      // entries that found has been read from
	found      []string // deferred tools that results have loaded
	rendering
}

// A rendering is the entries as the model gets them until the next reset.
type rendering struct {
	prompt Prompt
	sizes  []int // for each entry that has been rendered, the bytes up to its end
}

func (r *rendering) rendered() int { return len(r.sizes) }

func newConversation() *conversation { return &conversation{calls: map[string]*callState{}} }

// An entry is one message before it is rendered.
type entry struct {
	role     Role
	blocks   []Block
	calls    []*callState // the message is their results
	question bool
	withheld bool // the model has declined the turn that it is part of
	// notes are those that the entry tells of. facts are what a summary may know of a question, beside its message.
	notes []note
	facts string
}

// A note is something that the model is told beside a message.
type note struct {
	text       string
	isBriefing bool
	elsewhere  []WriteElsewhere // that it lists
}

// mayBeErased holds for what a thread must be able to lose later, which it could not once that is in a summary.
func (n note) mayBeErased() bool { return n.isBriefing || len(n.elsewhere) > 0 }

// message returns the person's own words in a question.
func (e *entry) message() string { return e.blocks[1].Text }

func textEntry(texts ...string) entry {
	e := entry{role: RoleUser}
	for _, text := range texts {
		e.blocks = append(e.blocks, Block{Type: BlockText, Text: text})
	}
	return e
}

func (c *conversation) tell(text string) { c.notes = append(c.notes, note{text: text}) }

// ask adds a person's message. Facts that change ride with it, after the cached prefix.
func (c *conversation) ask(message string, start *Start) {
	if start.Briefing != "" {
		c.notes = append(c.notes, note{text: start.Briefing, isBriefing: true})
	}
	question := textEntry(factsOf(start, c.notes), message)
	question.question, question.notes = true, c.notes
	question.facts = factsOf(start, slices.DeleteFunc(slices.Clone(c.notes), note.mayBeErased))
	if start.OutputSchema != nil {
		question.blocks = append(question.blocks, Block{Type: BlockText, Text: answerInstructions(start.OutputSchema)})
	}
	c.entries, c.notes, c.beforeTurn = append(c.entries, question), nil, c.summary
}

func factsOf(start *Start, notes []note) string {
	facts := []string{"Now: " + start.Date + "."}
	if start.Asker != "" {
		facts = append(facts, start.Asker)
	}
	for _, n := range notes {
		facts = append(facts, n.text)
	}
	for _, file := range start.Attachments {
		facts = append(facts, fmt.Sprintf("Attached: %q (%d bytes).", file.Name, file.Size))
	}
	return "[" + strings.Join(facts, " ") + "]\n"
}

func (c *conversation) reply(e *Event, calls []*callState) {
	c.entries = append(c.entries, entry{role: RoleAssistant, blocks: e.Reply.Blocks})
	c.lastReply = e.Time
	c.steps++
	if e.Usage != nil && e.Usage.TotalInput() > 0 {
		c.measured, c.covered = e.Usage.TotalInput()+e.Usage.OutputTokens, len(c.entries)
	}
	if len(calls) > 0 {
		c.entries = append(c.entries, entry{role: RoleUser, calls: calls})
	}
	c.object(e.Text)
	if e.Reply.Stop == StopInterrupted {
		c.tell("Your last answer was stopped midway. The user has seen it as far as it goes.")
	}
}

// interject tells the model something at once, in the middle of a run.
func (c *conversation) interject(n note) {
	told := textEntry("[" + n.text + "]")
	told.notes = []note{n}
	c.entries = append(c.entries, told)
}

// object tells the model what was wrong with its last reply, if anything.
func (c *conversation) object(text string) {
	if text != "" {
		c.interject(note{text: text})
	}
}

func (c *conversation) reset(prefix Prefix) {
	*c = conversation{
		entries: c.entries, calls: c.calls, notes: c.notes, searched: c.searched, found: c.found,
		callsMade: c.callsMade, summary: c.summary, beforeTurn: c.beforeTurn, prefix: prefix, since: len(c.entries),
	}
}

// foundTools returns the deferred tools that results have loaded and that are still granted.
func (c *conversation) foundTools(tools *toolset) []Definition {
	for ; c.searched < len(c.entries); c.searched++ {
		for _, call := range c.entries[c.searched].calls {
			for _, name := range call.outcome.Tools {
				if !slices.Contains(c.found, name) {
					c.found = append(c.found, name)
				}
			}
		}
	}
	var found []Definition
	for _, name := range c.found {
		if definition, ok := tools.deferredTool(name); ok {
			found = append(found, definition)
		}
	}
	return found
}

// extend renders the entries that the prompt does not hold yet.
func (c *conversation) extend(tools *toolset) {
	view := c.view(tools, c.prefix.Trim, c.since, c.rendered())
	for i := c.rendered(); i < len(c.entries); i++ {
		message := view.message(i)
		if len(message.Blocks) > 0 {
			c.prompt.Messages = append(c.prompt.Messages, message)
		}
		c.sizes = append(c.sizes, c.bytesBefore(i)+messageBytes(message))
	}
}

func (c *conversation) bytesBefore(entry int) int {
	if entry == 0 {
		return 0
	}
	return c.sizes[entry-1]
}

func (c *conversation) renderedBytes() int { return c.bytesBefore(c.rendered()) }

// bytesPerToken errs on the small side, for JSON and for German.
const bytesPerToken = 3

// tokens estimates the size of the extended prompt.
func (c *conversation) tokens() int {
	unmeasured := c.renderedBytes() - c.bytesBefore(c.covered)
	return cmp.Or(c.measured, c.fixedBytes/bytesPerToken) + unmeasured/bytesPerToken
}

const cacheLifetime = 5 * time.Minute

func (c *conversation) cacheIsWarm() bool { return time.Since(c.lastReply) < cacheLifetime }

// nextInput estimates how the extended prompt will be billed.
func (c *conversation) nextInput() Usage {
	if !c.cacheIsWarm() || c.misses > 0 {
		return Usage{CacheWriteTokens: c.tokens()}
	}
	return Usage{CacheReadTokens: c.measured, CacheWriteTokens: c.tokens() - c.measured}
}

// cacheKeepsMissing notes a reply's usage before it is folded in, and reports
// the third miss in a row of a prefix that should have been cached.
func (c *conversation) cacheKeepsMissing(price *Price, usage Usage) bool {
	const surelyCached = 5000 // tokens; above every model's minimum
	caches := price != nil && price.CacheRead > 0
	expected := caches && c.cacheIsWarm() && c.measured > surelyCached
	if expected && usage.CacheReadTokens == 0 {
		c.misses++
	} else {
		c.misses = 0
	}
	return c.misses >= 3
}
