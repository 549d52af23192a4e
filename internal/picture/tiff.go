package picture

import (
	"bytes"
	"encoding/binary"
	"slices"

	_ "golang.org/x/image/tiff" // for image.Decode
)

// IsTIFF reports whether a file is a TIFF, in which scanners and faxes save any number of pages.
func IsTIFF(data []byte) bool {
	return bytes.HasPrefix(data, []byte("II*\x00")) || bytes.HasPrefix(data, []byte("MM\x00*"))
}

// Pages counts the pages of a TIFF file, up to 65,535.
func Pages(data []byte) int { return len(directoryLinks(data)) }

// directoryLinks returns for each page where the offset of its directory is stored.
func directoryLinks(data []byte) (links []int) {
	const firstLink, entrySize, most = 4, 12, 1<<16 - 1
	order := byteOrder(data)
	seen := map[uint32]bool{0: true}
	for link := firstLink; link+4 <= len(data) && len(links) < most; {
		offset := order.Uint32(data[link:])
		if seen[offset] || uint64(offset)+2 > uint64(len(data)) {
			break
		}
		links, seen[offset] = append(links, link), true
		link = int(offset) + 2 + entrySize*int(order.Uint16(data[offset:]))
	}
	return links
}

func byteOrder(tiff []byte) binary.ByteOrder {
	if tiff[0] == 'I' {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// withPageFirst returns a TIFF file that begins with the given page, since the decoder reads only the first.
func withPageFirst(data []byte, page int) []byte {
	links := directoryLinks(data)
	if page < 2 || page > len(links) {
		return data
	}
	changed := slices.Clone(data)
	copy(changed[links[0]:links[0]+4], data[links[page-1]:])
	return changed
}
