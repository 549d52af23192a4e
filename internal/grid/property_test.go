package grid

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// A style is one way to write a table.
type style struct {
	separator    string
	quote        string // "needed", "text" or "all"; "lazy" leaves quotes in a value as they are where it can
	point, group string
	minus        string // the format of a negative number
	date         string
	above, below string
}

func (s style) cell(text string, isText bool) string {
	splits := strings.ContainsAny(text, s.separator+"\n")
	quotes := strings.Contains(text, `"`) && (s.quote != "lazy" || strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`))
	if splits || quotes || s.quote == "all" || s.quote == "text" && isText {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func (s style) amount(cents int) (written string, value json.Number) {
	size := max(cents, -cents)
	whole := fmt.Sprint(size / 100)
	value = json.Number(fmt.Sprintf("%s.%02d", whole, size%100))
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + s.group + whole[at:]
	}
	written = fmt.Sprintf("%s%s%02d", whole, s.point, size%100)
	if cents < 0 {
		return fmt.Sprintf(s.minus, written), "-" + value
	}
	return written, value
}

var texts = []string{
	"Müller", "Alt, Eva", `"Extra" Dübel`, `Rohr 3/4"`, "a;b", "x|y", "rot,grün", "mit\tTab", "zwei\nZeilen", `"ganz"`, "Ulm", "",
}

// randomTable returns a file and the records in it.
func randomTable(r *rand.Rand, s style) (string, []map[string]any) {
	kinds := []string{"Text", "Betrag", "Datum", "Code", "Menge", "Notiz"}
	r.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	kinds = kinds[:3+r.IntN(4)]
	var cells []string
	for _, name := range kinds {
		cells = append(cells, s.cell(name, true))
	}
	lines := []string{strings.ReplaceAll(s.above, ";", s.separator) + strings.Join(cells, s.separator)}
	want := make([]map[string]any, 1+r.IntN(30))
	for i := range want {
		want[i], cells = map[string]any{}, nil
		for _, name := range kinds {
			var written string
			var value any
			switch name {
			case "Betrag":
				written, value = s.amount(r.IntN(2_000_000_000)>>r.IntN(30) - 50_000)
			case "Datum":
				month, day := 1+r.IntN(12), 13+r.IntN(16)
				written, value = fmt.Sprintf(s.date, month, day), fmt.Sprintf("2026-%02d-%02d", month, day)
			case "Code":
				written = fmt.Sprintf("%05d", r.IntN(10_000))
				value = written
			case "Menge":
				written = fmt.Sprint(r.IntN(1000))
				value = json.Number(written)
			default:
				written = texts[r.IntN(len(texts))]
				if written != "" {
					value = written
				}
			}
			want[i][name], cells = value, append(cells, s.cell(written, name == "Text" || name == "Notiz"))
		}
		lines = append(lines, strings.Join(cells, s.separator))
	}
	return strings.Join(lines, "\n") + s.below, want
}

func TestRandomTablesComeBackWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	marks := [][2]string{{",", ""}, {",", "."}, {",", "\u00a0"}, {",", " "}, {".", ""}, {".", ","}, {".", "'"}}
	for _, separator := range []string{",", ";", "\t", "|"} {
		for _, quote := range []string{"needed", "text", "all", "lazy"} {
			for i := range 50 * len(marks) {
				text, want := randomTable(r, style{
					separator: separator, quote: quote, point: marks[i%len(marks)][0], group: marks[i%len(marks)][1],
					minus: pick("-%s", "%s-", "(%s)", "−%s"),
					date:  pick("2026-%02d-%02d", "%02[2]d.%02[1]d.2026", "%d/%d/2026", "%[2]d/%[1]d/2026"),
					above: pick("", "", "Liste, März\n", "Liste\n\n", "Stand;02.03.2026\nVon;Ann\n\n"),
					below: pick("", "\n", "\n\n\n", "\n\nEnde der Liste\n"),
				})
				result, err := records(text, Options{})
				var got []map[string]any
				decoder := json.NewDecoder(bytes.NewReader(result.JSON))
				decoder.UseNumber()
				if err != nil || decoder.Decode(&got) != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("%s\ngot %s, %v\nwant %v", text, result.JSON, err, want)
				}
			}
		}
	}
}

// FuzzCSV holds for any text: each cell is in exactly one block, each row is a
// record or one of the others, and the records are JSON.
func FuzzCSV(f *testing.F) {
	f.Add("sep=;\nTitle\n\na;;\"b\"\"\"\n1;\"Extra\" x;3,5\nSumme;;3,5")
	f.Add("a,b,,c,d\nx,1.234,,y,2.50\nz,1e+3\n\nT\nName,Tag\nAnn,01/02/2026 10:00\n\nBy:,x")
	f.Add("```\nOrt\t2025\t19 %\n\tEUR\nBonn\t(1'000.5)\t5 %\n```")
	cells := func(rows []Row) (n int) {
		for _, row := range rows {
			n += row.filled()
		}
		return n
	}
	f.Fuzz(func(t *testing.T, text string) {
		sheet, err := ReadCSV(text, "")
		if err != nil {
			return
		}
		blocks, _ := sheet.Blocks()
		left, headers := cells(sheet.Rows), 0
		for _, b := range blocks {
			left, headers = left-cells(b.Above)-cells(b.Header)-cells(b.Body), headers+len(b.Header)
		}
		if left != 0 {
			t.Fatalf("%d cells are in no block", left)
		}
		result, err := sheet.Records(Options{})
		if err != nil {
			return
		}
		var got []json.RawMessage
		if err := json.Unmarshal(result.JSON, &got); err != nil {
			t.Fatalf("%s: %v", result.JSON, err)
		}
		if len(got)+len(result.Others)+headers != len(sheet.Rows) {
			t.Fatalf("%d records and %d others of %d rows", len(got), len(result.Others), len(sheet.Rows))
		}
	})
}
