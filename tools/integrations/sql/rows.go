package sql

import (
	"bytes"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/rawjson"
)

// maxRowBytes bounds the JSON of one result.
const maxRowBytes = 32 << 20

// standInPrefix and a position name a trailing column whose value replaces the one at that position.
const standInPrefix = "werk_stand_in_"

// rowSet gathers rows as the items of a JSON array, columns in their order.
type rowSet struct {
	keep  []string // the columns to keep; empty means all
	limit int      // the rows to keep; zero means all
	json  bytes.Buffer
	count int
	cut   bool // there were rows past the limit
}

// read adds the rows and closes them.
func (set *rowSet) read(rows *sql.Rows) error {
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		targets[i] = &values[i]
		if at, err := strconv.Atoi(strings.TrimPrefix(column.Name(), standInPrefix)); err == nil && at >= 0 && at < i && strings.HasPrefix(column.Name(), standInPrefix) {
			targets[i], columns = &values[at], columns[:len(columns)-1]
		}
	}
	keys, err := set.keys(columns)
	if err != nil {
		return err
	}
	encoder := rawjson.NewEncoder(&set.json)
	for rows.Next() {
		if set.cut = set.limit > 0 && set.count == set.limit; set.cut {
			return nil
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if set.count++; set.count > 1 {
			set.json.WriteByte(',')
		}
		separator := byte('{')
		for i, key := range keys {
			if key == nil {
				continue
			}
			set.json.WriteByte(separator)
			set.json.Write(key)
			set.json.WriteByte(':')
			if err := encoder.Encode(jsonValue(values[i], columns[i].DatabaseTypeName())); err != nil {
				return fmt.Errorf("column %s: %w", key, err)
			}
			set.json.Truncate(set.json.Len() - 1)
			separator = ','
		}
		if separator == '{' {
			set.json.WriteByte('{')
		}
		set.json.WriteByte('}')
		if set.json.Len() > maxRowBytes {
			return fmt.Errorf("the result is larger than %d MB; ask for fewer rows or columns", maxRowBytes>>20)
		}
	}
	return rows.Err()
}

// keys returns the JSON key of each column, nil for one that is left out. A
// repeated name gets a number, so that no value hides another.
func (set *rowSet) keys(columns []*sql.ColumnType) ([][]byte, error) {
	keys, names := make([][]byte, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		name := column.Name()
		for n := 2; slices.Contains(names[:i], name); n++ {
			name = column.Name() + "_" + strconv.Itoa(n)
		}
		if names[i] = name; len(set.keep) == 0 || slices.Contains(set.keep, name) {
			keys[i], _ = json.Marshal(name)
		}
	}
	for _, name := range set.keep {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no column %q%s", name, nearest.Hint(name, names))
		}
	}
	return keys, nil
}

func (set *rowSet) result() werk.Result {
	note := ""
	if set.cut {
		note = fmt.Sprintf(`"cut":"There are more rows than these first %d. Narrow the request.",`, set.count)
	}
	return werk.Result{Value: fmt.Appendf(nil, `{%s"rows":[%s]}`, note, set.json.Bytes()), Partial: set.cut}
}

// jsonValue turns what a driver gives into a value that encodes with the
// database's digits, and with no time zone that the database did not have.
func jsonValue(value any, columnType string) any {
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
		if columnType == "FLOAT4" {
			return float32(v)
		}
	case time.Time:
		switch columnType {
		case "DATE":
			return v.Format(time.DateOnly)
		case "TIMESTAMPTZ":
			return v.UTC().Format(time.RFC3339Nano)
		}
		return v.Format("2006-01-02T15:04:05.999999999")
	case []byte:
		if columnType == "BIT" { // MySQL's, which often stands for yes or no
			return new(big.Int).SetBytes(v)
		}
		if columnType == "BYTEA" || !utf8.Valid(v) {
			return base64.StdEncoding.EncodeToString(v)
		}
		return jsonValue(string(v), columnType)
	case string:
		switch strings.TrimPrefix(columnType, "UNSIGNED ") {
		case "NUMERIC", "DECIMAL", "BIGINT":
			if _, err := strconv.ParseFloat(v, 64); err == nil && json.Valid([]byte(v)) {
				return json.RawMessage(v)
			}
		case "JSON", "JSONB":
			if json.Valid([]byte(v)) {
				return json.RawMessage(v)
			}
		}
	}
	return value
}
