package eval

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/werk/werk"
	cut "github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/secrets"
)

// The bounds of a sample result.
const (
	maxReadsShown  = 2 // of one tool
	maxReadBytes   = 1200
	maxReadItems   = 2 // of a list
	maxReadFields  = 60
	maxStringBytes = 80
)

// A read is the beginning of what a tool returned, with nothing secret in it.
type read struct {
	text   string
	fields []string // sorted; none for a result that is no JSON
}

// readLog holds one read for each case and tool. It stays in memory.
type readLog struct {
	mu    sync.Mutex
	reads map[string]map[string]read // by tool and case
}

// watching returns the agent with tools that note their results. A write
// never runs in an eval, and a canned result takes the place of its tool, so only real reads are noted.
func (l *readLog) watching(agent *werk.Agent) *werk.Agent {
	watched, spellings := *agent, secrets.Spellings(agent.Secrets)
	watched.Tools = slices.Clone(agent.Tools)
	for i, tool := range agent.Tools {
		if tool.Effect != werk.Read || tool.Run == nil {
			continue
		}
		watched.Tools[i].Run = func(ctx context.Context, call *werk.Call) (werk.Result, error) {
			result, err := tool.Run(ctx, call)
			c, inCase := ctx.Value(caseKey{}).(*ready)
			if err == nil && inCase {
				l.add(tool.Name, c.Name, readOf(secrets.Hide(cmp.Or(result.Text, string(result.Value)), spellings)))
			}
			return result, err
		}
	}
	return &watched
}

func (l *readLog) add(tool, caseName string, r read) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reads == nil {
		l.reads = map[string]map[string]read{}
	}
	if l.reads[tool] == nil {
		l.reads[tool] = map[string]read{}
	}
	if fullerFirst(r, l.reads[tool][caseName]) < 0 {
		l.reads[tool][caseName] = r
	}
}

// of returns the fullest reads that the named cases have made with a tool.
func (l *readLog) of(tool string, cases []string) []read {
	l.mu.Lock()
	defer l.mu.Unlock()
	var reads []read
	for _, name := range cases {
		if r, ok := l.reads[tool][name]; ok {
			reads = append(reads, r)
		}
	}
	slices.SortFunc(reads, fullerFirst)
	reads = slices.CompactFunc(reads, func(a, b read) bool { return a.text == b.text })
	return reads[:min(len(reads), maxReadsShown)]
}

// fullerFirst puts a result that has found something before one that has not.
func fullerFirst(a, b read) int {
	return cmp.Or(len(b.fields)-len(a.fields), len(b.text)-len(a.text), cmp.Compare(a.text, b.text))
}

func readOf(result string) read {
	value, err := decode([]byte(result))
	if err != nil {
		return read{text: scrub(result, maxReadBytes)}
	}
	fields := map[string]bool{}
	text := show(shorten(value, fields))
	return read{text: cut.To(text, maxReadBytes), fields: slices.Sorted(maps.Keys(fields))}
}

// shorten returns the beginning of a JSON value, scrubbed, and adds the names of its fields to fields.
func shorten(value any, fields map[string]bool) any {
	switch value := value.(type) {
	case string:
		return scrub(value, maxStringBytes)
	case []any:
		items := []any{}
		for _, item := range value[:min(len(value), maxReadItems)] {
			items = append(items, shorten(item, fields))
		}
		if len(value) > maxReadItems {
			items = append(items, "…")
		}
		return items
	case map[string]any:
		object := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := scrub(key, maxStringBytes)
			if len(fields) == maxReadFields && !fields[name] {
				continue
			}
			fields[name], object[name] = true, hidden
			if !secretName().MatchString(key) {
				object[name] = shorten(value[key], fields)
			}
		}
		return object
	}
	return value
}

const hidden = "[hidden]"

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)passw|kennwort|secret|token|api.?key|private.?key|credential|iban|card.?n|phone`)
	})
	// personal matches a mail address, or a number that is long enough to be a phone, account or card number.
	personal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\pL\d._%+-]+@[\pL\d.-]+|\d(?: ?\d){8,}`)
	})
)

// scrub hides what is personal, and then cuts the text to size.
func scrub(text string, size int) string {
	const margin = 400 // so that nothing is cut in two before it is hidden
	return cut.To(personal().ReplaceAllString(cut.To(text, size+margin), hidden), size)
}
