package extract

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// paragraph returns the text of a paragraph or a heading.
func (f *odfFile) paragraph(p *element) string {
	return strings.TrimSpace(f.styled(f.inline(p), "paragraph", p.attr("style-name")))
}

// flat returns the paragraphs below an element, a line each.
func (f *odfFile) flat(e *element) string {
	var texts []string
	for p := range e.all("p", "h") {
		if text := f.paragraph(p); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// inline returns the characters of an element with those of its children in their places.
func (f *odfFile) inline(parent *element) string {
	if len(parent.children) == 0 {
		return odfChars(parent.chars)
	}
	var b strings.Builder
	done := 0
	for _, e := range parent.children {
		b.WriteString(odfChars(parent.chars[done:e.offset]))
		b.WriteString(f.run(e))
		done = e.offset
	}
	return b.String() + odfChars(parent.chars[done:])
}

// odfChars makes one space of a line break and its indent, which only lay out the XML.
func odfChars(chars []byte) string {
	text := string(chars)
	if !strings.Contains(text, "\n") {
		return text
	}
	text = oneLine("." + text + ".") // The points keep a space at either end.
	return text[1 : len(text)-1]
}

func (f *odfFile) run(e *element) string {
	const mostSpaces = 16
	switch e.name {
	case "s":
		return strings.Repeat(" ", repeats(e, "c", mostSpaces))
	case "tab":
		return "\t"
	case "line-break":
		return "\n"
	case "span":
		return f.styled(f.inline(e), "text", e.attr("style-name"))
	case "a":
		text, target := f.inline(e), e.attr("href")
		if target == "" || target == text || target == "mailto:"+text || strings.HasPrefix(target, "#") {
			return text
		}
		return "[" + text + "](" + target + ")"
	case "note":
		return f.note(map[string]string{"endnote": "e"}[e.attr("note-class")], oneLine(f.flat(e.at("note-body"))))
	case "annotation":
		return f.note("c", f.comment(e))
	case "frame", "custom-shape", "rect", "ellipse", "g":
		return f.drawing(e)
	case "control":
		if ticked, isBox := f.boxes[e.attr("control")]; isBox {
			return checkBox(ticked)
		}
	case "hidden-text":
		if e.flag("is-hidden") {
			return ""
		}
	case "ruby-text", "number", "binary-data":
		return ""
	}
	return f.inline(e)
}

// styled applies those properties of a style that change what a text says.
func (f *odfFile) styled(text, family, name string) string {
	if name == "" {
		return text
	}
	if f.property(family, name, "display") == "none" {
		return ""
	}
	position := f.property(family, name, "text-position")
	if strings.HasPrefix(position, "super") || position != "" && '1' <= position[0] && position[0] <= '9' {
		text = raised(text)
	}
	if f.isStruck(family, name) {
		text = struck(text)
	}
	return text
}

// note keeps a footnote, an endnote or a comment for the end of the text, and returns its mark.
func (f *odfFile) note(kind, text string) string {
	f.marks[kind]++
	mark := fmt.Sprintf("[^%s%d]", kind, f.marks[kind])
	f.notes = append(f.notes, mark+": "+text)
	return mark
}

func (f *odfFile) comment(annotation *element) string {
	return comment(annotation.at("creator").text(), oneLine(f.flat(annotation)))
}

// drawing returns the text of a shape or a text box, or the mark of a picture or an embedded object.
func (f *odfFile) drawing(e *element) string {
	if text := f.flat(e); text != "" {
		return "\n" + text + "\n"
	}
	if object := cmp.Or(e.at("object"), e.at("object-ole")); object != nil {
		return "(embedded: " + path.Base(object.attr("href")) + ")"
	}
	if picture := e.at("image"); picture != nil {
		kind := strings.TrimPrefix(path.Ext(picture.attr("href")), ".")
		return imageMark(cmp.Or(e.at("desc"), e.at("title")).text(), "data:image/"+kind+";base64...")
	}
	return ""
}
