package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/grid"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/internal/yamldoc"
)

// columnNames lists the headings that each column may have, its own first.
var columnNames = [][]string{
	{"ask", "question", "prompt", "frage"},
	{"tool", "expectedtool", "werkzeug"},
	{"input", "arguments", "args", "eingabe"},
	{"calls"},
	{"answer", "expectedanswer", "antwort"},
	{"attachments", "attachment", "files", "file", "anhang", "anhänge", "datei", "dateien"},
	{"output", "expectedoutput", "ausgabe"},
	{"today", "heute"},
	{"name", "id"},
	{"tags", "tag"},
	{"order"},
	{"agent"},
	{"note", "notes", "comment", "comments", "remarks", "notiz", "kommentar", "bemerkung"},
}

func columnOf(heading string) string {
	for _, names := range columnNames {
		if slices.Contains(names, bare(heading)) {
			return names[0]
		}
	}
	return ""
}

// table is the columns of a CSV suite by position.
type table struct {
	columns   map[string]int
	arguments map[string]int // the columns headed input.NAME
	outputs   map[string]int // and output.NAME
	header    grid.Row
}

func (t *table) cell(row grid.Row, column string) string {
	if at, ok := t.columns[column]; ok {
		return row.Cell(at)
	}
	return ""
}

// parseCSV reads one case a row. A row without a question adds a call to the case above it.
func parseCSV(path string, data []byte) (*Suite, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	sheet, err := grid.ReadCSV(text, "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	rows := slices.DeleteFunc(sheet.Rows, func(row grid.Row) bool {
		return len(row.Cells) == 1 && strings.HasPrefix(row.Cells[0], "```")
	})
	start := slices.IndexFunc(rows, func(row grid.Row) bool {
		return slices.ContainsFunc(row.Cells, func(heading string) bool { return columnOf(heading) == "ask" })
	})
	if start < 0 {
		const text = `%s: no column is headed "ask"; a suite needs that one, and "tool", "calls" or "answer"`
		return nil, fmt.Errorf(text, path)
	}
	t, err := readHeader(rows[start])
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, rows[start].Line, err)
	}
	suite := &Suite{}
	var errs []error
	for _, row := range rows[start+1:] {
		source := fmt.Sprintf("%s:%d", path, row.Line)
		if err := t.readRow(suite, row, source); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", source, err))
		}
	}
	return suite, errors.Join(errs...)
}

func readHeader(header grid.Row) (*table, error) {
	t := &table{columns: map[string]int{}, arguments: map[string]int{}, outputs: map[string]int{}, header: header}
	var valid []string
	for _, names := range columnNames {
		valid = append(valid, names[0])
	}
	for i, heading := range header.Cells {
		into, name := t.columns, columnOf(heading)
		if prefix, argument, ok := strings.Cut(heading, "."); ok && columnOf(prefix) == "input" {
			into, name = t.arguments, strings.TrimSpace(argument)
		} else if ok && columnOf(prefix) == "output" {
			into, name = t.outputs, strings.TrimSpace(argument)
		}
		_, twice := into[name]
		switch {
		case twice && name != "note":
			return nil, fmt.Errorf("the column %q is there twice", heading)
		case name != "":
			into[name] = i
		case heading != "":
			const text = "unknown column %q%s (head an argument's column input.NAME, and one to skip note)"
			return nil, fmt.Errorf(text, heading, nearest.Hint(heading, valid))
		}
	}
	if !slices.ContainsFunc([]string{"tool", "calls", "answer", "output"}, t.has) && len(t.outputs) == 0 {
		return nil, errors.New(`the suite checks nothing; add a column "tool", "calls", "answer" or "output"`)
	}
	return t, nil
}

func (t *table) has(column string) bool {
	_, ok := t.columns[column]
	return ok
}

