package messages

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// What writing to the cache costs, as a multiple of the input price.
const (
	shortWriteFactor = 1.25
	longWriteFactor  = 2
)

// regionalFactor is what Bedrock and Vertex charge outside their global endpoints.
const regionalFactor = 1.1

type listing struct {
	name               string
	context, maxOutput int
	price              werk.Price
}

// catalogue holds the list prices and limits of January 2027.
var catalogue = []listing{
	{"claude-sonnet-5-6", 1_000_000, 128_000, werk.Price{Input: 2, Output: 10, CacheRead: 0.10}},
	{"claude-opus-5-6", 1_000_000, 128_000, werk.Price{Input: 4, Output: 20, CacheRead: 0.20}},
	{"claude-fable-5-2", 1_000_000, 128_000, werk.Price{Input: 8, Output: 40, CacheRead: 0.20}},
	{"claude-haiku-5-5", 1_000_000, 128_000, werk.Price{
		Input: 0.10, Output: 0.50, CacheRead: 0.01, LongAbove: 100_000, LongFactor: 5,
	}},
	{"claude-sonnet-5-5", 1_000_000, 128_000, werk.Price{Input: 2, Output: 10, CacheRead: 0.10}},
	{"claude-opus-5-5", 1_000_000, 128_000, werk.Price{Input: 4, Output: 20, CacheRead: 0.20}},
	{"claude-fable-5-1", 1_000_000, 128_000, werk.Price{Input: 10, Output: 50, CacheRead: 0.25}},
	{"claude-sonnet-5", 1_000_000, 128_000, werk.Price{Input: 2, Output: 10, CacheRead: 0.20}},
	{"claude-opus-5", 1_000_000, 128_000, werk.Price{Input: 5, Output: 25, CacheRead: 0.50}},
	{"claude-fable-5", 1_000_000, 128_000, werk.Price{Input: 10, Output: 50, CacheRead: 1}},
	{"claude-opus-4-8", 1_000_000, 128_000, werk.Price{Input: 5, Output: 25, CacheRead: 0.50}},
	{"claude-opus-4-7", 1_000_000, 128_000, werk.Price{Input: 5, Output: 25, CacheRead: 0.50}},
	{"claude-opus-4-6", 1_000_000, 128_000, werk.Price{Input: 5, Output: 25, CacheRead: 0.50}},
	{"claude-sonnet-4-6", 1_000_000, 64_000, werk.Price{Input: 3, Output: 15, CacheRead: 0.30}},
	{"claude-haiku-4-5", 200_000, 64_000, werk.Price{Input: 1, Output: 5, CacheRead: 0.10}},
}

var (
	// A platform's prefix, date and revision: eu.anthropic.claude-haiku-4-5-20251001-v1:0.
	claudeID = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(claude-[a-z0-9-]+?)(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?$`)
	})
	familyAndVersion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^claude-(?:([a-z]+)-)?(\d)(?:-(\d))?`)
	})
)

// A release is one of Claude's models. It is zero for an ID that names none.
type release struct {
	name    string // such as claude-haiku-4-5
	family  string // such as haiku
	version int    // such as 45; zero if the name has none
}

func releaseOf(id string) release {
	if !strings.Contains(id, "claude-") {
		return release{}
	}
	match := claudeID().FindStringSubmatch(id)
	if match == nil {
		return release{}
	}
	r := release{name: match[1]}
	if parts := familyAndVersion().FindStringSubmatch(r.name); parts != nil {
		major, _ := strconv.Atoi(parts[2])
		minor, _ := strconv.Atoi(parts[3]) // zero if there is none
		r.family, r.version = parts[1], 10*major+minor
	}
	return r
}

// before reports whether the model is known to be older than a version.
func (r release) before(version int) bool { return r.version != 0 && r.version < version }

func (r release) isCurrent() bool { return r.name != "" && !r.before(47) }

// writesNotesAsThinking reports whether the text before a call is hidden unless it is asked for.
func (r release) writesNotesAsThinking() bool {
	return r.family == "fable" || (r.version >= 55 && r.family != "haiku")
}

func (r release) takesEffort() bool { return !r.before(46) || r.name == "claude-opus-4-5" }

// IsCurrent reports whether id is Claude 4.7 or later, which has the current
// API version and tool references on every platform.
func IsCurrent(id string) bool { return releaseOf(id).isCurrent() }

// listed returns what is known about a Claude model before any configuration.
func (r release) listed() werk.ModelInfo {
	info := werk.ModelInfo{Context: 200_000, MaxOutput: 32_000, Vision: true, ToolReferences: r.isCurrent()}
	for _, l := range catalogue {
		if l.name == r.name {
			info.Context, info.MaxOutput, info.Price = l.context, l.maxOutput, &l.price
		}
	}
	return info
}

// Resembling returns the listed model that an unlisted name is closest to, also if it lacks "claude-".
func Resembling(name string) string {
	var names []string
	for _, l := range catalogue {
		names = append(names, l.name)
	}
	if slices.Contains(names, releaseOf(name).name) {
		return ""
	}
	if closest := nearest.Closest(name, names); closest != "" {
		return closest
	}
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], "claude-")
	}
	if closest := nearest.Closest(name, names); closest != "" {
		return "claude-" + closest
	}
	return ""
}
