package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"

	_ "golang.org/x/image/tiff" // for image.Decode
)

const entrySize = 12 // in a directory

// IsTIFF reports whether a file is a TIFF, in which scanners and faxes save any number of pages.
func IsTIFF(data []byte) bool {
	return bytes.HasPrefix(data, []byte("II*\x00")) || bytes.HasPrefix(data, []byte("MM\x00*"))
}

// Pages counts the pages of a TIFF file, up to 65,535.
func Pages(data []byte) int { return len(directoryLinks(data)) }

// directoryLinks returns for each page where the offset of its directory is stored.
func directoryLinks(data []byte) (links []int) {
	const firstLink, most = 4, 1<<16 - 1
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

// shortTag returns a value of 16 bits from the first directory of a TIFF file or of Exif data, or 0.
func shortTag(tiff []byte, tag uint16) uint16 {
	const headerSize = 8
	if len(tiff) < headerSize {
		return 0
	}
	order := byteOrder(tiff)
	directory := tiff[min(uint64(order.Uint32(tiff[4:])), uint64(len(tiff)-2)):]
	for i := range int(order.Uint16(directory)) {
		entry := directory[min(2+i*entrySize, len(directory)):]
		if len(entry) >= entrySize && order.Uint16(entry) == tag {
			return order.Uint16(entry[8:])
		}
	}
	return 0
}

// correctFax mends a page in fax compression that declares zero to be black, which x/image decodes as its negative.
func correctFax(tiff []byte, page image.Image) {
	const compressionTag, group3, group4, photometricTag, blackIsZero = 259, 3, 4, 262, 1
	compression := shortTag(tiff, compressionTag)
	isFax := compression == group3 || compression == group4
	grey, isGrey := page.(*image.Gray)
	if isFax && isGrey && shortTag(tiff, photometricTag) == blackIsZero {
		for i := range grey.Pix {
			grey.Pix[i] ^= 0xFF
		}
	}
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
