// Package wire is what the providers share on the way to a server and back:
// bodies that are encoded once, HTTP, server-sent events and errors.
package wire

import (
	"io"
	"net"
	"sync"

	"github.com/segmentio/encoding/json"
)

// A Body is a request body in segments, which later requests share. A segment
// must never change, since the transport may read it after the response has come.
type Body []segment

// A segment is some bytes, and then perhaps a text that becomes a JSON string only while it is sent.
type segment struct {
	bytes     []byte
	text      string
	textBytes int // as JSON
}

// With appends parts to the body.
func (b Body) With(parts ...[]byte) Body {
	for _, part := range parts {
		b = append(b, segment{bytes: part})
	}
	return b
}

// Unwrite takes the last bytes back. They must not reach into a text.
func (b Body) Unwrite(bytes int) {
	last := &b[len(b)-1]
	last.bytes = last.bytes[:len(last.bytes)-bytes]
}

// Len is the size in bytes.
func (b Body) Len() int64 {
	var n int64
	for i := range b {
		n += int64(len(b[i].bytes) + b[i].textBytes)
	}
	return n
}

// Open returns a reader of the whole body.
func (b Body) Open() (io.ReadCloser, error) { return &bodyReader{body: b}, nil }

// WriteTo writes the whole body, to a connection in one system call.
func (b Body) WriteTo(w io.Writer) (int64, error) {
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	buffers := b.buffers(scratch)
	return buffers.WriteTo(w)
}

// scratches holds buffers for what is encoded only for a moment.
var scratches = sync.Pool{New: func() any { return new([]byte) }}

func appendText(out []byte, text string) []byte { return json.AppendEscape(out, text, 0) }

// buffers returns the body's bytes, with its texts encoded in scratch.
func (b Body) buffers(scratch *[]byte) net.Buffers {
	buffers := make(net.Buffers, 0, len(b)+len(b)/2)
	*scratch = (*scratch)[:0]
	for i := range b {
		buffers = append(buffers, b[i].bytes)
		if b[i].text != "" {
			start := len(*scratch)
			*scratch = appendText(*scratch, b[i].text)
			buffers = append(buffers, (*scratch)[start:])
		}
	}
	return buffers
}

// A bodyReader holds encoded texts only from its first read to its last.
type bodyReader struct {
	body    Body // nil once reading has begun
	scratch *[]byte
	unread  net.Buffers
}

func (r *bodyReader) Read(p []byte) (int, error) {
	if r.body != nil {
		r.scratch = scratches.Get().(*[]byte)
		r.body, r.unread = nil, r.body.buffers(r.scratch)
	}
	n, err := r.unread.Read(p)
	if len(r.unread) == 0 && r.scratch != nil {
		scratches.Put(r.scratch)
		r.scratch, r.unread = nil, nil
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
