package extract

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

func isZIP(data []byte) bool {
	const firstMember, empty = "PK\x03\x04", "PK\x05\x06"
	return bytes.HasPrefix(data, []byte(firstMember)) || bytes.HasPrefix(data, []byte(empty))
}

func openZIP(data []byte) (*zip.Reader, error) {
	// Package zip holds the whole directory in memory, so its entries are counted first.
	const directoryEntry, mostEntries = "PK\x01\x02", 10 * maxInnerFiles
	if bytes.Count(data, []byte(directoryEntry)) > mostEntries {
		return nil, errTooManyFiles
	}
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	return z, nil
}

// zipDocument lists the members of an archive. Each is unpacked when it is opened.
func zipDocument(z *zip.Reader, packedSize int) *Document {
	doc := &Document{Kind: Archive, held: packedSize}
	hidden := 0
	for _, member := range z.File {
		name := memberName(member)
		switch {
		case strings.HasSuffix(name, "/"):
		case Hidden(strings.ReplaceAll(name, "../", "")):
			hidden++
		default:
			doc.Files = append(doc.Files, memberFile(name, member))
		}
	}
	if hidden > 0 {
		doc.Notes = []string{fmt.Sprintf("%d hidden or system file(s) in the archive are left out.", hidden)}
	}
	return doc
}

func memberName(member *zip.File) string {
	name := member.Name
	if !utf8.ValidString(name) {
		// Windows writes names in its DOS code page. Every byte is valid there.
		name, _ = charmap.CodePage850.NewDecoder().String(name)
	}
	return strings.ReplaceAll(name, `\`, "/")
}

func memberFile(name string, member *zip.File) Inner {
	return Inner{
		Path:    name,
		Size:    max(0, int64(member.UncompressedSize64)),
		content: func() ([]byte, error) { return unpackMember(member) },
	}
}

// checkMember refuses what is encrypted or unpacks too far. The declared size
// can be trusted, since package zip stops a member that is longer.
func checkMember(member *zip.File) error {
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return errEncrypted
	}
	size := member.UncompressedSize64
	if size > smallUnpacked && size/maxCompression > member.CompressedSize64 {
		return fmt.Errorf("%w: it unpacks to more than %d times its size", errTooLarge, maxCompression)
	}
	return nil
}

// unpackMember returns what it has unpacked even with an error, so that it can be counted.
func unpackMember(member *zip.File) ([]byte, error) {
	if member.UncompressedSize64 > maxFileBytes {
		return nil, errOver(maxFileBytes, "")
	}
	if err := checkMember(member); err != nil {
		return nil, err
	}
	content, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("%w: it is packed by a method other than Deflate; pack it again", ErrUnsupported)
	}
	if err != nil {
		return nil, damaged(err)
	}
	defer content.Close()
	data := bytes.NewBuffer(make([]byte, 0, member.UncompressedSize64+bytes.MinRead))
	if _, err := io.Copy(data, content); err != nil {
		return data.Bytes(), damaged(err)
	}
	return data.Bytes(), nil
}
