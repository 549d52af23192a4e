package change

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Attach adds a file that is not configuration, such as a document, unless it is there already. Its bytes stay as
// they are. The patch includes them only if the change cannot be saved and must be committed.
func (s *Set) Attach(name string, data []byte) error {
	f, err := s.open(name)
	if err != nil {
		return err
	}
	if f.before != nil && !bytes.Equal(f.before, data) {
		return Refuse("change_name_taken", "there is a file "+name+" already", "file", name)
	}
	f.after, f.attached = append([]byte{}, data...), true
	return nil
}

// attachedPatch returns the part of a patch that makes the attached files, as git writes it for binary ones.
func (s *Set) attachedPatch(withContent bool) string {
	var text strings.Builder
	for _, f := range s.changed() {
		if !f.attached {
			continue
		}
		fmt.Fprintf(&text, "diff --git a/%s b/%s\nnew file mode 100644\n", f.name, f.name)
		if !withContent {
			fmt.Fprintf(&text, "Binary files /dev/null and b/%s differ\n", f.name)
			continue
		}
		blob := sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(f.after)), f.after...))
		fmt.Fprintf(&text, "index %040d..%x\nGIT binary patch\nliteral %d\n", 0, blob, len(f.after))
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(f.after) // A buffer takes every write.
		_ = w.Close()
		writeBase85(&text, packed.Bytes())
		text.WriteByte('\n')
	}
	return text.String()
}

// writeBase85 writes git's lines: a letter for the number of bytes, and then five digits for each four of them.
func writeBase85(text *strings.Builder, data []byte) {
	const (
		letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + letters + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	for line := range slices.Chunk(data, len(letters)) {
		text.WriteByte(letters[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			var encoded [5]byte
			copy(padded[:], group)
			value := binary.BigEndian.Uint32(padded[:])
			for i := len(encoded) - 1; i >= 0; i-- {
				encoded[i], value = digits[value%85], value/85
			}
			text.Write(encoded[:])
		}
		text.WriteByte('\n')
	}
}
