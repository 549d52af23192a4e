package server

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// pipeWriter is a response whose client has no buffer at all.
type pipeWriter struct {
	http.ResponseWriter
	net.Conn
}

func (w pipeWriter) Write(data []byte) (int, error) { return w.Conn.Write(data) }

func TestASlowClientReadsToTheEndAndAStuckOneIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer ours.Close()
		w, body := newDeadlineWriter(pipeWriter{Conn: ours}), make([]byte, 10*writeChunk)
		go func() {
			for range 10 {
				time.Sleep(writeTimeout / 2)
				_, _ = io.CopyN(io.Discard, theirs, writeChunk)
			}
		}()
		if _, err := w.Write(body); err != nil {
			t.Errorf("a slow client: %v", err)
		}
		if _, err := w.Write(body); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a stuck client: %v", err)
		}
	})
}
