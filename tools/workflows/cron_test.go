package workflows

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestDaysOfTheMonth(t *testing.T) {
	for line, want := range map[string]string{
		"0 10 * * MON#1": "02-01 03-01 04-05",
		"0 10 * * mon#1": "02-01 03-01 04-05",
		"0 10 * * FRI#L": "01-29 02-26 03-26",
		"0 10 L * *":     "01-31 02-28 03-31",
		"0 10 LW * ?":    "01-29 02-26 03-31",
		"0 10 1,15 * *":  "01-15 02-01 02-15",
		"0 10 * * 7":     "01-10 01-17 01-24",
		"0 10 * * FRI-7": "01-08 01-09 01-10",
		"@monthly":       "02-01 03-01 04-01",
	} {
		table, err := parseCron(line, time.UTC)
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		var got []string
		for moment := time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC); len(got) < 3; {
			moment = table.next(moment)
			got = append(got, moment.Format("01-02"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestADayAndAWeekdayTogetherAreRefused(t *testing.T) {
	for _, line := range []string{"0 10 1-7 * MON", "0 10 */2 * 1-5", "0 10 L * MON#1"} {
		if _, err := parseCron(line, time.UTC); !errors.Is(err, errDayAndWeekday) {
			t.Errorf("%s: %v", line, err)
		}
	}
}
