package werk

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/json"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// idEncoding sorts like its input, and leaves out letters that look like digits.
var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// newID returns an ID that sorts by time, which keeps database indexes compact.
func newID(prefix string) string {
	var id [15]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	_, _ = rand.Read(id[6:]) // never fails
	return prefix + idEncoding.EncodeToString(id[:])
}

var hashBuffers = sync.Pool{New: func() any { return new([]byte) }}

// hash returns 24 characters that depend on each part and on where it ends.
func hash(parts ...string) string {
	joined := hashBuffers.Get().(*[]byte)
	defer hashBuffers.Put(joined)
	*joined = appendParts((*joined)[:0], parts)
	sum := sha256.Sum256(*joined)
	return idEncoding.EncodeToString(sum[:15])
}

// storable returns text that reads the same after the journal has stored it.
func storable(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// compact returns JSON in the form in which the journal gives it back. Numbers
// keep their digits.
func compact(value json.RawMessage) (json.RawMessage, error) {
	if !utf8.Valid(value) {
		value = bytes.ToValidUTF8(value, []byte("\uFFFD"))
	}
	out := bytes.NewBuffer(make([]byte, 0, len(value)))
	err := json.Compact(out, value)
	return out.Bytes(), err
}
