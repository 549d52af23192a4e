package journal

import (
	stdjson "encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// The fast decoder must read what encoding/json would, and keep nothing of the row's buffer.
func FuzzStoredEventsDecodeAlike(f *testing.F) {
	f.Add("Grüße \x00\u2028 🙂 \\u0041 \"\xff", `{"n":9007199254740993,"n":1e999,"s":"\ud800<"}`, 0.1)
	f.Add("", "null", 1e-9)
	f.Fuzz(func(t *testing.T, text, raw string, cost float64) {
		result := werk.Result{Text: text, Value: []byte(raw), Media: []werk.Media{{Data: []byte(text)}}}
		row, err := rawjson.Marshal(werk.Event{
			Text: text, Time: time.Unix(1, 23).UTC(), Usage: &werk.Usage{CostUSD: cost}, Outcome: &werk.Outcome{Result: result},
			Reply: &werk.Reply{Blocks: []werk.Block{{Text: text, Input: []byte(raw)}}},
		})
		if err != nil {
			t.Skip("such an event cannot be stored")
		}
		var got, want werk.Event
		wantErr, err := stdjson.Unmarshal(row, &want), json.Unmarshal(row, &got)
		clear(row)
		if wantErr == nil && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("got %+v (%v), want %+v", got, err, want)
		}
	})
}
