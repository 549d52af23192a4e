package expr

import (
	"encoding/json"
	"testing"
)

func TestAValueMaySayWhyItLacksAKey(t *testing.T) {
	vars := &activation{vars: Vars{"steps": json.RawMessage(`{"read": {"rows_error": "it has 2 tables"}}`)}}
	vars.ResolveName("steps")
	if got := vars.whyMissing("rows") + vars.whyMissing("text"); got != ": it has 2 tables" {
		t.Errorf("got %q", got)
	}
}
