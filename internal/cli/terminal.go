package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/werk/werk/internal/invisible"
)

// A style is the parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// terminal prints for people, and asks them.
type terminal struct {
	out         io.Writer
	in          *bufio.Reader
	interactive bool // a person sits at both ends
	colour      bool
	width       int
	reading     chan typedLine // a read that is under way
}

func newTerminal(stdin io.Reader, stdout io.Writer) *terminal {
	t := &terminal{out: stdout, in: bufio.NewReader(stdin), width: 160}
	if out, ok := stdout.(*os.File); ok && term.IsTerminal(int(out.Fd())) {
		in, ok := stdin.(*os.File)
		t.interactive = ok && term.IsTerminal(int(in.Fd()))
		t.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 20 {
			t.width = width
		}
	}
	return t
}

// safe makes text from users, models and tools inert: whatever could move the cursor,
// change the terminal, reverse the reading order or hide from the reader is shown as an escape.
func safe(text string) string { return invisible.Reveal(text) }

// oneLine returns safe text on one line of at most width characters.
func oneLine(text string, width int) string {
	runes := []rune(safe(strings.Join(strings.Fields(text[:min(len(text), 8*max(width, 1))]), " ")))
	if len(runes) > width {
		return string(runes[:max(width-1, 0)]) + "…"
	}
	return string(runes)
}

// paint returns safe text in a style.
func (t *terminal) paint(s style, text string) string {
	text = safe(text)
	if !t.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// say prints one formatted line, made safe, in a style.
func (t *terminal) say(s style, format string, args ...any) {
	fmt.Fprintln(t.out, t.paint(s, fmt.Sprintf(format, args...)))
}

// table prints rows in columns, the first as their heading.
func (t *terminal) table(rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine(cell, 70)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush()
	heading, rest, _ := strings.Cut(text.String(), "\n")
	t.say(dim, "%s", heading)
	fmt.Fprint(t.out, rest)
}

// ask prints a prompt and reads a line.
func (t *terminal) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(t.out, t.paint(bold, prompt))
	line, err := t.readLine(ctx)
	if err != nil || !t.interactive {
		fmt.Fprintln(t.out, safe(line))
	}
	return line, err
}

type typedLine struct {
	text string
	err  error
}

// readLine returns io.EOF at the end of the input, and the context's cause if that ends first.
func (t *terminal) readLine(ctx context.Context) (string, error) {
	if t.reading == nil {
		t.reading = make(chan typedLine, 1)
		go func(reading chan<- typedLine) {
			text, err := t.in.ReadString('\n')
			if text != "" {
				err = nil
			}
			reading <- typedLine{strings.TrimSpace(text), err}
		}(t.reading)
	}
	select {
	case line := <-t.reading:
		t.reading = nil
		return line.text, line.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// typedAhead returns the lines that are already waiting at a terminal, as after a paste.
func (t *terminal) typedAhead(ctx context.Context) (lines []string) {
	const pause = 20 * time.Millisecond
	for t.interactive {
		waiting, stop := context.WithTimeout(ctx, pause)
		line, err := t.readLine(waiting)
		stop()
		if err != nil {
			break
		}
		lines = append(lines, line)
	}
	return lines
}
