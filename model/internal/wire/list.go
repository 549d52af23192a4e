package wire

import (
	"bytes"
	"slices"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/werk/werk"
)

const (
	// minSharedBytes is the length from which a text is worth not copying.
	minSharedBytes = 256
	// soughtBytes is how much of a text's beginning is used to look it up,
	// which is far quicker than using all of it.
	soughtBytes = 32
	// maxSharedBytes bounds what each request must encode again.
	maxSharedBytes = 32 << 10
)

// A List is the encoded elements of a JSON array that only grows. While it is short,
// it shares its texts with the journal, so that a run does not hold them twice.
// Once it is long, it keeps them encoded, so that a request costs only what is new.
type List struct {
	segments    []segment
	ends        []int // for each element, where its segments end
	sharedBytes int
}

// scratches holds buffers for what is encoded only for a moment.
var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Len is the number of elements.
func (l *List) Len() int { return len(l.ends) }

// start returns where an element's segments begin. Its last one has no text.
func (l *List) start(element int) int {
	if element == 0 {
		return 0
	}
	return l.ends[element-1]
}

func (l *List) isLong() bool { return l.sharedBytes > maxSharedBytes }

// Add encodes an object that was made of the given blocks.
func (l *List) Add(element any, blocks []werk.Block) error {
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	encoded, err := json.Append(append((*scratch)[:0], ","[:min(l.Len(), 1)]...), element, json.SortMapKeys)
	if err != nil {
		return err
	}
	*scratch = encoded
	for i := range blocks {
		encoded = l.share(blocks[i].Text, encoded)
	}
	l.segments = append(l.segments, segment{bytes: bytes.Clone(encoded)})
	l.ends = append(l.ends, len(l.segments))
	return nil
}

// share adds what is encoded up to the end of a text in it, and returns the rest.
func (l *List) share(text string, encoded []byte) (rest []byte) {
	if len(text) < minSharedBytes || l.isLong() {
		return encoded
	}
	l.sharedBytes += len(text)
	if l.isLong() {
		l.encodeTexts()
		return encoded
	}
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	*scratch = appendText((*scratch)[:0], text)
	quoted := *scratch
	at := bytes.Index(encoded, quoted[:soughtBytes])
	if at < 0 || !bytes.HasPrefix(encoded[at:], quoted) {
		return encoded
	}
	l.segments = append(l.segments, segment{bytes: bytes.Clone(encoded[:at]), text: text, textBytes: len(quoted)})
	return encoded[at+len(quoted):]
}

func (l *List) encodeTexts() {
	l.segments = slices.Clone(l.segments) // An earlier body may still be read.
	for i, s := range l.segments {
		if s.text != "" {
			encoded := append(make([]byte, 0, len(s.bytes)+s.textBytes), s.bytes...)
			l.segments[i] = segment{bytes: appendText(encoded, s.text)}
		}
	}
}
