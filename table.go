package werk

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/werk/werk/internal/rowtable"
)

// minSavedBytes keeps a few short rows as JSON, from which small models lose fewer.
const minSavedBytes = 256

// tabulate marks an outcome whose value a model is to read as a table. The mark is
// stored, so that what an earlier version has shown as JSON stays so, and in the cache.
func tabulate(outcome *Outcome) {
	outcome.Rows = 0
	if outcome.Text != "" || outcome.Note != "" || len(outcome.Sources) > 0 {
		return
	}
	table, ok := rowtable.Of(outcome.Value)
	isPaged := outcome.ShownRows > 0 && outcome.ShownRows < table.Rows
	if ok && (isPaged || len(outcome.Value)-len(table.Text) >= minSavedBytes) {
		outcome.Rows = table.Rows
	}
}

func tableText(value json.RawMessage) string {
	table, _ := rowtable.Of(value)
	if table.Text == "" { // Taking a secret out has changed the value.
		return bytesAsText(value)
	}
	return table.Text
}

// firstRows returns the rows of a table that fit the limit, and says how to read on. It returns nothing if none fits.
func (o *Outcome) firstRows(id, text string, wholeBytes, limit int) string {
	size, rows := rowtable.Head(text, limit-footerBytes, o.ShownRows)
	if rows == 0 {
		return ""
	}
	count := fmt.Sprintf("[These are the first %d of %d rows.]", rows, o.Rows)
	return text[:size] + count + readOn(id, 0, size, wholeBytes)
}

// wholeLines shortens room to the end of a line of text, so that no row is cut in two.
func wholeLines(text string, room int) int {
	if len(text) <= room {
		return room
	}
	if end := strings.LastIndexByte(text[:room], '\n'); end > 0 {
		return end + 1
	}
	return room
}
