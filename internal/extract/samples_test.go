package extract

import (
	"encoding/json"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/werk/werk/internal/testenv"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Data(t, "documents"), name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sampleText(t testing.TB, name string) string { return mustRead(t, name, sample(t, name)).Text() }

func samples(t testing.TB, extensions ...string) (names []string) {
	dir := testenv.Data(t, "documents")
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, path := range paths {
		if name, _ := filepath.Rel(dir, path); slices.Contains(extensions, filepath.Ext(name)) {
			names = append(names, name)
		}
	}
	return names
}

func TestSamplesHoldTheirStrings(t *testing.T) {
	type expectation struct {
		Must    []string `json:"must_include"`
		MustNot []string `json:"must_not_include"`
	}
	var listed map[string]expectation
	if err := json.Unmarshal(sample(t, "markitdown/expected_strings.json"), &listed); err != nil {
		t.Fatal(err)
	}
	expected := map[string]expectation{
		"german/Rechnung-505.pdf":      {Must: []string{"Bei Spiel GmbH", "571,04 €", "| 200,00 | Heiße Luft pro Liter: | 19% | 0,10 € | 20,00 € |"}},
		"german/Rechnung-508.pdf":      {Must: []string{"Bei Spiel GmbH", "571.04 €", "| Amount | Product | VAT | Price | Total |"}},
		"german/fake-html-cp1252.html": {Must: []string{"Die schöne Frau", "15,50 €", "¡Qué rico!"}},
	}
	for name, e := range listed {
		expected["markitdown/"+name] = e
	}
	// markitdown makes a Markdown table of a CSV file, and werk keeps its lines.
	expected["markitdown/test_mskanji.csv"] = expectation{
		Must: []string{"名前,年齢,住所", "佐藤太郎,30,東京", "三木英子,25,大阪", "髙橋淳,35,名古屋"},
	}
	for name, e := range expected {
		text := sampleText(t, name)
		for _, s := range slices.Concat(e.Must, e.MustNot) {
			if want := slices.Contains(e.Must, s); strings.Contains(text, s) != want {
				t.Errorf("%s: holds %q: %t", name, s, !want)
			}
		}
	}
}

func TestSamplePDFsHoldTheirWords(t *testing.T) {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	for _, expected := range samples(t, ".md") {
		name := strings.TrimSuffix(expected, ".expected.md")
		got, want := words(sampleText(t, name)), words(string(sample(t, expected)))
		if missing := slices.DeleteFunc(slices.Clone(want), func(w string) bool { return slices.Contains(got, w) }); len(missing) > 0 || len(want) == 0 && len(got) > 0 {
			t.Errorf("%s: %d words, and not %q", name, len(got), missing)
		}
	}
}

func TestLectureNotesAgainstPdftotext(t *testing.T) {
	const name = "german/GeoTopo-komprimiert.pdf"
	expected := string(sample(t, name+".expected.txt"))
	peer, err := exec.Command(testenv.Need(t, "pdftotext", "apt-get install poppler-utils"), filepath.Join(testenv.Data(t, "documents"), name), "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := similarity(expected, sampleText(t, name)), similarity(expected, string(peer))
	if t.Logf("similarity %.3f; pdftotext %.3f", ours, theirs); ours < theirs {
		t.Fail()
	}
}

// similarity is the Levenshtein ratio: twice the longest common subsequence
// over both lengths. It takes 64 letters a step, after Hyyrö.
//
//go:norace
func similarity(a, b string) float64 {
	first, second := []rune(a), []rune(b)
	size := len(first)/64 + 1
	places := map[rune][]uint64{}
	for i, r := range first {
		if places[r] == nil {
			places[r] = make([]uint64, size)
		}
		places[r][i/64] |= 1 << (i % 64)
	}
	unmatched := slices.Repeat([]uint64{^uint64(0)}, size)
	for _, r := range second {
		var sum, carry uint64
		for i, place := range places[r] {
			sum, carry = bits.Add64(unmatched[i], unmatched[i]&place, carry)
			unmatched[i] = sum | unmatched[i]&^place
		}
	}
	common := 0
	for _, word := range unmatched {
		common += bits.OnesCount64(^word)
	}
	return 2 * float64(common) / float64(len(first)+len(second))
}

func BenchmarkSamples(b *testing.B) {
	mustRead(b, "warm.pdf", sample(b, "german/Rechnung-508.pdf"))
	for _, name := range samples(b, ".pdf", ".docx", ".xlsx", ".pptx", ".html", ".csv", ".xls", ".msg") {
		data := sample(b, name)
		b.Run(filepath.Base(name), func(b *testing.B) {
			before := testenv.CPUTime()
			for b.Loop() {
				// Only the first round recognises a scan, and the others find its stored text.
				Recognise(b.Context(), File{Data: data}, mustRead(b, name, data), nil, time.Now().Add(time.Hour))
			}
			b.ReportMetric(float64(testenv.CPUTime()-before)/float64(b.N), "cpu-ns/op")
		})
	}
}
