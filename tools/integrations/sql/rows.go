package sql

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/rawjson"
)

// maxResultBytes bounds the JSON of one result.
const maxResultBytes = 32 << 20

var errTooLarge = errors.New("the result is larger than 32 MB; ask for fewer rows or columns")

// standInPrefix and a position name a trailing column whose value replaces the one at that position.
const standInPrefix = "werk_stand_in_"

// rowSet gathers rows as the items of a JSON array, columns in their order.
type rowSet struct {
	keep  []string // the columns to keep; empty means all
	limit int      // the rows to keep; zero means all
	// spareUntil, if set, is how long rows past the limit are still kept, within the spare bounds.
	spareUntil time.Time
	json       bytes.Buffer
	count      int
	cut        bool // there were rows past the limit
}

func (set *rowSet) full() bool {
	const spareRows, spareBytes = 100_000, maxResultBytes / 2
	if set.limit == 0 || set.count < set.limit {
		return false
	}
	return set.count >= spareRows || set.json.Len() >= spareBytes || !time.Now().Before(set.spareUntil)
}

// A field is a column of a result, with its value in the current row.
type field struct {
	key        []byte // in JSON; nil if the column is left out
	columnType string
	value      any
}

// Scan keeps the driver's own bytes, which are used before the next row is read.
func (f *field) Scan(value any) error {
	f.value = value
	return nil
}

// read adds the rows and closes them.
func (set *rowSet) read(rows *sql.Rows, c clock) error {
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	fields, targets, err := set.fields(columns)
	if err != nil {
		return err
	}
	for rows.Next() {
		if set.full() {
			set.cut = true
			return nil
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := set.add(fields, c); err != nil {
			return err
		}
	}
	return rows.Err()
}

// fields returns the columns of the result, and where each column of the query is
// scanned to. A repeated name gets a number, so that no value hides another.
func (set *rowSet) fields(columns []*sql.ColumnType) (fields []*field, targets []any, _ error) {
	var names []string
	repeats := map[string]int{}
	for _, column := range columns {
		position, isStandIn := strings.CutPrefix(column.Name(), standInPrefix)
		at, err := strconv.ParseUint(position, 10, 16)
		if isStandIn && err == nil && int(at) < len(fields) {
			targets = append(targets, fields[at])
			continue
		}
		name := column.Name()
		for repeats[name] > 0 {
			repeats[column.Name()]++
			name = column.Name() + "_" + strconv.Itoa(repeats[column.Name()])
		}
		repeats[name] = 1
		f := &field{columnType: column.DatabaseTypeName()}
		if len(set.keep) == 0 || slices.Contains(set.keep, name) {
			f.key, _ = json.Marshal(name)
		}
		names, fields, targets = append(names, name), append(fields, f), append(targets, f)
	}
	for _, name := range set.keep {
		if !slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("there is no column %q%s", name, nearest.Hint(name, names))
		}
	}
	return fields, targets, nil
}

func (set *rowSet) add(fields []*field, c clock) error {
	if set.count > 0 {
		set.json.WriteByte(',')
	}
	set.count++
	set.json.WriteByte('{')
	encoder := rawjson.NewEncoder(&set.json)
	separator := ""
	for _, f := range fields {
		if f.key == nil {
			continue
		}
		if set.json.Len()+leastSize(f.value) > maxResultBytes {
			return errTooLarge
		}
		set.json.WriteString(separator)
		set.json.Write(f.key)
		set.json.WriteByte(':')
		if err := encoder.Encode(c.jsonValue(f.value, f.columnType)); err != nil {
			return fmt.Errorf("column %s: %w", f.key, err)
		}
		set.json.Truncate(set.json.Len() - len("\n"))
		separator = ","
	}
	set.json.WriteByte('}')
	if set.json.Len() > maxResultBytes {
		return errTooLarge
	}
	return nil
}

// leastSize is about what a value takes in JSON, where a control character has six bytes.
func leastSize(value any) int {
	var data []byte
	switch value := value.(type) {
	case []byte:
		data = value
	case string:
		data = []byte(value)
	}
	size := len(data)
	if size < 1<<20 || !utf8.Valid(data) {
		return size
	}
	for _, b := range data {
		if b < ' ' && !unicode.IsSpace(rune(b)) {
			size += 5
		}
	}
	return size
}

func (set *rowSet) result() werk.Result {
	note := ""
	if set.cut {
		note = fmt.Sprintf(`"cut":"There are more rows than these first %d. Narrow the request.",`, set.count)
	}
	return werk.Result{Value: fmt.Appendf(nil, `{%s"rows":[%s]}`, note, set.json.Bytes()), Partial: set.cut}
}
