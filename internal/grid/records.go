package grid

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/werk/werk/internal/nearest"
)

// Options settle what a file leaves open. The zero value asks for its one table, as far as that is clear.
type Options struct {
	Range    string   // such as A5:D40, A5:D or A5; its first row is the header
	NoHeader bool     // the first row is data, and the keys are the letters of the columns
	Decimal  string   // "," or "."
	Dates    string   // DayFirst or MonthFirst
	Text     []string // columns that stay as they are shown
	Numbers  []string // columns that hold nothing but numbers

	FirstLine, LastLine int // the rows to return; 0 for all
	MaxBytes            int // of the JSON; 0 for no limit
}

// The values of Options.Dates.
const (
	DayFirst   = "day_first"
	MonthFirst = "month_first"
)

// Records are the rows of a table for a program.
type Records struct {
	JSON    []byte   // an array of objects, whose keys are Columns
	Columns []string // in the order of the table
	Others  []Row    // the titles, details, totals and footnotes
}

// Records returns the table of a sheet, or says why it is not clear what that is.
func (s *Sheet) Records(o Options) (Records, error) {
	if len(s.Rows) == 0 {
		return Records{}, errors.New("it is empty, without even a header")
	}
	o.LastLine = cmp.Or(o.LastLine, math.MaxInt)
	blocks, err := s.chosenBlocks(o)
	if err != nil || len(blocks) == 0 {
		return Records{JSON: []byte("[]"), Columns: []string{}}, err
	}
	var rows, others []Row
	for _, b := range blocks {
		records, rest := b.Body, []Row(nil)
		if _, end, _ := strings.Cut(o.Range, ":"); !hasDigit(end) {
			records, rest = b.data()
		}
		rows, others = append(rows, records...), append(append(others, b.Above...), rest...)
	}
	if s.separator != 0 && !strings.Contains(o.Range, ":") {
		if err := checkWidths(blocks[0].Header, rows, s.separator); err != nil {
			return Records{}, err
		}
	}
	columns, err := columnsOf(blocks[0], rows, o)
	if err != nil {
		return Records{}, err
	}
	if isDATEV(s.Rows[0]) {
		keepDATEVCodes(columns)
	}
	s.settle(columns, rows, o)
	result := Records{Others: others}
	for _, c := range columns {
		result.Columns = append(result.Columns, c.name)
	}
	result.JSON, err = encode(columns, rows, o)
	return result, err
}

const nameRange = "name the cells with table.range, such as "

// chosenBlocks returns the blocks that make up the table: several where its header is repeated.
func (s *Sheet) chosenBlocks(o Options) ([]Block, error) {
	if o.Range != "" || o.NoHeader {
		return s.blockAt(o)
	}
	blocks, err := s.Blocks()
	blocks = slices.DeleteFunc(blocks, func(b Block) bool {
		first, last := b.lines()
		return last < o.FirstLine || first > o.LastLine
	})
	if err != nil || len(blocks) == 0 {
		return nil, err
	}
	for _, b := range blocks {
		if b.Left != blocks[0].Left || !slices.Equal(b.Names(), blocks[0].Names()) {
			return nil, fmt.Errorf("it has %d tables; %s%s or %s", len(blocks), nameRange, blocks[0].area(), b.area())
		}
	}
	for _, b := range blocks {
		if b.Doubt != "" {
			return nil, fmt.Errorf("%s; %s%s", b.Doubt, nameRange, b.area())
		}
		if len(b.Header) == 0 {
			return nil, fmt.Errorf("row %d looks like data, and no header stands above it; "+
				"set table.no_header, or %s%s",
				b.Body[0].Line, nameRange, b.area())
		}
	}
	return blocks, nil
}

// lines returns where the header, or else the body, begins and where the block ends.
func (b Block) lines() (first, last int) {
	ends := slices.Concat(b.Header, firstRows(b.Body, 1), lastRows(b.Body, 1))
	return ends[0].Line, ends[len(ends)-1].LastLine()
}

func (b Block) area() string {
	first, last := b.lines()
	return fmt.Sprintf("%s%d:%s%d", ColumnName(b.Left), first, ColumnName(b.Left+b.Width()-1), last)
}

