package sql

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/rawjson"
)

// maxNumberPlaces bounds a number that is written with an exponent.
const maxNumberPlaces = 1000

// A query is a statement that is ready to run.
type query struct {
	text string
	args []any
}

// bind puts a placeholder in the place of each :name, and returns their values.
// An omitted one is NULL, and an array or object is its JSON text.
func (db *database) bind(s statement, values map[string]json.RawMessage) (query, error) {
	var text strings.Builder
	var args []any
	copied := 0
	for i, p := range s.params {
		value, cast, err := db.argument(values[p.key()], p.alone)
		if err != nil {
			return query{}, fmt.Errorf("%s: %w", p.key(), err)
		}
		placeholder := db.placeholder(i+1, p.nullTest)
		if cast != "" && !p.nullTest {
			placeholder = "CAST(" + placeholder + " AS " + cast + ")"
		}
		text.WriteString(s.source[copied:p.start] + placeholder)
		copied = p.end()
		args = append(args, value)
	}
	text.WriteString(s.source[copied:])
	return query{db.localize(text.String()), args}, nil
}

// argument returns what the driver gets for a value, and the type that it must be cast to, if any.
func (db *database) argument(raw json.RawMessage, alone bool) (value any, cast string, err error) {
	if len(raw) == 0 {
		return nil, "", nil
	}
	switch raw[0] {
	case '"', 't', 'f', 'n':
		err = json.Unmarshal(raw, &value)
		return value, "", err
	case '[', '{':
		return string(raw), "", nil
	}
	number, _, err := apd.NewFromString(string(raw))
	if err != nil || max(number.Exponent, -number.Exponent) > maxNumberPlaces {
		return nil, "", fmt.Errorf("%s is too large or too small for a database", clip.To(string(raw), 40))
	}
	return db.number(number.Text('f'), alone)
}

// moment spells a time that has an offset as the project's clocks show it. A
// column without a zone would otherwise drop the offset, and keep the wrong hour.
func (db *database) moment(raw json.RawMessage) json.RawMessage {
	moment, err := time.Parse(time.RFC3339Nano, strings.ToUpper(gjson.ParseBytes(raw).Str))
	if err != nil || db.momentLayout == "" || db.zone == nil {
		return raw
	}
	return json.RawMessage(rawjson.Quote(moment.In(db.zone).Format(db.momentLayout)))
}
