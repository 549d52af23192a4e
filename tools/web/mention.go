package web

import (
	"iter"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// onWire is all that a request for an address tells its server. Two spellings
// are the same address only if no server could tell them apart.
func onWire(u *url.URL) string { return u.Scheme + "://" + u.Host + u.RequestURI() }

// asSpoken is an address as people write it, with neither scheme nor "www.".
func asSpoken(u *url.URL) string { return strings.TrimPrefix(u.Host, "www.") + u.RequestURI() }

var scheme = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)https?://`) })

// mentions yields the addresses in a text: as [onWire] gives them, or as
// [asSpoken] does where the text names no scheme.
func mentions(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, endsAddress) {
			for _, address := range addressesIn(word) {
				if !yield(address) {
					return
				}
			}
		}
	}
}

func endsAddress(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("<>\"`“”„«»", r)
}

func addressesIn(word string) (addresses []string) {
	add := func(written, prefix string, form func(*url.URL) string) {
		// The punctuation at its end may belong to the address or to the sentence.
		for _, text := range []string{written, strings.TrimRight(written, ".,;:!?'*|")} {
			if u, err := parseURL(prefix + text); err == nil {
				addresses = append(addresses, form(u))
			}
		}
	}
	if !strings.Contains(word, "://") {
		word = insideBrackets(strings.TrimLeft(word, "(['*"))
		if strings.Contains(strings.TrimRight(word, "."), ".") {
			add(word, "http://", asSpoken)
		}
		return addresses
	}
	for {
		start := scheme().FindStringIndex(word)
		if start == nil {
			return addresses
		}
		written := insideBrackets(word[start[0]:])
		add(written, "", onWire)
		word = word[start[0]+len(written):]
	}
}

// insideBrackets cuts a text at the first bracket that closes one from before it.
func insideBrackets(text string) string {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth < 0 {
			return text[:i]
		}
	}
	return text
}
