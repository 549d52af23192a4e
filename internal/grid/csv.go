package grid

import (
	"fmt"
	"strings"
)

// oneColumn is the separator of a file that has none. No line holds it.
const oneColumn = '\n'

// ReadCSV splits text, whose lines end with "\n", into rows. Without a
// separator, it takes the one that a first line such as "sep=;" names, or else
// finds it. Empty rows and a Markdown fence around the text are left out.
//
// It does not use encoding/csv, which either refuses a cell such as
// `"Extra" Dübel` or reads on into the following rows.
func ReadCSV(text, separator string) (*Sheet, error) {
	s := scanner{rest: text, line: 1}
	s.skipFence()
	s.readSeparatorLine()
	if separator != "" {
		s.separator = separator[0]
	}
	if s.separator == 0 {
		var err error
		s.separator, err = findSeparator(s.rest)
		if err != nil {
			return nil, err
		}
	}
	sheet := &Sheet{separator: s.separator}
	for s.rest != "" {
		row, err := s.row()
		if err != nil {
			return nil, err
		}
		if len(row.Cells) > 0 {
			sheet.Rows = append(sheet.Rows, row)
		}
	}
	return sheet, nil
}

type scanner struct {
	rest      string
	line      int
	separator byte
	cells     []string // reused from row to row
}

func (s *scanner) skipLine() {
	_, s.rest, _ = strings.Cut(s.rest, "\n")
	s.line++
}

func (s *scanner) skipFence() {
	inside, closed := strings.CutSuffix(strings.TrimRight(s.rest, " \n"), "\n```")
	if closed && strings.HasPrefix(inside, "```") {
		s.rest = inside
		s.skipLine()
	}
}

func (s *scanner) readSeparatorLine() {
	const prefix = "sep="
	first, _, _ := strings.Cut(s.rest, "\n")
	first = strings.Trim(first, `" `)
	if len(first) <= len(prefix) || !strings.EqualFold(first[:len(prefix)], prefix) {
		return
	}
	named := first[len(prefix):]
	if strings.Trim(named, named[:1]+`"`) == "" {
		s.separator = named[0]
		s.skipLine()
	}
}

// row reads the next row, which may be empty.
func (s *scanner) row() (Row, error) {
	first := s.line
	s.cells = s.cells[:0]
	for more := true; more; {
		cell, err := s.cell()
		if err != nil {
			return Row{}, err
		}
		s.cells = append(s.cells, cell)
		more = s.rest != "" && s.rest[0] != '\n'
		s.rest = s.rest[min(1, len(s.rest)):]
	}
	row := newRow(first, s.cells)
	row.Cells, row.Breaks = append([]string(nil), row.Cells...), s.line-first
	s.line++
	return row, nil
}

// cell reads up to the next separator or the end of the line.
func (s *scanner) cell() (string, error) {
	text := strings.TrimLeft(s.rest, " ")
	end := s.cellEnd(text)
	if !strings.HasPrefix(text, `"`) {
		s.rest = text[end:]
		return text[:end], nil
	}
	closing := closingQuote(text)
	if closing < 0 {
		return "", fmt.Errorf("line %d: a quoted value is not closed; a \" inside a value is written \"\"", s.line)
	}
	after := strings.TrimLeft(text[closing+1:], " ")
	switch {
	case after == "" || after[0] == s.separator || after[0] == '\n':
		s.rest, s.line = after, s.line+strings.Count(text[:closing], "\n")
		return strings.ReplaceAll(text[1:closing], `""`, `"`), nil
	case closing < end && strings.Count(text[:end], `"`)%2 == 0: // The quotes belong to the value.
		s.rest = text[end:]
		return text[:end], nil
	}
	return "", fmt.Errorf(`line %d: a quoted value is not closed, or has a single " inside it; write ""`, s.line)
}

func (s *scanner) cellEnd(text string) int {
	for i := range len(text) {
		if text[i] == s.separator || text[i] == '\n' {
			return i
		}
	}
	return len(text)
}

// closingQuote returns the position of the first quote after the opening one that is not doubled, or -1.
func closingQuote(text string) int {
	for at := 1; ; at += 2 {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		at += next
		if !strings.HasPrefix(text[at:], `""`) {
			return at
		}
	}
}
