package extract

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func wide(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	return string(data)
}

// compoundOf makes a compound file of small streams, given by their paths.
func compoundOf(streams map[string]string) []byte {
	const none, end, sector, miniSector = 0xFFFFFFFF, 0xFFFFFFFE, 512, 64
	type entry struct {
		Name               [64]byte
		NameBytes          uint16
		Kind, Colour       byte
		Left, Right, Child uint32
		_                  [36]byte
		Start              uint32
		Size               uint64
	}
	entries, numbers := []entry{{Kind: 5, Left: none, Right: none, Child: none}}, map[string]int{".": 0}
	var add func(name string) int
	add = func(name string) int {
		if _, known := numbers[name]; !known {
			parent := add(path.Dir(name))
			e := entry{Kind: 1, Left: none, Right: entries[parent].Child, Child: none}
			e.NameBytes = uint16(copy(e.Name[:], wide(path.Base(name))) + 2)
			numbers[name], entries[parent].Child = len(entries), uint32(len(entries))
			entries = append(entries, e)
		}
		return numbers[name]
	}
	// chain appends data in whole sectors, and returns the number of the first.
	chain := func(table *[]uint32, area *[]byte, size int, data []byte) uint32 {
		first := uint32(len(*table))
		for piece := range slices.Chunk(data, size) {
			*area = append(append(*area, piece...), make([]byte, size-len(piece))...)
			*table = append(*table, uint32(len(*table)+1))
		}
		(*table)[len(*table)-1] = end
		return first
	}
	encode := func(value any) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, value)
		return data
	}
	var table, miniTable []uint32
	var body, miniBody []byte
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		i := add(name)
		entries[i].Kind, entries[i].Size = 2, uint64(len(streams[name]))
		entries[i].Start = chain(&miniTable, &miniBody, miniSector, []byte(streams[name]))
	}
	entries[0].Start, entries[0].Size = chain(&table, &body, sector, miniBody), uint64(len(miniBody))
	miniStart := chain(&table, &body, sector, encode(miniTable))
	directory := chain(&table, &body, sector, encode(entries))
	header := slices.Concat([]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), make([]byte, 16),
		encode([]uint16{0x3E, 3, 0xFFFE, 9, 6, 0, 0, 0}),
		encode([]uint32{0, 1, directory, 0, 4096, miniStart, directory - miniStart, end, 0, uint32(len(table))}),
		bytes.Repeat([]byte{0xFF}, 108*4))
	return slices.Concat(header, body, encode(table), make([]byte, sector-4*len(table)))
}

func TestOutlookMail(t *testing.T) {
	fixed := func(headerBytes int, property uint16, value uint64) string {
		entry := binary.LittleEndian.AppendUint16(make([]byte, headerBytes+2), property)
		return string(binary.LittleEndian.AppendUint64(append(entry, 0, 0, 0, 0), value))
	}
	const first, second = attachmentPrefix + "#00000000/", attachmentPrefix + "#00000001/"
	const recipient, inner = recipientPrefix + "#00000000/", second + attachedMail + "/"
	streams := map[string]string{
		propertiesStream:             fixed(outerMailHeader, propSubmitTime, 134169156000000000),
		recipient + propertiesStream: fixed(childHeader, propRecipientType, 2),
		inner + propertiesStream:     fixed(innerMailHeader, propMessageCodePage, 1251),
	}
	for name, value := range map[string]string{
		"0037001F": wide("Grüße\r\nTo: nobody"), "0C1A001F": wide("Jörg Müller"), "0C1F001F": wide("/O=EXCHANGE"),
		"5D01001F": wide("j@example.com"), "1000001F": wide("plain"), "10130102": "<p>Sch\xf6n</p>",
		recipient + "3001001F": wide("Ann"), recipient + "39FE001F": wide("a@example.com"),
		first + "3707001F": wide("Maße.txt"), first + "37010102": "80 cm",
		second + "3001001F": wide("Offer"), inner + "1000001E": "\xc4\xe0\x00",
		inner + first + "3707001F": wide("deep.txt"), inner + first + "37010102": "Deep",
		attachmentPrefix + "#00000002/3707001F": wide("cloud.docx"),
	} {
		folder, property := path.Split(name)
		streams[fmt.Sprintf("%s__substg1.0_%s", folder, property)] = value
	}
	doc := mustRead(t, "a.msg", compoundOf(streams))
	wantText(t, doc, "From: Jörg Müller <j@example.com>\nCc: Ann <a@example.com>\nDate: Mon, 02 Mar 2026 09:00:00 +0000\n"+
		"Subject: Grüße To: nobody\n\nSchön\n\n"+`(The attachment "cloud.docx" is a link or an object of another program, and was not read.)`)
	wantInside(t, doc, "Maße.txt: 80 cm", "Offer.eml: Да", "Offer.eml/deep.txt: Deep")
}

// The bytes are the first example of [MS-OXRTFCP].
func TestCompressedRTF(t *testing.T) {
	data, _ := hex.DecodeString("2d0000002b0000004c5a4675f1c5c7a703000a007263706731323542320af32068656c090020627705b06c647d0a800fa0")
	got, err := expandRTF(data)
	if string(got) != `{\rtf1\ansi\ansicpg1252\pard hello world}`+"\r\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := expandRTF(data[:30]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("cut off: got %v", err)
	}
}
