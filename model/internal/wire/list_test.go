package wire

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

func TestAListSendsTheSameBytesWhetherItSharesItsTextsOrNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word ", `"`, `\`, "\n", "<&>", "ü", "\u2028", "\x00", "\b", "\x7f", "😀"}
	var list List
	var elements []any
	var earlier Body
	var earlierBytes []byte
	shared := 0
	for len(elements) < 60 {
		var text strings.Builder
		for range random.IntN(800) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		blocks := []werk.Block{{Text: text.String()}, {Text: strings.Repeat("not in the element", 20)}}
		elements = append(elements, map[string]string{"text": text.String()})
		if err := list.Add(elements[len(elements)-1], blocks); err != nil {
			t.Fatal(err)
		}
		shared = max(shared, len(list.segments)-list.Len())

		body := Body{}.With([]byte("[")).WithElements(&list, 0, list.Len()).With([]byte("]"))
		want, _ := rawjson.Marshal(elements)
		var written bytes.Buffer
		_, _ = body.WriteTo(&written)
		if !bytes.Equal(written.Bytes(), want) || !bytes.Equal(read(body), want) || body.Len() != int64(len(want)) {
			t.Fatalf("with %d elements, the body differs from their JSON", len(elements))
		}
		if !bytes.Equal(read(earlier), earlierBytes) {
			t.Fatalf("element %d has changed the body before it", len(elements))
		}
		earlier, earlierBytes = body, want
	}
	if shared == 0 || slices.ContainsFunc(list.segments, func(s segment) bool { return s.text != "" }) {
		t.Errorf("a short list must share texts (it had %d), and a long one must not", shared)
	}
}

func read(body Body) []byte {
	reader, _ := body.Open()
	all, _ := io.ReadAll(iotest.HalfReader(reader))
	return all
}
