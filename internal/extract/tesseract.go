package extract

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/werk/werk/internal/picture"
	"github.com/werk/werk/internal/sandbox"
)

// Tesseract's confidence in a word is from 0 to 100. Print gets about 90, and print that is upside down about 35.
const (
	sureConfidence  = 70 // of a page, which then needs no other turn
	noiseConfidence = 45 // of a page that has no text
	leastConfidence = 25 // of a line that is kept
)

// A recognition is the text of one page.
type recognition struct {
	Text  string `json:"text"`
	Turns int    `json:"turns"` // clockwise quarter turns that make the page upright

	words words
}

// recogniseUpright begins with the turn that Tesseract proposes. That is a
// guess on a page with little text, so a poor result has the other turns tried.
func recogniseUpright(ctx context.Context, page *image.Gray) (best recognition, err error) {
	proposed, err := proposeTurns(ctx, page)
	if err != nil {
		return best, err
	}
	for i, more := range []int{0, 2, 1, 3} {
		turns := (proposed + more) % 4
		// Mode 6 reads across the page, which keeps an amount in the row of its label.
		upright := picture.Level(picture.Turn(page, turns))
		result, err := runTesseract(ctx, upright, "-l", "deu+eng", "--psm", "6", "tsv")
		if err != nil {
			return best, err
		}
		if result.ExitCode != 0 {
			return best, Tesseract.failure(result)
		}
		found := parseWords(string(result.Stdout))
		if i == 0 || found.sureLetters() > best.words.sureLetters() {
			best = recognition{Turns: turns, words: found}
		}
		if found.confidence() >= sureConfidence && found.sureLetters() > 0 || i == 0 && len(found) == 0 {
			break
		}
	}
	if best.words.confidence() < noiseConfidence {
		best.words = slices.DeleteFunc(best.words, func(w word) bool { return !w.isSure() })
	}
	if best.words.sureLetters() == 0 {
		return recognition{}, nil
	}
	best.Text = best.words.text()
	return best, nil
}

func proposeTurns(ctx context.Context, page *image.Gray) (int, error) {
	result, err := runTesseract(ctx, page, "-l", "osd", "--psm", "0")
	_, answer, _ := strings.Cut(string(result.Stdout), "Rotate: ") // missing if the page has too few letters
	answer, _, _ = strings.Cut(answer, "\n")
	degrees, _ := strconv.Atoi(answer)
	return degrees / 90, err
}

// runTesseract hands over plain pixels, so that Tesseract decodes no file of a stranger.
func runTesseract(ctx context.Context, page *image.Gray, options ...string) (sandbox.Result, error) {
	const input = sandbox.Home + "/page.pgm"
	size := page.Bounds().Size()
	pixels := append(fmt.Appendf(nil, "P5 %d %d 255\n", size.X, size.Y), page.Pix...)
	// Sauvola's threshold is a local one. The default, one for the whole page, takes
	// a shadow for ink, and spends minutes on the grain of a blank sheet.
	arguments := []string{input, "stdout", "-c", "thresholding_method=2", "-c", "thresholding_kfactor=0.2"}
	return Tesseract.run(ctx, sandbox.Job{
		Command: append(arguments, options...),
		Files:   []sandbox.File{{Path: input, Mode: 0o444, Data: pixels}},
	})
}

// A word is one that Tesseract has found, with its place in pixels.
type word struct {
	text                string
	line                string // the same for all words of a line
	left, width, height int
	confidence          float64
}

// isSure is false for short words, since specks and strokes are taken for those with confidence.
func (w word) isSure() bool { return w.confidence >= 80 && len(w.text) >= 4 }

type words []word

func parseWords(table string) (found words) {
	const block, line, left, width, height, confidence, text = 2, 4, 6, 8, 9, 10, 11 // the columns
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "\t")
		if len(cells) <= text || cells[0] != "5" || strings.TrimSpace(cells[text]) == "" { // level 5 is a word
			continue
		}
		w := word{text: strings.TrimSpace(cells[text]), line: strings.Join(cells[block:line+1], ".")}
		w.left, _ = strconv.Atoi(cells[left])
		w.width, _ = strconv.Atoi(cells[width])
		w.height, _ = strconv.Atoi(cells[height])
		w.confidence, _ = strconv.ParseFloat(cells[confidence], 64)
		found = append(found, w)
	}
	return found
}

// confidence is the mean over all letters.
func (ws words) confidence() float64 {
	sum, letters := 0.0, 0
	for _, w := range ws {
		sum += w.confidence * float64(len(w.text))
		letters += len(w.text)
	}
	return sum / float64(max(letters, 1))
}

func (ws words) sureLetters() (letters int) {
	for _, w := range ws {
		if w.isSure() {
			letters += len(w.text)
		}
	}
	return letters
}

// text leaves out the lines that are noise, and has a tab for each gap between columns.
func (ws words) text() string {
	var lines []string
	for len(ws) > 0 {
		end := slices.IndexFunc(ws, func(w word) bool { return w.line != ws[0].line })
		if end < 0 {
			end = len(ws)
		}
		if line := ws[:end]; line.confidence() >= leastConfidence || line.sureLetters() > 0 {
			lines = append(lines, line.joined())
		}
		ws = ws[end:]
	}
	return strings.Join(lines, "\n")
}

func (ws words) joined() string {
	var b strings.Builder
	for i, w := range ws {
		switch {
		case i == 0:
		case w.left-ws[i-1].left-ws[i-1].width > 2*max(w.height, ws[i-1].height):
			b.WriteByte('\t')
		default:
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
	}
	return b.String()
}
