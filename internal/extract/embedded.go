package extract

import (
	"bytes"
	"encoding/binary"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// attachEmbedded adds the files that an Office document holds. Its pictures
// count only if it has no text, as when a scan was pasted into it.
func (a *archive) attachEmbedded(doc *Document) error {
	withPictures := !doc.HasText()
	attached := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		dir, file := path.Split(name)
		part := path.Join(path.Dir(path.Clean(dir)), strings.TrimSuffix(file, ".rels"))
		// The workbook behind a chart is left out, since the chart comes with its data.
		if !strings.HasSuffix(dir, "/_rels/") || strings.Contains(dir, "/charts/") {
			continue
		}
		links, err := a.links(part)
		if err != nil {
			return err
		}
		for _, id := range slices.Sorted(maps.Keys(links)) {
			kind, target := links[id].kind, strings.ToLower(links[id].target)
			isObject := slices.Contains([]string{"package", "oleObject", "aFChunk"}, kind)
			wanted := isObject || kind == "image" && withPictures
			if !wanted || attached[target] || a.files[target] == nil {
				continue
			}
			attached[target] = true
			if err := a.attachPart(doc, path.Base(links[id].target), target); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *archive) attachPart(doc *Document, name, part string) error {
	data, err := unpackMember(a.files[part])
	a.unpacked += uint64(len(data))
	if a.unpacked > maxUnpacked {
		return errOver(maxUnpacked, " when unpacked")
	}
	if err != nil {
		doc.attachUnreadable(name, err)
		return nil
	}
	name, data = unwrapObject(name, data)
	doc.attach(name, "", data)
	return nil
}

// unwrapObject returns the file that an OLE object holds, or else what it was given.
func unwrapObject(name string, data []byte) (string, []byte) {
	if !isCompound(data) {
		return name, data
	}
	object, err := openCompound(data)
	if err != nil {
		return name, data
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	if ownName, content, ok := packagedFile(object.streams["Ole10Native"]); ok {
		return ownName, content
	}
	if content := object.streams["CONTENTS"]; isPDF(content, "") {
		return stem + ".pdf", content
	}
	for _, stream := range []string{"Package", "package_stream"} {
		if content := object.streams[stream]; isZIP(content) {
			return stem, content
		}
	}
	if format, ok := object.oldFormat(); ok {
		return stem + format.extension, data
	}
	return name, data
}

// packagedFile reads the stream in which Windows embeds a file of any kind:
// a size, a label, the source path, a temporary path and the content.
func packagedFile(stream []byte) (name string, content []byte, ok bool) {
	const sizeAndFlags, moreFlags = 6, 4
	label, rest, _ := bytes.Cut(stream[min(len(stream), sizeAndFlags):], []byte{0})
	_, rest, _ = bytes.Cut(rest, []byte{0})
	_, rest, ok = cutSized(rest[min(len(rest), moreFlags):])
	if !ok {
		return "", nil, false
	}
	content, _, ok = cutSized(rest)
	name, _ = charmap.Windows1252.NewDecoder().String(string(label))
	return name, content, ok
}

// cutSized cuts off a field that begins with its length in four bytes.
func cutSized(data []byte) (field, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	if uint64(size) > uint64(len(data)) {
		return nil, nil, false
	}
	return data[:size], data[size:], true
}
