package extract

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// inline returns the text below an element of a paragraph that has the given style.
func (w *wordFile) inline(parent *element, style string) string {
	var b strings.Builder
	for e := range parent.all("pPr", "r", "t", "tab", "br", "cr",
		"noBreakHyphen", "sym", "hyperlink", "drawing", "txbxContent",
		"footnoteReference", "endnoteReference", "commentReference", "checkBox", "ddList",
		"f", "d", "rad", "nary", "sup", "sub") {
		switch e.name {
		case "pPr":
		case "r":
			b.WriteString(styled(w.inline(e, style), w.runProperties(e, style)))
		case "t":
			b.Write(e.chars)
		case "tab":
			b.WriteByte('\t')
		case "br", "cr":
			b.WriteByte('\n')
		case "noBreakHyphen":
			b.WriteByte('-')
		case "sym":
			b.WriteString(symbol(e.attr("font"), e.attr("char")))
		case "footnoteReference", "endnoteReference", "commentReference":
			b.WriteString(w.noteMark(strings.TrimSuffix(e.name, "Reference"), e.attr("id")))
		case "checkBox":
			b.WriteString(checkBox(cmp.Or(e.at("checked"), e.at("default")).isOn()))
		case "ddList":
			entries, i := slices.Collect(e.all("listEntry")), cmp.Or(e.at("result"), e.at("default")).number("val")
			if i >= 0 && i < len(entries) {
				b.WriteString(entries[i].attr("val"))
			}
		case "hyperlink":
			text, target := w.inline(e, style), w.links[e.ref()].target
			if target == "" || target == text {
				b.WriteString(text)
			} else {
				b.WriteString("[" + text + "](" + target + ")")
			}
		case "txbxContent":
			b.WriteString("\n" + w.flat(e) + "\n")
		case "drawing":
			if picture := w.links[e.first("blip").attr("embed")].target; picture != "" {
				b.WriteString(imageMark(e.first("docPr").attr("descr"),
					"data:image/"+strings.TrimPrefix(path.Ext(picture), ".")+";base64..."))
			}
			b.WriteString(w.inline(e, style))
		default:
			b.WriteString(w.formula(e))
		}
	}
	return b.String()
}

// formula writes the parts of a formula whose signs the file only implies.
func (w *wordFile) formula(e *element) string {
	sign := func(name, usual string) string {
		if given := e.at(e.name+"Pr", name); given != nil {
			return given.attr("val")
		}
		return usual
	}
	switch e.name {
	case "f":
		return "(" + w.inline(e.at("num"), "") + ")/(" + w.inline(e.at("den"), "") + ")"
	case "rad":
		return raised(w.inline(e.at("deg"), "")) + "√(" + w.inline(e.at("e"), "") + ")"
	case "nary":
		return sign("chr", "∫") + w.inline(e, "")
	case "d":
		var items []string
		for item := range e.all("e") {
			items = append(items, w.inline(item, ""))
		}
		return sign("begChr", "(") + strings.Join(items, sign("sepChr", "|")) + sign("endChr", ")")
	}
	if text := w.inline(e, ""); text != "" {
		return map[string]string{"sup": "^(", "sub": "_("}[e.name] + text + ")"
	}
	return ""
}

// runProperties puts those of a run before those of its own style and of its paragraph's.
func (w *wordFile) runProperties(run *element, paragraphStyle string) *element {
	own := run.at("rPr")
	inherited := slices.Concat(w.meanings[own.at("rStyle").attr("val")], w.meanings[paragraphStyle])
	if len(inherited) == 0 {
		return own
	}
	return &element{children: slices.Concat(cmp.Or(own, &element{}).children, inherited)}
}

// noteMark numbers notes as Word shows them: by their order in the text, and not by their ids.
func (w *wordFile) noteMark(kind, id string) string {
	if w.marks[kind] == nil {
		w.marks[kind] = map[string]string{}
	}
	marks := w.marks[kind]
	if marks[id] == "" {
		marks[id] = "[^" + map[string]string{"endnote": "e", "comment": "c"}[kind] + strconv.Itoa(len(marks)+1) + "]"
	}
	return marks[id]
}

// symbol returns a character of a font that has its own order. Without it, 5 µg would be 5 g.
func symbol(font, hex string) string {
	const unknown = "\ufffd"
	code, _ := strconv.ParseUint(hex, 16, 16)
	r := rune(code)
	if r&0xff00 == 0xf000 {
		r &= 0xff
	}
	var from, to string
	switch font {
	case "Symbol":
		from = "abcdefghiklmnopqrstuwxyzDFGLPQSWXY-£¥®¬°±³´¸¹»Ö×·ÒÓÔ"
		to = "αβχδεφγηικλµνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ−≤∞→←°±≥×÷≠≈√⋅•®©™"
	case "Wingdings":
		from, to = "oq¨xýþüûàèßçJL§", "☐☐☐☒☒☒✓✗→→←←☺☹▪"
	case "Wingdings 2":
		from, to = "£*QRSTPO", "☐☐☒☒☒☒✓✗"
	}
	if i := slices.Index([]rune(from), r); i >= 0 {
		return string([]rune(to)[i])
	}
	if code&0xff00 != 0xf000 && from == "" ||
		font == "Symbol" && strings.ContainsRune("!#%&()+,./0123456789:;<=>?[]{|}", r) {
		return string(r)
	}
	return unknown
}
