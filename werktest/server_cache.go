package werktest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	maxMarkers = 4
	// lookback is how many positions a marker searches for an entry, its own included.
	lookback = 20
)

// deferredPreamble stands for the hidden text that the API puts first in a request with any deferred tool.
var deferredPreamble = identity{digest: digest{1}, tokens: 30}

// prefixEnd is the end of a tool or block, where a cached prefix can end.
type prefixEnd struct {
	key       digest // of the whole prefix
	tokens    int    // of the whole prefix
	position  int    // a run of calls, or of results, shares one
	cacheable bool
	marker    *wireMarker
}

// prefixEnds lays the request out in the cache's order: tools, system, messages.
func (r *wireRequest) prefixEnds() []prefixEnd {
	var ends []prefixEnd
	at := prefixEnd{key: digest{}.then([]byte(r.model))}
	previous := ""
	extend := func(id identity) { at.key, at.tokens = at.key.then(id.digest[:]), at.tokens+id.tokens }
	end := func(kind string, marker *wireMarker) {
		if kind != previous || kind != "tool_use" && kind != "tool_result" {
			at.position++
		}
		previous, at.marker, at.cacheable = kind, marker, !strings.HasSuffix(kind, "thinking")
		ends = append(ends, at)
	}

	if r.defers() {
		extend(deferredPreamble)
	}
	for _, tool := range r.tools {
		if !tool.Deferred {
			extend(tool.identity)
			end("tool", tool.Marker)
		}
	}
	for _, b := range r.system {
		extend(b.identity)
		end(b.Type, b.Marker)
	}
	hasImages := slices.ContainsFunc(r.messages, func(m *wireMessage) bool { return m.Content.count("image") > 0 })
	at.key = at.key.then(fmt.Append(nil, r.params["tool_choice"].Raw,
		r.params["thinking"].Raw, r.params["output_config"].Raw, hasImages))
	for _, m := range r.messages {
		for _, b := range m.Content {
			extend(b.identity)
			for _, tool := range r.referenced(b) {
				extend(tool.identity)
			}
			end(b.Type, b.Marker)
		}
	}
	return ends
}

func (r *wireRequest) tokens() int {
	ends := r.prefixEnds()
	if len(ends) == 0 {
		return 0
	}
	return ends[len(ends)-1].tokens
}

// markers lists the request's cache markers in prefix order.
func (r *wireRequest) markers() []*wireMarker {
	var all []*wireMarker
	for _, tool := range r.tools {
		all = append(all, tool.Marker)
	}
	for _, b := range r.system {
		all = append(all, b.Marker)
	}
	for _, m := range r.messages {
		for _, b := range m.Content {
			for _, part := range b.parts {
				all = append(all, part.Marker)
			}
			all = append(all, b.Marker)
		}
	}
	return slices.DeleteFunc(append(all, r.marker), func(m *wireMarker) bool { return m == nil })
}

func checkMarkers(r *wireRequest) error {
	markers := r.markers()
	if len(markers) > maxMarkers {
		return fmt.Errorf("a maximum of %d blocks with cache_control may be provided, and %d were found",
			maxMarkers, len(markers))
	}
	for i, m := range markers {
		if m.Type != "ephemeral" || !slices.Contains([]string{"", "5m", "1h"}, m.TTL) {
			return errors.New("cache_control: type should be 'ephemeral', and ttl '5m' or '1h'")
		}
		if i > 0 && m.lifetime() > markers[i-1].lifetime() {
			return errors.New("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")
		}
	}
	return nil
}

func (m *wireMarker) lifetime() time.Duration {
	if m.TTL == "1h" {
		return time.Hour
	}
	return 5 * time.Minute
}

func minCachedTokens(model string) int {
	switch {
	case strings.HasPrefix(model, "claude-haiku-4"):
		return 4096
	case isUpTo50(model):
		return 1024
	}
	return 512
}

type cacheEntry struct{ used, lifetime time.Duration }

type promptCache map[digest]cacheEntry

// bill reads the longest prefix that any marker finds, and writes an entry at
// each marker after it.
func (c promptCache) bill(r *wireRequest, now time.Duration) ServerUsage {
	ends := r.prefixEnds()
	for i := len(ends) - 1; i >= 0 && r.marker != nil; i-- {
		if ends[i].cacheable {
			ends[i].marker = r.marker
			break
		}
	}

	var usage ServerUsage
	for i, end := range ends {
		for j := i; end.marker != nil && j >= 0 && end.position-ends[j].position < lookback; j-- {
			if entry, ok := c[ends[j].key]; ok && now-entry.used < entry.lifetime {
				c[ends[j].key] = cacheEntry{now, entry.lifetime}
				usage.CacheRead = max(usage.CacheRead, ends[j].tokens)
				break
			}
		}
	}
	for _, end := range ends {
		unbilled := end.tokens - usage.TotalInput()
		if end.marker == nil || unbilled <= 0 || end.tokens < minCachedTokens(r.model) {
			continue
		}
		c[end.key] = cacheEntry{now, end.marker.lifetime()}
		if end.marker.lifetime() == time.Hour {
			usage.CacheWrite1h += unbilled
		} else {
			usage.CacheWrite += unbilled
		}
	}
	usage.Input = r.tokens() - usage.TotalInput()
	return usage
}
