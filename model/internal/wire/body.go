// Package wire is what the providers share on the way to a server and back:
// bodies that are encoded once, HTTP, server-sent events and errors.
package wire

import (
	"io"
	"net"
	"sync"

	"github.com/segmentio/encoding/json"
)

// A Body is a request body in parts, which later requests share. A part must
// never change, since the transport may read it after the response has come.
type Body []part

// A part is some bytes, or some of a List's segments.
type part struct {
	bytes    []byte
	segments []segment
}

// A segment is some bytes, and then perhaps a text that becomes a JSON string only while it is sent.
type segment struct {
	bytes     []byte
	text      string
	textBytes int // as JSON
}

// With appends bytes to the body.
func (b Body) With(parts ...[]byte) Body {
	for _, bytes := range parts {
		b = append(b, part{bytes: bytes})
	}
	return b
}

// WithElements appends a list's elements from one index up to another, with the commas before them.
func (b Body) WithElements(list *List, from, to int) Body {
	return append(b, part{segments: list.segments[list.start(from):list.start(to)]})
}

// Without takes back the last bytes of the elements with which the body ends. They must not reach into a text.
func (b Body) Without(bytes int) Body {
	elements := &b[len(b)-1]
	last := len(elements.segments) - 1
	end := elements.segments[last].bytes
	elements.segments = elements.segments[:last]
	return b.With(end[:len(end)-bytes])
}

// Len is the size in bytes.
func (b Body) Len() int64 {
	var n int64
	for _, part := range b {
		n += int64(len(part.bytes))
		for i := range part.segments {
			n += int64(len(part.segments[i].bytes) + part.segments[i].textBytes)
		}
	}
	return n
}

// Open returns a reader of the whole body.
func (b Body) Open() (io.ReadCloser, error) { return &bodyReader{body: b}, nil }

// WriteTo writes the whole body, to a connection in one system call.
func (b Body) WriteTo(w io.Writer) (int64, error) {
	spread := b.spread()
	defer spreads.Put(spread)
	return spread.unread.WriteTo(w)
}

func appendText(out []byte, text string) []byte { return json.AppendEscape(out, text, 0) }

// A spread is a body's bytes while it is sent.
type spread struct {
	texts  []byte // encoded
	all    [][]byte
	unread net.Buffers // the end of all
}

var spreads = sync.Pool{New: func() any { return new(spread) }}

func (b Body) spread() *spread {
	s := spreads.Get().(*spread)
	s.texts, s.all = s.texts[:0], s.all[:0]
	for _, part := range b {
		s.all = append(s.all, part.bytes)
		for i := range part.segments {
			s.add(&part.segments[i])
		}
	}
	s.unread = s.all
	return s
}

func (s *spread) add(next *segment) {
	s.all = append(s.all, next.bytes)
	if next.text != "" {
		start := len(s.texts)
		s.texts = appendText(s.texts, next.text)
		s.all = append(s.all, s.texts[start:])
	}
}

// A bodyReader holds encoded texts only from its first read to its last.
type bodyReader struct {
	body   Body // nil once reading has begun
	spread *spread
}

func (r *bodyReader) Read(p []byte) (int, error) {
	if r.body != nil {
		r.body, r.spread = nil, r.body.spread()
	}
	if r.spread == nil {
		return 0, io.EOF
	}
	n, err := r.spread.unread.Read(p)
	if len(r.spread.unread) == 0 {
		spreads.Put(r.spread)
		r.spread = nil
	}
	return n, err
}

func (r *bodyReader) Close() error { return nil }

// gatheringConn hands a Body's segments to the kernel as they are. Without
// TLS, net/http would copy each request through a new buffer of 32 KiB.
type gatheringConn struct{ net.Conn }

func (c gatheringConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if reader, ok := limited.R.(*bodyReader); ok && reader.body.Len() == limited.N {
			whole := reader.body
			reader.body = nil
			return whole.WriteTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, r)
}
