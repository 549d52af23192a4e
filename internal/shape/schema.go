package shape

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/werk/werk/internal/rawjson"
)

// Other stands for fields whose names are not known beforehand.
const Other = "…"

// Object returns the schema of an object with these fields and, if there are columns, with rows that have those.
func Object(fields, columns []string) json.RawMessage {
	var properties []string
	for _, name := range fields {
		properties = append(properties, rawjson.Quote(name)+":{}")
	}
	if len(columns) > 0 {
		properties = append(properties, fmt.Sprintf(`"rows":{"items":%s}`, Object(columns, nil)))
	}
	return fmt.Appendf(nil, `{"properties":{%s}}`, strings.Join(properties, ","))
}

// Rows returns the schema of an object that has only rows.
func Rows(columns ...string) json.RawMessage { return Object(nil, columns) }
