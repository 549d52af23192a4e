package lint

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// sentence is the lower-case words of a sentence, with a space around each,
// so that a phrase is found with strings.Contains.
type sentence string

func newSentence(text string) sentence {
	text = strings.ToLower(text)
	text = strings.ReplaceAll(strings.ReplaceAll(text, "n’t", " not"), "n't", " not")
	return sentence(" " + strings.Join(tokens(text), " ") + " ")
}

// says reports whether the sentence holds one of the phrases, which are
// separated by |. A phrase that ends in * also matches longer words.
func (s sentence) says(phrases string) bool {
	byInitial := phrasesByInitial(phrases)
	for rest := string(s[1:]); rest != ""; _, rest, _ = strings.Cut(rest, " ") {
		for _, start := range byInitial[rest[0]] {
			if strings.HasPrefix(rest, start) {
				return true
			}
		}
	}
	return false
}

// phraseLists holds what phrasesByInitial has made; the lists are constants.
var phraseLists sync.Map

// phrasesByInitial groups phrases by their first byte, each as the text would start that says it.
func phrasesByInitial(phrases string) *[256][]string {
	if known, ok := phraseLists.Load(phrases); ok {
		return known.(*[256][]string)
	}
	var byInitial [256][]string
	for phrase := range strings.SplitSeq(phrases, "|") {
		start := strings.TrimSuffix(phrase+" ", "* ")
		byInitial[start[0]] = append(byInitial[start[0]], start)
	}
	phraseLists.Store(phrases, &byInitial)
	return &byInitial
}

// sentences splits text at full stops, blank lines and list items.
func sentences(text string) []sentence {
	var out []sentence
	start := 0
	cut := func(end int) {
		s := newSentence(text[start:end])
		if strings.Count(string(s), " ") > 2 { // one word is no sentence
			out = append(out, s)
		}
		start = end
	}
	for i, r := range text {
		rest := text[min(i+1, len(text)):]
		switch r {
		case '.', '!', '?':
			after := strings.TrimLeft(rest, `"')`)
			if (after == "" || unicode.IsSpace(rune(after[0]))) && !endsInAbbreviation(text[start:i]) {
				cut(i + 1)
			}
		case '\n':
			next := strings.TrimLeft(rest, " \t\r")
			if next != "" && strings.ContainsRune("\n-*", rune(next[0])) {
				cut(i)
			}
		}
	}
	cut(len(text))
	return out
}

func endsInAbbreviation(text string) bool {
	last := strings.ToLower(text[strings.LastIndexAny(text, " \n(")+1:])
	return slices.Contains([]string{
		"e.g", "i.e", "vs", "approx", "incl", "max", "min",
		"z", "b", "z.b", "d", "h", "d.h", "u", "u.a", "bzw", "ggf", "ca", "inkl", "nr", "vgl", "evtl",
	}, last)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func tokens(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
}

// nameWords splits snake_case, kebab-case and camelCase into lower-case words.
func nameWords(name string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range name {
		if r == '_' || unicode.IsUpper(r) && unicode.IsLower(previous) {
			b.WriteByte(' ')
		}
		if r != '_' {
			b.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return tokens(b.String())
}

// The vocabulary of the checks, in English and German.
const (
	negation = "not|no|never|nothing|neither|nor|cannot|nicht|nichts|kein*|nie|niemals|weder"

	readVerbs = "get|list|find|search|read|lookup|look|fetch|show|view|query|check|describe|retrieve|count|" +
		"hole|holen|lies|lese|lesen|suche|suchen|finde|finden|zeige|zeigen|anzeigen|liste|auflisten|abrufen|abfragen|pruefe|pruefen"
	writeVerbs = "create|update|delete|remove|send|write|set|add|insert|cancel|book|pay|refund|merge|publish|submit|assign|archive|reset|drop|purge|upload|" +
		"erstelle|erstellen|anlegen|aendere|aendern|loesche|loeschen|sende|senden|schreibe|schreiben|setze|setzen|buche|buchen|storniere|stornieren"
	// writeActs are the forms in which a description says what a tool does.
	writeActs = "creates|deletes|removes|sends|overwrites|inserts|cancels|marks|archives|resets|charges|modifies|" +
		"erstellt|löscht|entfernt|sendet|versendet|verschickt|ändert|überschreibt|storniert|bucht|markiert"
)

func isOneOf(word, words string) bool { return sentence(" " + word + " ").says(words) }

// prose joins words as "a, b and c".
func prose(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
