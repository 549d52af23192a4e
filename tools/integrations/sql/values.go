package sql

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/werk/werk/internal/expr"
)

// A clock says in which zone a result shows moments.
type clock struct {
	zone   *time.Location
	offset *time.Location // that of the session, if it is not in zone
}

// jsonValue turns what a driver gives into a value that encodes with the
// database's digits, and with no time zone that the database did not have.
func (c clock) jsonValue(value any, columnType string) any {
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
			return v.In(c.zone).Format(time.RFC3339Nano)
		}
		return v.Format("2006-01-02T15:04:05.999999999")
	case []byte:
		if columnType == "BIT" { // In MySQL it often stands for yes or no.
			return new(big.Int).SetBytes(v)
		}
		if columnType == "BYTEA" || !utf8.Valid(v) {
			return base64.StdEncoding.EncodeToString(v)
		}
		return c.textValue(string(v), columnType)
	case string:
		return c.textValue(v, columnType)
	}
	return value
}

func (c clock) textValue(text, columnType string) any {
	switch strings.TrimPrefix(columnType, "UNSIGNED ") {
	case "NUMERIC", "DECIMAL", "BIGINT":
		if _, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
	case "JSON", "JSONB":
		raw := json.RawMessage(text)
		if expr.CheckDepth(raw) == nil && json.Valid(raw) {
			return raw
		}
	case "TIMESTAMP":
		if c.offset == nil {
			break
		}
		if moment, err := time.ParseInLocation(time.DateTime, text, c.offset); err == nil {
			return moment.In(c.zone).Format(time.DateTime) + text[len(time.DateTime):]
		}
	}
	return text
}
