// Package textfile reads text files as people and spreadsheets save them.
package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

var (
	errBinary   = errors.New("not a text file")
	errEncoding = errors.New("the text is in neither UTF-8, UTF-16 nor Windows-1252; save the file as UTF-8")
)

// Decode returns a file as UTF-8 with "\n" for every line end. It reads the
// encoding that a byte order mark or an XML declaration names, and else UTF-8,
// UTF-16, Windows-1252 and Shift JIS. It judges by the whole file, and refuses
// what looks like another code page.
func Decode(data []byte) (string, error) { return DecodeDeclared(data, "") }

// DecodeDeclared is Decode for a file that names its encoding, as a web page
// or a mail does. UTF-8 beyond ASCII beats the name, which is often stale.
func DecodeDeclared(data []byte, charset string) (string, error) {
	enc, guessed := encodingOf(data, cmp.Or(charset, xmlEncoding(data)))
	var decoded strings.Builder
	decoded.Grow(len(data) + len(data)/8)
	_, err := io.Copy(&decoded, transform.NewReader(bytes.NewReader(data), enc.NewDecoder()))
	text := decoded.String()
	switch {
	case isBinary(text):
		return "", errBinary
	case err != nil || guessed && isGarbled(text):
		return "", errEncoding
	case strings.ContainsAny(text, "\r\x00\x1a"):
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\x1a", "").Replace(text)
	}
	return text, nil
}

var xmlDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*<\?xml[^>]+encoding\s*=\s*["']([\w.:-]+)`)
})

func xmlEncoding(data []byte) string {
	start := data[:min(len(data), 200)]
	if !bytes.Contains(start, []byte("<?xml")) {
		return ""
	}
	if match := xmlDeclaration().FindSubmatch(start); match != nil {
		return string(match[1])
	}
	return ""
}

// named returns the encoding of a name, or nil. Unicode needs no name: its bytes show it, or the name is wrong.
func named(charset string) encoding.Encoding {
	if charset == "" {
		return nil
	}
	enc, err := htmlindex.Get(charset)
	if err != nil {
		enc, _ = ianaindex.IANA.Encoding(charset) // It also has the code pages of DOS.
		return enc
	}
	if name, _ := htmlindex.Name(enc); strings.HasPrefix(name, "utf-") || enc == encoding.Replacement {
		return nil
	}
	return enc
}

// encodingOf stands in for a detection library. Go's ports of ICU and chardet,
// x/net's and mimetype's each fail on ordinary files: UTF-8 with one accent, or
// a short table in Windows-1252 or Shift JIS.
func encodingOf(data []byte, charset string) (enc encoding.Encoding, guessed bool) {
	declared := named(charset)
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM), false
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), false
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM, false
	case len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), false
	case len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), false
	case utf8.Valid(data) && (declared == nil || utf8.RuneCount(data) < len(data)):
		return encoding.Nop, false
	case declared != nil:
		return declared, false
	}
	var whole, broken, high, paired int
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if size > 1 {
			whole++
		} else if r == utf8.RuneError {
			broken++
		}
		if data[i] >= utf8.RuneSelf {
			high++
			if i >= 2 && data[i-2] >= utf8.RuneSelf {
				paired++
			}
		}
		i += size
	}
	switch {
	case whole > 2*broken: // UTF-8 that was cut off or has a stray byte
		return unicode.UTF8, false
	case paired >= 3 && 2*paired > high: // Western text has its accents one by one
		return japanese.ShiftJIS, true
	}
	return charmap.Windows1252, true
}

// misread matches what a wrong code page makes of a word.
var misread = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[À-ÃÅ-Õà-ãå-õ]{4}|[\x{FF61}-\x{FF9F}]{3}|Ã[\x{A0}-¿Ÿ]|` + // other scripts, or partly UTF-8
		`\pL[„”‚ŠŸŽ§³¹¿¾¥º][a-z]|` + // DOS, Macintosh and Polish letters
		`ì[a-z]|[øèù][áéí]|È[a-z]|è[aeiou]|æ[aiu]|õ[^e]|[crst]ã[^eo]|ý[ðþ]|[ðþ][iý]|ý[a-z]+ý`) // those of Windows-1250 and 1254
})

// isGarbled reports whether a guess has gone wrong on more than a typing mistake would.
func isGarbled(text string) bool {
	const enough = 2000 // bytes of words with accents
	var words []byte
	count := 0
	for word := range strings.FieldsSeq(text) {
		if len(words) < enough && utf8.RuneCountInString(word) < len(word) {
			words, count = append(append(words, word...), ' '), count+1
		}
	}
	return strings.ContainsRune(text, utf8.RuneError) || 20*len(misread().FindAllIndex(words, count)) > count
}

func isBinary(text string) bool {
	controls := 0
	for i := range len(text) {
		if c := text[i]; c > 0 && c < '\a' || c > '\r' && c < 0x1a {
			controls++
		}
	}
	return controls > 2+len(text)/100 || strings.Count(text, "\x00") > 2+len(text)/3
}
