package werk

import (
	"encoding/json"
	"strings"

	"github.com/werk/werk/internal/arguments"
	"github.com/werk/werk/internal/reason"
)

// A doubt is a reason to think that a write has happened before. No waiver
// covers such a write, and its approval gives the reason.
type doubt struct{ code, cause string }

var (
	repeatInRun   = &doubt{"repeats_write", "the same write was already started in this run, so it may happen twice"}
	repeatInReply = &doubt{"repeats_write", "the same write is asked for twice in one reply"}
	afterRestore  = &doubt{
		"restored", "the run comes from a backup, so this write may have happened since that was made",
	}
)

func (d *doubt) warn(approval *Request) {
	approval.Reason, approval.Cause = reason.New(d.code), d.cause
}

// MarkRestored is for a journal that was restored from a backup. It warns
// whoever decides an approval that its write may have happened since.
func (r *Request) MarkRestored() {
	if r.Kind == KindApproval {
		afterRestore.warn(r)
	}
}

// doubtAbout returns the doubt about a write, or nil.
func (g gate) doubtAbout(c *callState) *doubt {
	g.session.mu.Lock()
	defer g.session.mu.Unlock()
	return g.tree.doubtAbout(c)
}

func (t *tree) doubtAbout(c *callState) *doubt {
	switch {
	case t.restored || t.root.start.Restored || t.root.session.elsewhere.restored:
		return afterRestore
	case !c.phase.begunAsWrite() && t.writes.repeatedBy(c):
		return repeatInRun
	case !c.phase.begunAsWrite() && t.root.session.elsewhere.repeatedBy(c):
		return writtenElsewhere
	case !c.phase.begunAsWrite() && t.mayRepeatAttempt(c):
		return repeatInRetry
	}
	return nil
}

// A writeLedger knows the writes that a tree has started, however they ended:
// an error from another system does not prove that nothing happened there.
type writeLedger struct {
	// unread holds, by tool, those that are not in authors yet, since most are never looked for.
	unread map[string][]*callState
	// authors holds, for each write's fingerprint, the calls of a model that led to such a write.
	authors map[string]map[*callState]bool
	earlier *attempts // set when it is first needed
}

func (l *writeLedger) add(c *callState) {
	if l.unread == nil {
		l.unread, l.authors = map[string][]*callState{}, map[string]map[*callState]bool{}
	}
	name := withoutSource(c.name)
	l.unread[name] = append(l.unread[name], c)
}

// repeatedBy reports whether a model is behind a write that equals one already
// started. What a person's plan repeats by itself is that person's choice.
func (l *writeLedger) repeatedBy(c *callState) bool {
	author := modelCallBehind(c)
	if author == nil || l.unread == nil {
		return false
	}
	name, schema := withoutSource(c.name), c.run.tools.byName[c.name].InputSchema
	for _, started := range l.unread[name] {
		fingerprint := fingerprintOf(name, arguments.WithoutDefaults(started.arguments(), schema))
		if l.authors[fingerprint] == nil {
			l.authors[fingerprint] = map[*callState]bool{}
		}
		l.authors[fingerprint][modelCallBehind(started)] = true
	}
	delete(l.unread, name)
	earlier := l.authors[fingerprintOf(name, arguments.WithoutDefaults(c.arguments(), schema))]
	return len(earlier) > 1 || len(earlier) == 1 && !earlier[author]
}

// modelCallBehind returns c or the nearest call above it that a model made, or nil.
func modelCallBehind(c *callState) *callState {
	for c != nil && !c.run.ledByModel() {
		c = c.run.callAbove()
	}
	return c
}

// fingerprintOf is the same for equal writes, however their arguments are
// spelt. It leaves out the tool's source, which only a plan's calls name.
func fingerprintOf(tool string, input json.RawMessage) string {
	return hash(withoutSource(tool), string(arguments.Canonical(input)))
}

func withoutSource(tool string) string { return tool[strings.LastIndexByte(tool, '.')+1:] }
