package extract

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const (
	maxDepth   = 200
	maxToken   = 4 << 20    // one tag, or one run of text
	maxHeld    = 192 << 20  // the memory of one paragraph, table, slide or row
	maxXMLTags = 30_000_000 // real office files have reached maxUnpacked by then
)

// An archive is an Office Open XML file: XML parts in a ZIP file that refer to each other.
type archive struct {
	*reading
	files map[string]*zip.File
	spare elementPool
}

func (r *reading) office(data []byte) (*Document, error) {
	z, err := openZIP(data)
	if err != nil {
		return nil, err
	}
	a := &archive{reading: r, files: map[string]*zip.File{}}
	for _, f := range z.File {
		a.files[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	if a.isOpenDocument() {
		return a.openDocument()
	}
	if a.mimeType() == "application/vnd.oasis.opendocument.presentation" {
		return r.convert(data, openPresentation)
	}
	links, err := a.links("")
	if err != nil {
		return nil, err
	}
	main := links.ofType("officeDocument")
	var doc *Document
	switch {
	case main == "xl/workbook.bin":
		return r.convert(data, binaryExcel)
	case strings.HasPrefix(main, "word/"):
		doc, err = a.docx(main)
	case strings.HasPrefix(main, "xl/"):
		doc, err = a.xlsx(main)
	case strings.HasPrefix(main, "ppt/"):
		doc, err = a.pptx(main)
	default:
		return zipDocument(z, len(data)), nil
	}
	if err != nil {
		return nil, err
	}
	return doc, a.attachEmbedded(doc)
}

// tagOf before a name asks each for an element's opening tag alone, and goes on inside it.
const tagOf = "<"

// each calls visit for the outermost elements of a part that have one of the
// given names, and holds only one of them in memory. No names mean the root.
func (a *archive) each(part string, visit func(*element) error, names ...string) error {
	f := a.files[strings.ToLower(part)]
	if f == nil {
		return fmt.Errorf("%w: its part %s is missing", errDamaged, part)
	}
	if err := checkMember(f); err != nil {
		return err
	}
	a.unpacked += min(f.UncompressedSize64, maxUnpacked+1)
	if a.unpacked > maxUnpacked {
		return errOver(maxUnpacked, " when unpacked")
	}
	if f.UncompressedSize64 > maxXMLTags {
		if err := checkTags(f); err != nil {
			return damaged(err)
		}
	}
	content, err := f.Open()
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	if err := a.parse(content, visit, names); err != nil {
		return damaged(err)
	}
	return nil
}

// checkTags finds in a moment what parsing would find only after many seconds.
func checkTags(f *zip.File) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	for tags, buffer := 0, make([]byte, 64<<10); tags <= maxXMLTags; {
		n, err := content.Read(buffer)
		tags += bytes.Count(buffer[:n], []byte("<"))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: more than %d million tags", errTooLarge, maxXMLTags/1_000_000)
}

func (a *archive) parse(content io.Reader, visit func(*element) error, names []string) error {
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limited)
	var open []*element
	depth, held := 0, 0
	for tokens := 0; ; tokens++ {
		if tokens%4096 == 0 && a.ctx.Err() != nil {
			return a.ctx.Err()
		}
		limited.N = maxToken
		token, err := decoder.RawToken()
		if limited.N == 0 || held > maxHeld {
			return fmt.Errorf("%w: one paragraph, table or row needs too much memory", errTooLarge)
		} else if errors.Is(err, io.EOF) && depth == 0 {
			return nil
		} else if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if depth++; depth > maxDepth {
				return fmt.Errorf("%w: its content is nested more than %d deep", errTooLarge, maxDepth)
			}
			if len(open) == 0 && slices.Contains(names, tagOf+t.Name.Local) {
				if err := visit(&element{name: t.Name.Local, attrs: t.Attr}); err != nil {
					return err
				}
				continue
			}
			if len(open) == 0 && len(names) > 0 && !slices.Contains(names, t.Name.Local) {
				continue
			}
			held += 128 + 64*cap(t.Attr)
			e := a.spare.take(t)
			if len(open) > 0 {
				parent := open[len(open)-1]
				e.offset = len(parent.chars)
				parent.children = append(parent.children, e)
			}
			open = append(open, e)
		case xml.CharData:
			if len(open) > 0 {
				e := open[len(open)-1]
				e.chars, held = append(e.chars, t...), held+3*len(t)
			}
		case xml.EndElement:
			depth--
			if len(open) == 1 {
				if err := visit(open[0]); err != nil {
					return err
				}
				held = 0
			}
			open = open[:max(0, len(open)-1)]
		}
	}
}

// tree returns a whole part, or nil if there is none.
func (a *archive) tree(part string) (root *element, err error) {
	if a.files[strings.ToLower(part)] == nil {
		return nil, nil
	}
	err = a.each(part, func(e *element) error { root = e; return nil })
	return root, err
}

type link struct{ kind, target string }

// links holds the relationships of a part by their id.
type links map[string]link

func (a *archive) links(part string) (links, error) {
	dir, file := path.Split(part)
	root, err := a.tree(dir + "_rels/" + file + ".rels")
	found := links{}
	for rel := range root.all("Relationship") {
		target := rel.attr("Target")
		if absolute, ok := strings.CutPrefix(target, "/"); ok {
			target = absolute
		} else if rel.attr("TargetMode") != "External" {
			target = path.Join(dir, target)
		}
		found[rel.attr("Id")] = link{path.Base(rel.attr("Type")), target}
	}
	return found, err
}

// ofType returns the target of a relationship that a part has once, or "".
func (l links) ofType(kind string) string {
	for _, link := range l {
		if link.kind == kind {
			return link.target
		}
	}
	return ""
}

// imageMark stands where a document has a picture.
func imageMark(description, target string) string {
	return "![" + strings.NewReplacer("[", "(", "]", ")").Replace(oneLine(description)) + "](" + target + ")"
}
