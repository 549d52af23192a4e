package picture

import (
	"encoding/binary"
	"image"
	"testing"
)

func TestAFaxHasTheColoursThatItDeclares(t *testing.T) {
	const rowOfZeros = "\x80\x08\x00\x80" // in Group 4
	for photometric, want := range []uint8{255, 0} {
		data := []byte("II*\x00\x0c\x00\x00\x00" + rowOfZeros + "\x08\x00")
		for _, entry := range [][2]uint32{{256, 8}, {257, 1}, {258, 1}, {259, 4}, {262, uint32(photometric)}, {273, 8}, {278, 1}, {279, 4}} {
			data, _ = binary.Append(data, binary.LittleEndian, []uint32{entry[0] | 3<<16, 1, entry[1]})
		}
		page, _, err := Decode(append(data, 0, 0, 0, 0), 1)
		if err != nil || page.(*image.Gray).Pix[0] != want {
			t.Errorf("photometric %d: got %v, %v", photometric, page, err)
		}
	}
}
