package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/werk/werk"
)

// A URL that a model has composed can carry anything that it has read to a
// stranger's server. These functions tell it from one that was given to the model.

// ReachesPrivateData reports whether the tools of a family can bring private
// data into a thread. Any family that it does not know can.
func ReachesPrivateData(toolFamily string) bool {
	return !slices.Contains([]string{family, "agents", "ask_user", "todos", "run_code"}, toolFamily)
}

// holdsPrivateData reports whether anything private may have entered a thread,
// also through a parent run, a child run or a tool that is now switched off. A
// page from an allowed host counts, since that may be on the intranet.
func holdsPrivateData(history []werk.Event, allowed hosts) bool {
	harmlessTools := []string{"read_result", "find_tools"}
	return slices.ContainsFunc(history, func(e werk.Event) bool {
		return e.Start != nil && len(e.Start.Attachments) > 0 ||
			e.Type == werk.EventCallStarted && ReachesPrivateData(e.Family) && !slices.Contains(harmlessTools, e.Tool) ||
			e.Outcome != nil && e.Tool == fetchName && slices.ContainsFunc(e.Outcome.Sources, allowed.served)
	})
}

func (h hosts) served(page werk.Source) bool {
	u, err := url.Parse(page.URL)
	return err == nil && h.hasURL(u)
}

// mayEcho reports whether a page could have a URL from its own address, as a
// search page has its query. On an allowed host nobody has seen that address.
func mayEcho(page werk.Source, u *url.URL, allowed hosts) bool {
	address, err := url.Parse(page.URL)
	return err == nil && allowed.hasURL(address) &&
		strings.Contains(strings.ToLower(plainPath(address.RequestURI())), strings.TrimPrefix(strings.ToLower(u.Hostname()), "www."))
}

// wasGiven reports whether a URL comes from a person, a search hit or a fetched page.
func wasGiven(history []werk.Event, u *url.URL, allowed hosts) bool {
	return slices.ContainsFunc(history, func(e werk.Event) bool {
		switch {
		case e.Start != nil: // the task of a child run is a model's writing
			return e.Start.Parent == "" && (mentions(e.Text, u) || mentionedInJSON(e.Start.Input, u))
		case e.Decision != nil:
			return mentions(e.Decision.Text, u) || mentionedInJSON(e.Decision.Input, u)
		case e.Outcome != nil && e.Outcome.Status == werk.CallDone && e.Family == family:
			// The text of a search hit can echo the query, so only its address counts.
			return slices.ContainsFunc(e.Outcome.Sources, func(s werk.Source) bool {
				return !mayEcho(s, u, allowed) && (mentions(s.URL, u) || e.Tool == fetchName && mentions(s.Text, u))
			})
		}
		return false
	})
}

func mentionedInJSON(value []byte, u *url.URL) bool {
	for decoder := json.NewDecoder(bytes.NewReader(value)); ; {
		token, err := decoder.Token()
		if text, ok := token.(string); err != nil || ok && mentions(text, u) {
			return err == nil
		}
	}
}

// mentions reports whether text holds the URL, with or without its scheme, "www." and last slash.
func mentions(text string, u *url.URL) bool {
	host, want := strings.TrimPrefix(strings.ToLower(u.Host), "www."), plainPath(u.RequestURI())
	text = strings.ToValidUTF8(text, "")
	lower := strings.Map(func(r rune) rune { // of ASCII only, which keeps the positions
		if 'A' <= r && r <= 'Z' {
			return unicode.ToLower(r)
		}
		return r
	}, text)
	for at := 0; ; {
		i := strings.Index(lower[at:], host)
		if i < 0 {
			return false
		}
		before := strings.TrimSuffix(lower[:at+i], "www.")
		at += i + len(host)
		if before != "" && strings.ContainsAny(before[len(before)-1:], "abcdefghijklmnopqrstuvwxyz0123456789.-@") {
			continue
		}
		rest := text[at:min(len(text), at+maxURLBytes)]
		if end := strings.IndexFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`<>"#`+"`“”„«»", r) }); end >= 0 {
			rest = rest[:end]
		}
		// The URL ends there, before the punctuation of a sentence, or at the bracket of a link.
		for end := len(rest); end >= 0; end = strings.LastIndexAny(rest[:end], ")]") {
			if plainPath(rest[:end]) == want || plainPath(strings.TrimRight(rest[:end], ".,;:!?'*")) == want {
				return true
			}
		}
	}
}

// plainPath evens out the spellings of a path with its query.
func plainPath(uri string) string {
	decoded, _ := url.PathUnescape(uri)
	path, query, _ := strings.Cut(cmp.Or(decoded, uri), "?")
	return strings.TrimSuffix(path, "/") + "?" + query
}
