package extract

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// attachObjects adds what is embedded in the file. An OpenDocument object is a
// folder of the archive, and is packed again as a file of its own.
func (f *odfFile) attachObjects(doc *Document, manifest *element) error {
	withPictures := !doc.HasText()
	names := slices.Sorted(maps.Keys(f.files))
	done := map[string]bool{"": true}
	for entry := range manifest.all("file-entry") {
		name, kind := strings.TrimSuffix(entry.attr("full-path"), "/"), entry.attr("media-type")
		part := strings.ToLower(name)
		if done[part] {
			continue
		}
		done[part] = true
		isObject := !strings.Contains(name, "/") && f.files[part+"/content.xml"] != nil
		isFile := kind == "application/vnd.sun.star.oleobject" || withPictures && path.Dir(part) == "pictures"
		var err error
		switch {
		case isObject && (kind == odfText || kind == odfSpreadsheet):
			err = f.attachFolder(doc, name, kind, names)
		case isObject:
			err = f.attachData(doc, name)
		case isFile && f.files[part] != nil:
			err = f.attachPart(doc, path.Base(name), part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attachFolder copies the members of a folder without unpacking them. The names of all members are sorted.
func (f *odfFile) attachFolder(doc *Document, folder, kind string, names []string) error {
	var packed bytes.Buffer
	z := zip.NewWriter(&packed)
	w, err := z.Create("mimetype")
	if err != nil {
		return err
	}
	if _, err := io.WriteString(w, kind); err != nil {
		return err
	}
	prefix := strings.ToLower(folder) + "/"
	first, _ := slices.BinarySearch(names, prefix)
	for _, name := range names[first:] {
		inside, ok := strings.CutPrefix(name, prefix)
		if !ok {
			break
		}
		if inside == "" || strings.HasSuffix(inside, "/") {
			continue
		}
		member := *f.files[name]
		member.Name = inside
		f.unpacked += min(member.CompressedSize64, maxUnpacked+1)
		if f.unpacked > maxUnpacked {
			return errOver(maxUnpacked, " when unpacked")
		}
		if err := z.Copy(&member); err != nil {
			return damaged(err)
		}
	}
	if err := z.Close(); err != nil {
		return err
	}
	doc.attach(folder+map[string]string{odfText: ".odt", odfSpreadsheet: ".ods"}[kind], "", packed.Bytes())
	return nil
}

// attachData adds the title and the data of a chart, the source of a formula, or the text of a drawing.
func (f *odfFile) attachData(doc *Document, folder string) error {
	root, err := f.tree(folder + "/content.xml")
	if err != nil {
		return err
	}
	object := &odtFile{odfFile: &odfFile{archive: f.archive, marks: map[string]int{}}}
	if root != nil && root.name == "math" {
		err = object.add(root.first("annotation").text())
	}
	for block := range root.all("p", "table") {
		if err == nil {
			err = object.block(block)
		}
	}
	doc.attach(folder+".md", "", []byte(strings.Join(object.blocks, "\n\n")))
	return err
}