func (s *Sheet) blockAt(o Options) ([]Block, error) {
	from, to, _ := strings.Cut(strings.ToUpper(o.Range), ":")
	left, top := Position(from)
	right, bottom := Position(to)
	if right < 0 {
		right = math.MaxInt - 1
	}
	b := Block{Left: max(left, 0)}
	for _, row := range s.Rows {
		if row.Line < top || bottom > 0 && row.Line > bottom || right < left {
			continue
		}
		if part := row.slice(b.Left, right+1); len(part.Cells) > 0 {
			b.Body = append(b.Body, part)
		}
	}
	if len(b.Body) == 0 {
		return nil, fmt.Errorf("the range %s has no values", o.Range)
	}
	merges := merger{spans: s.Merged}
	if !o.NoHeader {
		_, last := merges.headerRows(b.Body, 0, b.Left)
		b.Header, b.Body = b.Body[:last+1], b.Body[last+1:]
	}
	err := merges.fill(&b)
	return []Block{b}, err
}

// checkWidths finds a row whose values have moved: to the right, since one of
// them holds the separator, or to the left, since one is missing.
func checkWidths(header, rows []Row, separator byte) error {
	if len(header) == 0 {
		return nil
	}
	named := header[0]
	padded := most(rows, func(row Row) bool { return row.fields == named.fields+1 })
	complete := completeRows(rows, named.fields)
	for _, row := range rows {
		if row.fields < named.fields && hasMovedLeft(row, complete) {
			return fmt.Errorf("line %d has %d values, "+
				"but the header on line %d has %d, and they do not fit their columns",
				row.Line, row.fields, named.Line, named.fields)
		}
		hasMore := len(row.Cells) > len(named.Cells) || !padded || row.fields > named.fields+1
		if row.fields > named.fields && hasMore {
			return fmt.Errorf("line %d has %d values, but the header on line %d has %d; "+
				"put a value that holds %q in quotes",
				row.Line, row.fields, named.Line, named.fields, string(separator))
		}
	}
	return nil
}

// completeRows returns the first few rows that have all their fields.
func completeRows(rows []Row, fields int) (complete []Row) {
	for _, row := range rows {
		if row.fields >= fields && len(complete) < nearby {
			complete = append(complete, row)
		}
	}
	return complete
}

// hasMovedLeft reports whether a short row has a word among figures or a figure among
// words, which would fit one column on. One that only lacks its last values has neither.
func hasMovedLeft(row Row, complete []Row) bool {
	for column, cell := range row.Cells {
		own := row.kind(column)
		occursIn := func(at int) bool {
			return slices.ContainsFunc(complete, func(other Row) bool { return other.kind(at) == own })
		}
		if cell != "" && kindBelow(complete, column) != empty && !occursIn(column) && occursIn(column+1) {
			return row.filled() > 1 // A single value is a heading between rows.
		}
	}
	return false
}

// columnsOf names the columns that have a name or a value. One without a name is called by its letter.
func columnsOf(b Block, rows []Row, o Options) ([]*column, error) {
	names := b.Names()
	used := make([]bool, max(len(names), widthOf(rows)))
	names = append(names, make([]string, len(used)-len(names))...)
	for _, row := range rows {
		for at, cell := range row.Cells {
			used[at] = used[at] || cell != ""
		}
	}
	var columns []*column
	var keys []string
	taken := map[string]int{}
	for at, name := range names {
		if name == "" && !used[at] {
			continue
		}
		name = cmp.Or(name, ColumnName(b.Left+at))
		key := name
		for taken[key] > 0 {
			taken[name]++
			key = fmt.Sprintf("%s (%d)", name, taken[name])
		}
		taken[key]++
		keys = append(keys, key)
		columns = append(columns, &column{
			at: at, name: key, asText: slices.Contains(o.Text, key), asNumbers: slices.Contains(o.Numbers, key),
		})
	}
	for _, name := range slices.Concat(o.Text, o.Numbers) {
		if taken[name] == 0 {
			return nil, fmt.Errorf("it has no column %q%s", name, nearest.Hint(name, keys))
		}
	}
	return columns, nil
}

var errTooLarge = errors.New("its rows are too large for one result; read them in parts with lines")

func encode(columns []*column, rows []Row, o Options) ([]byte, error) {
	keys := make([][]byte, len(columns))
	for i, c := range columns {
		keys[i] = append(appendString(nil, c.name), ':')
	}
	out := []byte{'['}
	for _, row := range rows {
		if row.Line < o.FirstLine || row.Line > o.LastLine {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(out, '{')
		for i, c := range columns {
			if i > 0 {
				out = append(out, ',')
			}
			var err error
			out, err = c.appendValue(append(out, keys[i]...), row)
			if err != nil {
				return nil, fmt.Errorf("row %d, column %q: %w", row.Line, c.name, err)
			}
		}
		out = append(out, '}')
		if o.MaxBytes != 0 && len(out) > o.MaxBytes {
			return nil, errTooLarge
		}
	}
	return append(out, ']'), nil
}

func appendString(out []byte, text string) []byte { return json.AppendEscape(out, text, 0) }
