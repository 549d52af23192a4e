package extract

import (
	"cmp"
	"io"
	"strings"
)

const (
	odfType        = "application/vnd.oasis.opendocument."
	odfText        = odfType + "text"
	odfSpreadsheet = odfType + "spreadsheet"
)

// An odfFile is an OpenDocument text or spreadsheet.
type odfFile struct {
	*archive
	styles map[odfStyleKey]*element
	master *element // the headers and footers of its pages
	boxes  map[string]bool
	notes  []string // footnotes and comments, in the order of their marks
	marks  map[string]int
}

// Styles of different families may have the same name.
type odfStyleKey struct{ family, name string }

func (a *archive) mimeType() string {
	member := a.files["mimetype"]
	if member == nil {
		return ""
	}
	content, err := member.Open()
	if err != nil {
		return ""
	}
	defer content.Close()
	text, _ := io.ReadAll(io.LimitReader(content, 100))
	return strings.TrimSuffix(strings.TrimSpace(string(text)), "-template")
}

func (a *archive) isOpenDocument() bool {
	kind := a.mimeType()
	return kind == odfText || kind == odfSpreadsheet
}

func (a *archive) openDocument() (*Document, error) {
	manifest, err := a.tree("META-INF/manifest.xml")
	if err != nil {
		return nil, err
	}
	if manifest.first("encryption-data") != nil {
		return nil, errEncrypted
	}
	styles, err := a.tree("styles.xml")
	if err != nil {
		return nil, err
	}
	f := &odfFile{
		archive: a, master: styles.at("master-styles"),
		styles: map[odfStyleKey]*element{}, boxes: map[string]bool{}, marks: map[string]int{},
	}
	f.addStyles(styles.at("styles"))
	read := f.odt
	if a.mimeType() == odfSpreadsheet {
		read = f.ods
	}
	doc, err := read()
	if err != nil {
		return nil, err
	}
	return doc, f.attachObjects(doc, manifest)
}

// addStyles notes the styles in an element. Those of numbers have the family "number", and those of lists "list".
func (f *odfFile) addStyles(parent *element) {
	if parent == nil {
		return
	}
	for _, style := range parent.children {
		key := odfStyleKey{cmp.Or(style.attr("family"), "number"), style.attr("name")}
		switch style.name {
		case "list-style":
			key.family = "list"
		case "outline-style":
			key = odfStyleKey{family: "outline"}
		}
		f.styles[key] = style
	}
}

// property finds an attribute of a style, or of its text properties, also in the styles that it builds on.
func (f *odfFile) property(family, name, attribute string) string {
	const longestChain = 10
	for range longestChain {
		style := f.styles[odfStyleKey{family, name}]
		if style == nil || name == "" {
			break
		}
		value := cmp.Or(style.attr(attribute), style.at("text-properties").attr(attribute))
		if value != "" {
			return value
		}
		name = style.attr("parent-style-name")
	}
	return ""
}

func (f *odfFile) isStruck(family, name string) bool {
	return cmp.Or(f.property(family, name, "text-line-through-style"), "none") != "none"
}

// repeats returns how often a row or column stands for itself, up to a limit.
func repeats(e *element, attribute string, limit int) int {
	return min(max(e.number(attribute), 1), limit)
}
