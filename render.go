package werk

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/werk/werk/internal/clip"
)

const (
	minResultBytes = 512  // a result this short is never capped or trimmed
	imageBytes     = 5000 // what an image weighs against text
)

// shownText is the text that a model gets before the sources.
func (r *Result) shownText() string {
	switch {
	case r.Text != "" || len(r.Sources) > 0:
		return r.Text
	case r.Rows > 0:
		return tableText(r.Value)
	}
	return bytesAsText(r.Value)
}

// Content returns the outcome as a model reads it, before any cap. With a Rest it is only the beginning.
func (o *Outcome) Content() string {
	text := o.shownText()
	if o.Note == "" && len(o.Sources) == 0 && len(o.Files) == 0 && strings.TrimSpace(text) != "" {
		return text
	}
	parts := []string{o.Note, text}
	parts = append(parts, numbered(o.Sources)...)
	for _, file := range o.Files {
		parts = append(parts, fmt.Sprintf("The user can download %q (%d bytes).", file.Name, file.Size))
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, isBlank), "\n\n"), "(no text)")
}

// numbered renders sources. Small models follow the request to cite only if it
// comes last; the heading is for a result whose end is capped.
func numbered(sources []Source) []string {
	if len(sources) == 0 {
		return nil
	}
	parts := []string{"Sources, to cite by number:"}
	for _, s := range sources {
		heading := slices.DeleteFunc([]string{s.Title, s.Location, s.URL}, isBlank)
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("[%d] %s\n%s", s.N, strings.Join(heading, ", "), s.Text)))
	}
	const request = "In your answer, put the number of each source that you use " +
		"in square brackets after the statement, like [%d]."
	return append(parts, fmt.Sprintf(request, sources[0].N))
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// content returns Content, and how long that is for the whole result.
func (o *Outcome) content() (text string, wholeBytes int) {
	text = o.Content()
	if o.Rest == nil {
		return text, len(text)
	}
	return text, len(text) + o.Rest.Unshown
}

// capped returns at most limit bytes of the outcome's content, and says how to read on. A negative limit is none.
func (o *Outcome) capped(id string, limit int) string {
	text, wholeBytes := o.content()
	if wholeBytes > len(text) && (limit < 0 || limit > o.Rest.Shown) {
		limit = o.Rest.Shown
	}
	if limit >= 0 && o.Rows > 0 && (wholeBytes > limit || o.ShownRows > 0 && o.ShownRows < o.Rows) {
		if head := o.firstRows(id, text, wholeBytes, limit); head != "" {
			return head
		}
	}
	if limit < 0 || wholeBytes <= limit {
		return text
	}
	to := clip.RuneStart(text, max(limit-footerBytes, 1))
	return text[:to] + readOn(id, 0, to, wholeBytes)
}

// A view renders entries under one Trim. It depends on nothing but the journal
// and the toolset, so each process renders the same bytes.
type view struct {
	Trim
	tools    *toolset
	entries  []entry
	summary  summary
	since    int
	question int                   // the last question among the dropped entries, or -1
	kept     map[string]*callState // each tool's last result that asked to be kept
	lost     []*callState          // those of kept that are among the dropped entries
}

// view prepares to render the entries from `from` on.
func (c *conversation) view(tools *toolset, trim Trim, since, from int) view {
	v := view{Trim: trim, tools: tools, entries: c.entries, summary: c.summary, since: since, question: -1}
	if from >= since {
		return v
	}
	v.kept = map[string]*callState{}
	dropped := map[*callState]bool{}
	for i, e := range c.entries[:since] {
		if e.question && i <= trim.Dropped {
			v.question = i
		}
		for _, call := range e.calls {
			if call.outcome.Keep && !e.withheld {
				v.kept[call.name], dropped[call] = call, i < trim.Dropped
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.kept)) {
		if dropped[v.kept[name]] {
			v.lost = append(v.lost, v.kept[name])
		}
	}
	return v
}

// message renders one entry. It has no blocks if the entry is left out.
func (v *view) message(i int) Message {
	e := &v.entries[i]
	message := Message{Role: e.role}
	if i == v.question && v.Dropped > 0 {
		message.Blocks = append(message.Blocks, Block{Type: BlockText, Text: v.recap()})
	}
	if e.withheld || (i < v.Dropped && i != v.question) {
		return message
	}
	if message.Blocks == nil && e.calls == nil && !slices.ContainsFunc(e.blocks, mayBeChanged) {
		message.Blocks = slices.Clip(e.blocks)
		return message
	}
	for _, call := range e.calls {
		message.Blocks = append(message.Blocks, v.result(i, call))
	}
	for _, b := range e.blocks {
		opaque := b.Type == BlockThinking || b.Type == BlockOther
		if b.Type == BlockText && isBlank(b.Text) || opaque && i < v.since {
			continue
		}
		if i < v.since {
			b.Raw = nil
		}
		message.Blocks = append(message.Blocks, b)
	}
	for n := len(message.Blocks); n > 0 && message.Blocks[n-1].Type == BlockThinking; n-- { // no message may end so
		message.Blocks = message.Blocks[:n-1]
	}
	return message
}

// mayBeChanged reports whether a message may leave a block out, or a part of it.
func mayBeChanged(b Block) bool {
	isWhole := b.Type == BlockCall || b.Type == BlockText && !isBlank(b.Text)
	return !isWhole || b.Raw != nil
}

func (v *view) result(i int, call *callState) Block {
	o := call.outcome
	block := Block{Type: BlockResult, ID: call.id, IsError: o.IsError()}
	for _, name := range o.Tools {
		if _, ok := v.tools.deferredTool(name); ok && v.tools.model.ToolReferences {
			block.References = append(block.References, name)
		}
	}
	if i < v.Trimmed && v.kept[call.name] != call {
		_, size := o.content()
		if size > minResultBytes || len(o.Media) > 0 {
			block.Text = fmt.Sprintf("[%d bytes removed; read_result id %q has them.]", size, call.id)
			return block
		}
	}
	limit := v.tools.limits.ResultBytes
	if i < v.since && v.Squeeze > 0 {
		limit = v.Squeeze
	}
	block.Text = o.capped(call.id, limit)
	if o.Path != "" {
		block.Text += "\n[For code: " + o.Path + "]"
	}
	if !block.IsError && v.tools.model.Vision && i >= v.Blind {
		block.Media = o.Media
	}
	unseen := len(o.Media) - len(block.Media)
	if o.Rest != nil {
		unseen += o.Rest.Images
	}
	if unseen > 0 {
		block.Text += fmt.Sprintf("\n[%d image(s) left out: you cannot see them here.]", unseen)
	}
	return block
}

func messageBytes(m Message) int {
	size := 0
	for i := range m.Blocks {
		b := &m.Blocks[i]
		size += 40 + max(len(b.Raw), len(b.Text)+len(b.Name)+len(b.Input)) + len(b.Media)*imageBytes
	}
	return size
}

var citation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+(?:\s*[,;]\s*\d+)*\]`) })

// cited returns the sources that text cites, in order of number. A number that
// no retrieved source has is ignored.
func cited(text string, sources []Source) []Source {
	if len(sources) == 0 {
		return nil
	}
	used := map[int]bool{}
	for _, match := range citation().FindAllString(text, -1) {
		for digits := range strings.FieldsFuncSeq(match, func(r rune) bool { return r < '0' || r > '9' }) {
			n, _ := strconv.Atoi(digits)
			used[n] = true
		}
	}
	var found []Source
	for _, source := range sources {
		if used[source.N] {
			found = append(found, source)
		}
	}
	return found
}
