package extract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// lines returns the text of a page in the order in which it is drawn, which
// keeps columns apart, and with what is filled into the page in its place.
func (f *pdfFile) lines(page requests.Page, marks []annotation) ([]line, error) {
	text, err := f.loadText(page)
	if err != nil {
		return nil, err
	}
	defer text.close()
	w := wordReader{
		textPage: text, strokes: text.strokes(page, marks),
		fields: text.fields(marks), measured: map[[2]float32]cell{}, afterBreak: true,
	}
	for i := range text.count {
		char, err := f.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text.ref, Index: i})
		if err != nil {
			return nil, err
		}
		// PDFium's line breaks are guesses: it also puts one beside a raised
		// digit, and on some pages of Chromium after each letter.
		switch r := rune(char.Unicode); {
		case r == '\r' || r == '\n':
			w.breakSeen = true
		case unicode.IsSpace(r):
			w.endWord()
		default:
			w.addLetter(i, r)
		}
	}
	w.endWord()
	return placeFields(w.lines, w.fields), nil
}

// A wordReader makes lines of the letters of a page.
type wordReader struct {
	textPage
	strokes  strokes
	fields   []field
	lines    []line
	measured map[[2]float32]cell // by the top and bottom of a box, which the letters of one font and line share

	word       cell
	letters    []rune
	previous   int  // the index of the last letter
	struck     bool // the last letter
	afterBreak bool // the word
	breakSeen  bool // since the last letter
	nearStroke bool // the word
	wary       bool // PDFium has broken a word, so it may also miss the end of a line
}

const (
	softHyphen = '\u00ad'
	brokenWord = 2 // PDFium's mark for a hyphen at the end of a line
)

func (w *wordReader) addLetter(index int, r rune) {
	n := len(w.letters)
	// Most letters need not be looked at, and each call costs microseconds.
	if n == 0 || w.breakSeen || w.wary || w.nearStroke || '0' <= r && r <= '9' || w.letters[n-1] == softHyphen {
		letter := w.measure(index)
		if n > 0 {
			r = w.follow(letter, r)
		}
		if len(w.letters) == 0 {
			w.word, w.afterBreak, w.nearStroke = letter, w.afterBreak || w.breakSeen, w.strokes.near(letter)
		}
		w.setStruck(w.nearStroke && w.strokes.cross(letter))
	}
	w.letters, w.previous, w.breakSeen = appendLetter(w.letters, r), index, false
}

func (w *wordReader) measure(index int) cell {
	box := w.box(index)
	c, known := w.measured[[2]float32{box.Top, box.Bottom}]
	if !known {
		c = w.letter(index, box)
		w.measured[[2]float32{box.Top, box.Bottom}] = c
	}
	c.left, c.right = box.Left, box.Right
	return c
}

// follow ends the word unless a letter belongs to it, and returns the letter as it is to be written.
func (w *wordReader) follow(letter cell, r rune) rune {
	n, size, rise := len(w.letters), w.word.size, letter.bottom-w.word.endBottom
	isLevel, isBelow := abs(rise) < size/8, rise < -size*3/4
	isScript := !isLevel && abs(rise) < size*2/3 && letter.size < size*0.9
	touches := func() bool {
		gap := letter.left - w.box(w.previous).Right
		return -size < gap && gap <= size/8
	}
	switch last := w.letters[n-1]; {
	case last == softHyphen, last == '-' && isBelow && letter.left < w.word.left &&
		n > 1 && unicode.IsLetter(w.letters[n-2]) && unicode.IsLetter(r):
		w.letters[n-1], w.word.endBottom = softHyphen, letter.bottom
	case isBelow, w.breakSeen && (!isLevel && !isScript || !touches()):
		w.breakSeen = true
		w.endWord()
	case isScript && rise > size/5 && '0' <= r && r <= '9':
		r, _ = utf8.DecodeRuneInString(raised(string(r)))
	case w.breakSeen && abs(w.measure(w.previous).bottom-w.word.endBottom) < size/8:
		w.wary = w.wary || isLevel
		if rise > size/5 && unicode.IsLetter(r) {
			w.letters = append(w.letters, '^')
		}
	}
	return r
}

func (w *wordReader) setStruck(struck bool) {
	if struck != w.struck {
		w.letters, w.struck = append(w.letters, '~', '~'), struck
	}
}

func (w *wordReader) endWord() {
	if w.setStruck(false); len(w.letters) == 0 {
		return
	}
	if len(w.letters) > 1 {
		w.word.right = w.box(w.previous).Right
	}
	w.word.text, w.letters = mendHyphens(string(w.letters)), w.letters[:0]
	if i := slices.IndexFunc(w.fields, func(f field) bool { return f.shows(w.word) }); i >= 0 {
		w.fields[i].add(w.word)
	} else {
		w.lines, w.afterBreak = addWord(w.lines, w.word, w.afterBreak), false
	}
}

func appendLetter(letters []rune, r rune) []rune {
	last := len(letters) - 1
	switch {
	case r == brokenWord:
		return append(letters, softHyphen)
	case last >= 0 && utf16.IsSurrogate(letters[last]):
		letters[last] = utf16.DecodeRune(letters[last], r)
		return letters
	case last >= 0 && letters[last] == softHyphen && !unicode.IsLower(r): // as in E-Mail
		letters[last] = '-'
	case last >= 0 && (letters[last] == '¨' && strings.ContainsRune("aeiouAEIOU", r) ||
		letters[last] == '¸' && r == 'c' || letters[last] == '´' && r == 'e'): // as TeX draws ö, ç and é
		accent := []rune(norm.NFKD.String(string(letters[last])))[1]
		return append(letters[:last], r, accent)
	case r >= 'ﬀ' && r <= 'ﬄ':
		return append(letters, []rune([]string{"ff", "fi", "fl", "ffi", "ffl"}[r-'ﬀ'])...)
	case r < ' ' || r == 0xfffe || r == 0xffff:
		return letters
	}
	return append(letters, r)
}

// mendHyphens keeps the hyphen that stands for the rest of a word, as in "Ein- und Ausgang".
func mendHyphens(word string) string {
	head, tail, broken := strings.Cut(word, string(softHyphen))
	if broken && slices.Contains([]string{"und", "oder", "bzw.", "sowie"}, tail) {
		return head + "- " + tail
	}
	return word
}
