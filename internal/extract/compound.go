package extract

import (
	"bytes"
	"fmt"
	"io"

	"github.com/richardlehane/mscfb"
)

// A storage is a folder of a compound file, which is the container of Outlook's
// mails, of Office before 2007 and of embedded objects.
type storage struct {
	streams  map[string][]byte
	storages map[string]*storage
}

func isCompound(data []byte) bool { return bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) }

func openCompound(data []byte) (*storage, error) {
	const directoryEntryBytes = 128
	// The reader recurses once for each entry, so a file that is all directory is cut short.
	source := &boundedReader{ReaderAt: bytes.NewReader(data), left: 200_000 * directoryEntryBytes}
	file, err := mscfb.New(source)
	if source.left < 0 {
		return nil, errTooManyFiles
	}
	if err != nil {
		return nil, damaged(err)
	}
	source.left = maxUnpacked
	root, left := newStorage(), int64(len(data))
	for _, entry := range file.File[1:] {
		parent := root
		for _, name := range entry.Path {
			parent = parent.child(name)
		}
		if entry.FileInfo().IsDir() {
			continue
		}
		left -= entry.Size
		if left < 0 {
			return nil, fmt.Errorf("%w: its parts are larger than the whole", errDamaged)
		}
		content := make([]byte, entry.Size)
		if _, err := io.ReadFull(entry, content); err != nil {
			return nil, damaged(err)
		}
		parent.streams[entry.Name] = content
	}
	return root, nil
}

// A boundedReader fails once more bytes were asked of it than are left.
type boundedReader struct {
	io.ReaderAt
	left int
}

func (b *boundedReader) ReadAt(p []byte, offset int64) (int, error) {
	b.left -= len(p)
	if b.left < 0 {
		return 0, errTooLarge
	}
	return b.ReaderAt.ReadAt(p, offset)
}

func newStorage() *storage {
	return &storage{streams: map[string][]byte{}, storages: map[string]*storage{}}
}

func (s *storage) child(name string) *storage {
	if s.storages[name] == nil {
		s.storages[name] = newStorage()
	}
	return s.storages[name]
}

func (s *storage) has(stream string) bool { return s.streams[stream] != nil }

func (s *storage) oldFormat() (oldFormat, bool) {
	switch {
	case s.has("WordDocument"):
		return oldWord, true
	case s.has("Workbook") || s.has("Book"):
		return oldExcel, true
	case s.has("PowerPoint Document"):
		return oldPowerPoint, true
	}
	return oldFormat{}, false
}

func (r *reading) compound(data []byte) (*Document, error) {
	root, err := openCompound(data)
	if err != nil {
		return nil, err
	}
	if root.has("EncryptedPackage") {
		return nil, errEncrypted
	}
	if root.has(propertiesStream) {
		return r.outlookMail(root)
	}
	if format, ok := root.oldFormat(); ok {
		return r.convert(data, format)
	}
	return nil, fmt.Errorf("%w: it is not of Word, Excel, PowerPoint or Outlook; save it as PDF", ErrUnsupported)
}
