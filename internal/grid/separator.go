package grid

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	separators  = "\t;|," // The comma comes last, since values often hold one.
	sampleRows  = 200
	sampleBytes = 1 << 20
)

// A trial is what one separator makes of the first rows.
type trial struct {
	separator byte
	rows      int
	run       int  // the most rows in succession that it splits
	alike     int  // the most rows that it splits into the same number of cells
	underLine bool // the run begins directly under a line that it does not split
	weak      bool // it only stands where a comma in a value would: before a space, or between digits
}

// findSeparator returns the separator that splits a header and the rows below it.
func findSeparator(text string) (byte, error) {
	text = text[:min(len(text), sampleBytes)]
	var trials []trial
	for _, separator := range []byte(separators) {
		trials = append(trials, try(text, separator))
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.run, a.run) })
	best, second := trials[0], trials[1]
	if best.run == second.run && !second.weak && second.alike > best.alike {
		best, second = second, best
	}
	isTie := best.run == second.run && best.alike == second.alike && !second.weak
	switch {
	case best.run == 0, best.underLine && (best.run == 1 || best.weak && 2*best.run < best.rows):
		return oneColumn, nil
	case isTie, best.weak && second.run > 1 && 2*second.run >= best.run:
		return 0, fmt.Errorf("the columns could be separated by %q or by %q; name one in a first line such as sep=;",
			string(best.separator), string(second.separator))
	case best.weak && best.underLine:
		return 0, fmt.Errorf("the commas could separate columns or belong to the values; " +
			"add the first line sep=, if they separate, and sep=; if not")
	}
	return best.separator, nil
}

func try(text string, separator byte) trial {
	t := trial{separator: separator, weak: separator == ','}
	s := scanner{rest: text, line: 1, separator: separator}
	widths := map[int]int{}
	run, underLine := 0, false
	var above Row
	for s.rest != "" && t.rows < sampleRows {
		before := s.rest
		row, err := s.row()
		if err != nil { // It counts for no separator, and ReadCSV reports it for the right one.
			s.skipLine()
			t.rows++
			continue
		}
		if len(row.Cells) == 0 {
			continue
		}
		t.rows++
		inDigits, inProse := valueCommas(before[:len(before)-len(s.rest)], separator)
		switch {
		case row.fields < 2, cutsQuotedValue(row, separator), run == 0 && inDigits == row.fields-1:
			run = 0
		default:
			if run == 0 {
				underLine = above.Line > 0 && row.follows(above)
			}
			run++
			widths[row.fields]++
			t.alike = max(t.alike, widths[row.fields])
			t.weak = t.weak && inDigits+inProse >= row.fields-1
		}
		if run > t.run {
			t.run, t.underLine = run, underLine
		}
		above = row
	}
	return t
}

// valueCommas counts the commas outside quotes that could be decimal commas, or part of a sentence.
func valueCommas(line string, separator byte) (inDigits, inProse int) {
	if separator != ',' {
		return 0, 0
	}
	quoted := false
	for i := 0; i+1 < len(line); i++ {
		switch {
		case line[i] == '"':
			quoted = !quoted
		case line[i] != ',' || i == 0 || quoted:
		case line[i+1] == ' ':
			inProse++
		case isDigits(line[i-1:i]) && strings.IndexByte("0123456789-", line[i+1]) >= 0:
			inDigits++
		}
	}
	return inDigits, inProse
}

// cutsQuotedValue reports whether a cell ends inside a value that is quoted after another separator, as 1;"a does.
func cutsQuotedValue(row Row, separator byte) bool {
	for _, cell := range row.Cells {
		before, _, _ := strings.Cut(cell, `"`)
		before = strings.TrimRight(before, " ")
		if before == "" || strings.Count(cell, `"`)%2 == 0 {
			continue
		}
		last := before[len(before)-1]
		if last != separator && strings.IndexByte(separators, last) >= 0 {
			return true
		}
	}
	return false
}