func (t *table) readRow(suite *Suite, row grid.Row, source string) error {
	if slices.Equal(row.Cells, t.header.Cells) { // the header again, where two sheets were joined
		return nil
	}
	if len(row.Cells) > len(t.header.Cells) {
		return errors.New("the row has more values than the header has columns; " +
			"put a value that holds the separator in quotes")
	}
	calls, err := t.readCalls(row)
	if err != nil {
		return err
	}
	if t.cell(row, "ask") != "" {
		c, err := t.readCase(row)
		c.Source = source
		suite.Cases = append(suite.Cases, c)
		if err != nil {
			return err
		}
	} else if len(calls) == 0 || len(suite.Cases) == 0 {
		return errors.New("the row has no question")
	}
	c := &suite.Cases[len(suite.Cases)-1]
	if agent := t.cell(row, "agent"); agent != "" {
		c.CallsByAgent[agent] = append(c.CallsByAgent[agent], calls...)
	} else {
		c.Calls, c.AnyCalls = append(c.Calls, calls...), !t.has("tool") && !t.has("calls")
	}
	if answer := t.cell(row, "answer"); answer != "" {
		c.Answer.Contains = append(c.Answer.Contains, answer)
	}
	for path := range strings.FieldsFuncSeq(t.cell(row, "attachments"), anyOf(";\n")) {
		c.Attachments = append(c.Attachments, Attachment{Path: strings.TrimSpace(path)})
	}
	return t.readOutput(row, c)
}

// readOutput takes the column output, and then those headed output.NAME or output.NAME.INNER.
func (t *table) readOutput(row grid.Row, c *Case) error {
	if err := decodeCell(t.cell(row, "output"), &c.Output); err != nil {
		return fmt.Errorf("output: %w", err)
	}
	for path, at := range t.outputs {
		if text := row.Cell(at); text != "" {
			c.Output = withCell(c.Output, strings.Split(path, "."), cell(text))
		}
	}
	return nil
}

func withCell(value any, path []string, text cell) any {
	if len(path) == 0 {
		return text
	}
	object, ok := value.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[path[0]] = withCell(object[path[0]], path[1:], text)
	return object
}

func anyOf(separators string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(separators, r) }
}

func (t *table) readCase(row grid.Row) (Case, error) {
	c := Case{
		Name: t.cell(row, "name"), Ask: t.cell(row, "ask"), CallsByAgent: map[string][]Expected{},
		Tags:     strings.FieldsFunc(t.cell(row, "tags"), anyOf(",; ")),
		AnyCalls: true,
	}
	switch order := strings.ToLower(t.cell(row, "order")); order {
	case "", "any":
	case "exact":
		c.Ordered = true
	default:
		return c, fmt.Errorf("unknown order %q; use any or exact", order)
	}
	if today := t.cell(row, "today"); today != "" {
		if err := (*day)(&c.Today).UnmarshalText([]byte(today)); err != nil {
			return c, fmt.Errorf("today: %w", err)
		}
	}
	return c, nil
}

func (t *table) readCalls(row grid.Row) ([]Expected, error) {
	var listed []callFile
	if err := decodeCell(t.cell(row, "calls"), &listed); err != nil {
		return nil, fmt.Errorf("calls: %w", err)
	}
	call := Expected{Tool: t.cell(row, "tool"), Input: map[string]any{}}
	if err := decodeCell(t.cell(row, "input"), &call.Input); err != nil {
		return nil, fmt.Errorf("input: %w", err)
	}
	for name, at := range t.arguments {
		if text := row.Cell(at); text != "" {
			call.Input[name] = cell(text)
		}
	}
	if !slices.Contains([]string{"", "none", "keins", "keines"}, bare(call.Tool)) {
		return append(expectedCalls(listed), call), nil
	}
	if len(call.Input) > 0 {
		return nil, errors.New("the row has arguments, but no tool")
	}
	return expectedCalls(listed), nil
}

// decodeCell reads JSON, or YAML's shorter form of it.
func decodeCell(text string, into any) error {
	if strings.Contains(text, "“") && !strings.Contains(text, `"`) { // a spreadsheet has curled the quotes
		text = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(text)
	}
	node, err := yamldoc.Parse("", []byte(text))
	if err == nil {
		err = node.Decode(into)
	}
	if located, ok := errors.AsType[*yamldoc.Error](err); ok {
		return errors.New(located.Message)
	}
	return err
}
