package web

import (
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/werk/werk"
)

// This file has the rule for what may leave a thread unasked.
//
// A stranger's text can tell a model to send what the thread holds, if only the
// user's messages, to the stranger's server. The model can write it into an
// address, or spell it out by which addresses it fetches, in what order and how
// often. So an address of its own making always needs a yes, and its choices
// among those that it was offered are counted.
const (
	maxChoicesOfSite      = 12 // in the whole thread
	maxChoices            = 50 // for each message
	maxLinks              = 20 // for each message
	maxLinksBesidePrivate = 8  // in place of maxLinks, once the thread holds private data

	// maxQueryDigits is enough for a date, and too few for the number of an account.
	maxQueryDigits = 8
)

// An offer says how an address came into a thread. Later ones carry more trust.
type offer uint8

const (
	composed offer = iota // by the model
	link                  // on a page; also any address that has been fetched since it was offered
	hit                   // of a search
	given                 // by a person
)

// A standing is what the thread said of an address when a reply asked for it.
type standing struct {
	offer     offer
	knownHost bool // the operator or an earlier yes has allowed its host
	// The counts include all calls of the reply, so none slips through ahead of the others.
	links, choices, choicesOfSite int
	// addressOnly says that a person was asked about this address and not about its host.
	addressOnly bool
}

func (s standing) needsApproval(touched werk.Touched) bool {
	linkLimit := maxLinks
	if touched.Private {
		linkLimit = maxLinksBesidePrivate
	}
	switch {
	case s.knownHost || s.offer == given:
		return false
	case s.offer == composed:
		return true
	case s.offer == link && s.links > linkLimit:
		return true
	}
	return s.choices > maxChoices || s.choicesOfSite > maxChoicesOfSite
}

// confined reports that the fetch was neither seen by a person nor counted, so
// that a redirect must not carry it to another host.
func (s standing) confined() bool { return s.knownHost && s.offer != given }

// mayEcho reports that the page may show addresses which the model put into its request.
func (s standing) mayEcho() bool { return s.knownHost && s.offer == composed }

// A query goes to the backend that the operator chose, and not to a stranger.
// Still, it needs a yes if a stranger's text may have steered private data into
// it: an email address or a long number that neither a person nor the web gave.
func queryNeedsApproval(query string, touched werk.Touched, isKnown func(word string) bool) bool {
	if !touched.Outside || !touched.Private {
		return false
	}
	digits := 0
	for word := range dataWords(query) {
		if isKnown(word) || year().MatchString(word) {
			continue
		}
		if strings.Index(word, "@") > 0 {
			return true
		}
		for _, r := range word {
			if unicode.IsDigit(r) {
				digits++
			}
		}
	}
	return digits > maxQueryDigits
}

var year = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(19|20)\d\d$`) })

// dataWords yields the words of a text that hold a digit or an @, in lower case.
func dataWords(text string) iter.Seq[string] {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '@' }
	isData := func(r rune) bool { return unicode.IsDigit(r) || r == '@' }
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, separates) {
			if strings.ContainsFunc(word, isData) && !yield(strings.ToLower(word)) {
				return
			}
		}
	}
}
