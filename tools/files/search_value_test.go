package files

import (
	"fmt"
	"strings"
	"testing"
)

func TestSearchFindsValuesInAnySpelling(t *testing.T) {
	filler := strings.Repeat("Filler. ", 200)
	dir := newFolder(t, "a.txt", filler+"Fällig am 2026-03-02: 1234.5 an DE89 3704 0044 0532 0130 00. "+filler)
	for _, query := range []string{"02.03.2026", "fällig am 2. März 2026", "1.234,50 €", "DE89370400440532013000"} {
		result, _ := call(t, dir, "file_search", fmt.Sprintf(`{"query":%q}`, query))
		want(t, result, false, "1 match(es)", "2026-03-02: 1234.5")
	}
	for _, query := range []string{"03.02.2026", "bezahlt am 02.03.2026", "234,50"} {
		result, _ := call(t, dir, "file_search", fmt.Sprintf(`{"query":%q}`, query))
		want(t, result, false, "0 match(es)")
	}
}
