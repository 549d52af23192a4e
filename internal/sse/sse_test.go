package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const limit = 4096

func read(r io.Reader) (events []string, err error) {
	for event, err := range Events(r, limit) {
		if err != nil {
			return events, err
		}
		events = append(events, string(event.Data))
	}
	return events, nil
}

func TestEvents(t *testing.T) {
	got, err := read(strings.NewReader(": ping\n\nevent: a\r\ndata:1 \r\n\r\ndata: 2\nid: 7\ndata: 3\n\n\ndata: 4"))
	if want := []string{"1", "2\n3", "4"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, large := range []string{"data: " + strings.Repeat("x", limit), strings.Repeat("data: x\n", limit)} {
		if _, err := read(strings.NewReader(large)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%.20q: %v", large, err)
		}
	}
}

// The events do not depend on how the stream is cut into reads, and survive being written again.
func FuzzEvents(f *testing.F) {
	f.Add("event: a\r\ndata: {\"n\":1}\r\n\r\n: ping\n\ndata: 2\ndata:3\n\ndata: [DONE]")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, err := read(strings.NewReader(stream))
		bytewise, bytewiseErr := read(iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, bytewise) || !errors.Is(err, bytewiseErr) {
			t.Fatalf("at once %q, %v; byte by byte %q, %v", whole, err, bytewise, bytewiseErr)
		}
		for _, event := range whole {
			if event == "" || len(event) > limit {
				t.Fatalf("an event has %d bytes", len(event))
			}
			written := "data: " + strings.ReplaceAll(event, "\n", "\r\ndata: ") + "\r\n\r\n"
			again, err := read(strings.NewReader(written))
			if len(written) < limit && (err != nil || !slices.Equal(again, []string{event})) {
				t.Fatalf("%q came back as %q, %v", event, again, err)
			}
		}
	})
}
