package extract

import (
	"cmp"
	"iter"
	"slices"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// An annotation is what a reader has added to a page, or a field of a form.
type annotation struct {
	area    rectangle
	value   string // that is shown in area, and that flattening does not draw
	drawn   bool   // flattening makes text of the page of it
	isBox   bool   // to tick
	isFile  bool   // pinned to the page
	comment string
	struck  []rectangle
}

// annotationRefs opens each annotation of a page in turn.
func (f *pdfFile) annotationRefs(page requests.Page) iter.Seq[references.FPDF_ANNOTATION] {
	const most = 2000
	return func(yield func(references.FPDF_ANNOTATION) bool) {
		count, err := f.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
		for i := 0; err == nil && i < min(count.Count, most); i++ {
			opened, err := f.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
			if err != nil {
				continue
			}
			goOn := yield(opened.Annotation)
			_, _ = f.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation})
			if !goOn {
				return
			}
		}
	}
}

func (f *pdfFile) annotations(page requests.Page) (found []annotation) {
	for ref := range f.annotationRefs(page) {
		if a, ok := f.annotation(ref); ok {
			found = append(found, a)
		}
	}
	return found
}

func (f *pdfFile) annotation(ref references.FPDF_ANNOTATION) (a annotation, ok bool) {
	kind, err := f.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: ref})
	if err != nil || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_LINK || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP {
		return a, false
	}
	flags, flagsErr := f.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: ref})
	area, areaErr := f.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: ref})
	look, lookErr := f.FPDFAnnot_HasKey(&requests.FPDFAnnot_HasKey{Annotation: ref, Key: "AP"})
	if cmp.Or(flagsErr, areaErr, lookErr) != nil || flags.Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
		return a, false
	}
	entry := func(key string) string {
		found, err := f.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: ref, Key: key})
		if err != nil {
			return ""
		}
		return oneLine(found.Value)
	}
	a.isFile = kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT
	r := area.Rect
	a.area = rectangle{
		Left: min(r.Left, r.Right), Right: max(r.Left, r.Right),
		Bottom: min(r.Bottom, r.Top), Top: max(r.Bottom, r.Top),
	}
	switch isField := kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET; {
	case isField && entry("AS") == "Off":
		a.value, a.isBox = checkBox(false), true
	case isField && entry("AS") != "":
		a.value, a.isBox = checkBox(true), true
	case look.HasKey && (isField || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT):
		a.drawn = true
	case isField:
		a.value = entry("V")
	case kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		a.value = entry("Contents")
	case entry("Contents") != "":
		a.comment = comment(entry("T"), entry("Contents"))
	}
	for i := uint64(0); kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT && i < 200; i++ {
		points, err := f.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{
			Annotation: ref, Index: i,
		})
		if err != nil {
			break
		}
		q := points.QuadPoints
		a.struck = append(a.struck, rectangle{
			Left: min(q.X1, q.X2, q.X3), Right: max(q.X1, q.X2, q.X3),
			Bottom: min(q.Y1, q.Y2, q.Y3), Top: max(q.Y1, q.Y2, q.Y3),
		})
	}
	return a, true
}

// A field gathers what is filled in at one place. A page draws that last, far from its label.
type field struct {
	annotation
	cell
}

func (p textPage) fields(marks []annotation) (fields []field) {
	const usualSize = 12
	for _, mark := range marks {
		if mark.drawn || mark.value != "" {
			mark.area = p.turned(mark.area)
			r := mark.area
			baseline := max(r.Top-usualSize*1.5, (r.Top+r.Bottom)/2-usualSize/4)
			fields = append(fields, field{mark, cell{mark.value, r.Left, r.Right, baseline, baseline, usualSize}})
		}
	}
	return fields
}

func (f field) shows(word cell) bool {
	x := (word.left + word.right) / 2
	return (f.drawn || f.isBox) && f.area.Left < x && x < f.area.Right &&
		f.area.Bottom-1 < word.bottom && word.bottom < f.area.Top
}

func (f *field) add(word cell) {
	switch {
	case f.isBox: // its tick is a letter of a symbol font
	case f.text == "":
		f.cell = word
	default:
		f.text, f.right = f.text+" "+word.text, max(f.right, word.right)
	}
}

// placeFields puts each field into the line that it stands in, or else after the nearest above it.
func placeFields(lines []line, fields []field) []line {
	for _, f := range fields {
		if f.text == "" {
			continue
		}
		nearest, least := -1, float32(0)
		for i, ln := range lines {
			const sideways = 50 // so much less does a step to the side count
			rise := ln[0].bottom - f.bottom
			aside := max(0, ln[0].left-f.right, f.left-ln[len(ln)-1].right)
			distance := abs(rise) + aside/sideways
			if rise > -f.size*2/3 && (nearest < 0 || distance < least) {
				nearest, least = i, distance
			}
		}
		if nearest < 0 || lines[nearest][0].bottom-f.bottom > f.size*2/3 {
			lines = slices.Insert(lines, nearest+1, line{f.cell})
			continue
		}
		ln := lines[nearest]
		f.bottom, f.endBottom, f.size = ln[0].bottom, ln[0].bottom, ln[0].size
		at, _ := slices.BinarySearchFunc(ln, f.left, func(c cell, left float32) int {
			return cmp.Compare(c.left, left)
		})
		if f.isBox && at < len(ln) && ln[at].left-f.right < 1.5*f.size { // its label
			ln[at].text, ln[at].left = f.text+" "+ln[at].text, f.left
		} else {
			lines[nearest] = slices.Insert(ln, at, f.cell)
		}
	}
	return lines
}
