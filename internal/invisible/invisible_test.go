package invisible_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/werk/werk/internal/invisible"
)

func TestReveal(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Text string
		Revealed   int
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		got := invisible.Reveal(c.Text)
		if strings.Count(got, `\`) != c.Revealed || c.Revealed == 0 && got != c.Text {
			t.Errorf("%s: %+q, want %d escapes", c.Name, got, c.Revealed)
		}
	}
}

func TestAnEmojiMayArriveInPieces(t *testing.T) {
	var got string
	for _, r := range "❤\ufe0f\u200d🔥\u202e\x1b" {
		got += invisible.RevealPiece(string(r))
	}
	if want := "❤\ufe0f\u200d🔥" + `\u202e\x1b`; got != want {
		t.Errorf("%+q, want %+q", got, want)
	}
}
