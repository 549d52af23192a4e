package ops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// A backup ends with a line that has the SHA-256 of all before it; SQLite does not read past its
// last page. Its header says so too, or a backup that has lost its end would pass for an older one.
const (
	checksumLabel = "werk backup sha256 "
	checksumBytes = int64(len(checksumLabel) + 2*sha256.Size + 1)
	sealedMark    = "werk" // SQLite's application ID
)

// Places in the header of a SQLite file.
const (
	headerBytes     = 100
	pageSizeAt      = 16
	pageCountAt     = 28
	applicationIDAt = 68
)

var (
	errNoBackup = errors.New("it is damaged, or is not from werk backup")
	errCutOff   = errors.New("it is damaged: its end is missing or has changed")
	errChanged  = errors.New("it is damaged: its content does not match its checksum")
)

func markAsSealed(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, fmt.Sprint("PRAGMA application_id = ", binary.BigEndian.Uint32([]byte(sealedMark))))
	return err
}

func checksumLine(content io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, content)
	return fmt.Sprintf("%s%x\n", checksumLabel, sum.Sum(nil)), err
}

func appendChecksum(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	line, err := checksumLine(file)
	if err == nil {
		_, err = file.WriteString(line)
	}
	return errors.Join(err, file.Close())
}

// verify returns an error for a file that is not as Backup wrote it, and reports whether it has
// a checksum. Of a backup from the first release, which has none, it can check only the length.
func verify(path string) (sealed bool, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	header := make([]byte, headerBytes)
	_, err = io.ReadFull(file, header)
	if err != nil || !bytes.HasPrefix(header, []byte("SQLite format 3")) {
		return false, errNoBackup
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return false, err
	}
	pageSize := int64(binary.BigEndian.Uint16(header[pageSizeAt:]))
	length := pageSize * int64(binary.BigEndian.Uint32(header[pageCountAt:]))
	sealed = bytes.HasPrefix(header[applicationIDAt:], []byte(sealedMark))
	if !sealed && size == length {
		return false, nil
	}
	if size != length+checksumBytes {
		return sealed, errCutOff
	}
	stored := make([]byte, checksumBytes)
	if _, err := file.ReadAt(stored, length); err != nil {
		return true, err
	}
	line, err := checksumLine(io.NewSectionReader(file, 0, length))
	if err == nil && line != string(stored) {
		err = errChanged
	}
	return true, err
}
