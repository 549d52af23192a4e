package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
)

const minSentences = 3

const (
	usePhrases = "use this|use it|use when|use for|use to|use only|" +
		"use after|use before|use whenever|used to|used for|used when|" +
		"call this|call it|call when|useful|best for|ideal for|perfect for|" +
		"good for|meant for|intended for|it is for|prefer this|prefer it|reach for|" +
		"when the user|when a user|when someone|when you|when asked|whenever|if the user|if you need|" +
		"verwend*|nutze|nutzen|benutz*|rufe|aufrufen|aufzurufen|einsetzen|einzusetzen|geeignet|eignet|gedacht|dient|wenn der nutzer|wenn jemand"
	avoidPhrases = "not use|never use|not be used|not call|never call|not for|" +
		"not when|not meant|not intended|not suit*|not needed|no need|not need|" +
		"nicht für|nicht bei|nicht wenn|nicht geeignet|nicht gedacht|nicht nötig|nicht verwenden|nicht nutzen|nicht aufrufen|" +
		"es nicht|tool nicht|werkzeug nicht|es nie|es niemals"
	limitPhrases = "instead|only when|only if|only for|only after|only to|this only|it only|unless|avoid|skip it|skip this|" +
		"stattdessen|nur wenn|nur für|nur bei|nur nach|nur um|es nur|tool nur|außer wenn"
	returnVerbs = "return*|include*|including|contain*|show*|give*|list|lists|listed|cover*|provid*|report*|say|says|tell*|come back|comes back|" +
		"liefer*|zurück*|enthält|enthalten|zeigt|gibt|nennt|umfasst"
	omitPhrases = "exclud*|omits|leaves out|left out|returns only|only returns|liefert nur|gibt nur"
)

// checkDescription looks for the things that a full description covers. A
// description that is too short gets one finding that names all it lacks.
func (s *subject) checkDescription(names *catalogue) {
	type gap struct {
		rule         rule
		what, sample string
	}
	var gaps []gap
	if !s.anySentence(func(t sentence) bool { return t.says(usePhrases) && !t.says(avoidPhrases) }) &&
		!s.useAndAvoidInOne() {
		gaps = append(gaps, gap{ruleWhenToUse, "when to use the tool", `"Use it when the user asks …"`})
	}
	if !s.anySentence(func(t sentence) bool { return t.says(avoidPhrases) || t.says(limitPhrases) }) &&
		!s.namesAnotherTool(names) {
		gaps = append(gaps, gap{ruleWhenNot, "when not to use it", `"Do not use it for …; use … instead."`})
	}
	switch {
	case s.anySentence(saysWhatIsLeftOut):
	case !s.writes():
		gaps = append(gaps, gap{ruleNotReturned, "what it does not return", `"It does not return …"`})
	case !s.anySentence(func(t sentence) bool { return t.says("return*|liefer*|zurück*|does not|never|nicht|kein*") }):
		gaps = append(gaps, gap{
			ruleNotReturned, "what it returns or leaves undone", `"It returns only …" or "It does not …"`,
		})
	}

	const path = "/description"
	if len(s.sentences) >= minSentences {
		for _, g := range gaps {
			s.report(g.rule, path, "the description does not say "+g.what, "Add a sentence such as "+g.sample)
		}
		return
	}
	message := []string{
		"the description is empty or a single word",
		"the description is one sentence", "the description is two sentences",
	}[len(s.sentences)]
	fix := "Write at least three sentences."
	var whats []string
	for _, g := range gaps {
		whats = append(whats, g.what)
		fix += " " + g.sample
	}
	if len(whats) > 0 {
		message += " and does not say " + prose(whats, "or")
	}
	s.report(ruleShort, path, message, fix)
}

func (s *subject) anySentence(f func(sentence) bool) bool { return slices.ContainsFunc(s.sentences, f) }

// useAndAvoidInOne finds "Use it for A, not for B".
func (s *subject) useAndAvoidInOne() bool {
	return s.anySentence(func(t sentence) bool {
		for _, no := range []string{" not ", " never ", " nicht ", " nie "} {
			if before, _, ok := strings.Cut(string(t), no); ok {
				return strings.Count(before, " ") > 3 && sentence(before+" ").says(usePhrases)
			}
		}
		return false
	})
}

func saysWhatIsLeftOut(t sentence) bool {
	return t.says(omitPhrases) || t.says(returnVerbs) && (t.says(negation) || t.says("without|ohne"))
}

func (s *subject) namesAnotherTool(names *catalogue) bool {
	words := tokens(s.Description)
	for i, word := range words {
		if word != s.Name && (names.known[word] && len(nameWords(word)) > 1 || strings.Contains(word, "_") && i+1 < len(words) && words[i+1] == "tool") {
			return true
		}
	}
	return false
}

// verb returns the first word of the name that is a known verb, and whether it is one of reading.
func (s *subject) verb() (verb string, reads bool) {
	for _, word := range s.name {
		if isOneOf(word, readVerbs) {
			return word, true
		}
		if isOneOf(word, writeVerbs) {
			return word, false
		}
	}
	return "", false
}

// writes goes by the declared effect, and without one by the name.
func (s *subject) writes() bool {
	if s.Effect == werk.Read || s.Effect == werk.Write {
		return s.Effect == werk.Write
	}
	verb, reads := s.verb()
	return verb != "" && !reads
}

func (s *subject) checkEffect() {
	if len(s.name) == 0 {
		return
	}
	first := s.name[0]
	// A write verb at the start is enough for a name; one later ("update_and_get") clears it.
	isLinkingWord := func(w string) bool { return isOneOf(w, "and|or|und|oder|out|in") }
	readName := isOneOf(first, readVerbs) && !slices.ContainsFunc(s.name, isLinkingWord)
	act := s.writeAct()
	switch {
	case readName && s.Effect == werk.Write:
		s.report(ruleHiddenWrite, "/name",
			fmt.Sprintf("the tool is declared as a write, but its name starts with %q", first),
			"Name it after the change that it makes. If it changes nothing, declare it as a read.")
	case readName && act != "":
		s.report(ruleHiddenWrite, "/name",
			fmt.Sprintf("the name starts with %q, but the description says that it %s something", first, act),
			"Name it after the change that it makes and declare it as a write, or split it into a read and a write.")
	case s.Effect == werk.Read && s.Family != "todos" && isOneOf(first, writeVerbs): // update_todos changes only the thread
		s.report(ruleHiddenWrite, "/name",
			fmt.Sprintf("the tool is declared as a read and so runs without approval, but its name starts with %q",
				first),
			"Declare it as a write. If it changes nothing, rename it.")
	}
}

// writeAct returns the verb with which the description says that the tool itself changes something.
func (s *subject) writeAct() string {
	for _, t := range s.sentences {
		if t.says(negation) {
			continue
		}
		words := strings.Fields(string(t))
		for i, word := range words {
			if (i == 0 || isOneOf(words[i-1], "and|also|then|it|und|es")) && isOneOf(word, writeActs) {
				return word
			}
		}
	}
	return ""
}
