package textfile

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func encode(t *testing.T, enc encoding.Encoding, text string) []byte {
	t.Helper()
	data, err := enc.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecode(t *testing.T) {
	western := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	for text, encodings := range map[string][]encoding.Encoding{
		"80 m³ ab 3¼ %, Preis¹, nº 5, Søren, São João, così, „Škoda“": western,
		"Größe":                 western,
		"Bäckerei Süß;3,00 €\n": western,
		"It’s “été” – 20°C, äöüÄÖÜß":               western,
		strings.Repeat("plain\n", 5000) + "Müller": western,
		"品名,数量\n鉛筆,12\n":                           {japanese.ShiftJIS},
	} {
		for _, enc := range encodings {
			if got, err := Decode(encode(t, enc, text)); got != text || err != nil {
				t.Errorf("%.20q in %v: got %.20q, %v", text, enc, got, err)
			}
		}
	}
}

func TestDecodeKeepsUTF8ThatIsCutOff(t *testing.T) {
	if got, _ := Decode([]byte("Grüße aus Köln\r\n\xc3")); got != "Grüße aus Köln\n\ufffd" {
		t.Errorf("got %q", got)
	}
}

func TestDecodeRefusesWhatItWouldGarble(t *testing.T) {
	russian := encode(t, charmap.Windows1251, "Договор подписан вчера")
	for _, data := range [][]byte{
		russian,
		encode(t, simplifiedchinese.GBK, "合同已于昨天签署完成"),
		encode(t, charmap.Windows1250, "Jméno;Město\nJiří Dvořák;Plzeň"),
		encode(t, charmap.Windows1250, "Przesyłamy fakturę za usługi"),
		encode(t, charmap.CodePage850, "Bäckerei;Köln"),
		encode(t, charmap.Macintosh, "Müller;Köln"),
		[]byte("Grüße\nM\xfcller aus K\xf6ln"),
	} {
		if got, err := Decode(data); !errors.Is(err, errEncoding) {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if got, _ := DecodeDeclared(russian, "windows-1251"); got != "Договор подписан вчера" {
		t.Errorf("declared: got %q", got)
	}
	if _, err := Decode([]byte("\x7fELF\x02\x01\x01\x00\x00\x00\x03\x00\x01")); !errors.Is(err, errBinary) {
		t.Errorf("binary: got %v", err)
	}
}

func TestDeclaredEncodingsAreRead(t *testing.T) {
	for _, c := range []struct {
		name, text string
		enc        encoding.Encoding
	}{
		{"ISO-8859-15", "5 €", charmap.ISO8859_15},
		{"ISO-8859-2", "Plzeň", charmap.ISO8859_2},
		{"IBM850", "Köln", charmap.CodePage850},
		{"ISO-2022-JP", "鉛筆", japanese.ISO2022JP},
		{"UTF-32", "Köln", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
		{"ISO-8859-1", "Köln, saved again", unicode.UTF8},
		{"utf-16", "saved again", unicode.UTF8},
	} {
		text := `<?xml version="1.0" encoding="` + c.name + `"?><a>` + c.text + "</a>"
		if got, err := Decode(encode(t, c.enc, text)); got != text || err != nil {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}
