package background

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/records"
)

func TestAlertsHaveTheSameWordsInBothLanguages(t *testing.T) {
	if !slices.Equal(slices.Sorted(maps.Keys(englishAlerts.causes)), slices.Sorted(maps.Keys(germanAlerts.causes))) {
		t.Error("the causes differ")
	}
	for status := 400; status < 600; status++ {
		code := reason.Of(reason.ForStatus(errors.New("refused"), status)).Code
		if germanAlerts.causes[code] == "" {
			t.Fatalf("%s, the cause of HTTP %d, has no words", code, status)
		}
	}
}

func TestAGermanAlertQuotesDataButNoEnglishSentence(t *testing.T) {
	skipped := germanAlerts.describe(records.NewAlert(records.TimeSkipped, "order", "", "the last run had not ended"))
	unverified := germanAlerts.describe(records.NewAlert(records.UnverifiedSender, "order", "", "Rechnung 7"))
	if strings.Contains(skipped, "last run") || !strings.Contains(unverified, "Rechnung 7") {
		t.Errorf("%q and %q", skipped, unverified)
	}
}
