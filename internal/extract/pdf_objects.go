package extract

import (
	"iter"
	"slices"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

func (f *pdfFile) objectCount(page requests.Page) int {
	objects, err := f.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return 0
	}
	return objects.Count
}

// objects yields the first objects of a page, with their kinds.
func (f *pdfFile) objects(page requests.Page, first int) iter.Seq2[references.FPDF_PAGEOBJECT, enums.FPDF_PAGEOBJ] {
	return func(yield func(references.FPDF_PAGEOBJECT, enums.FPDF_PAGEOBJ) bool) {
		for i := range min(f.objectCount(page), first) {
			object, err := f.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
			if err != nil {
				return
			}
			kind, err := f.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
			if err != nil || !yield(object.PageObject, kind.Type) {
				return
			}
		}
	}
}

func (f *pdfFile) bounds(object references.FPDF_PAGEOBJECT) rectangle {
	b, err := f.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err != nil {
		return rectangle{}
	}
	return rectangle{Left: b.Left, Right: b.Right, Bottom: b.Bottom, Top: b.Top}
}

// strokes holds the level lines of a page, of which some may cross out text.
type strokes struct {
	all   []rectangle
	begun rectangle // the last that began at a letter
}

func (p textPage) strokes(page requests.Page, marks []annotation) (s strokes) {
	const objectsToCheck, mostStrokes, thickest = 10_000, 1000, 3
	for _, mark := range marks {
		for _, r := range mark.struck {
			s.all = append(s.all, p.turned(r))
		}
	}
	const nearText = 3 // programs draw the stroke right after its text, and perhaps an underline
	sinceText := nearText
	for object, kind := range p.objects(page, min(objectsToCheck, 2*p.count)) {
		if sinceText++; kind == enums.FPDF_PAGEOBJ_TEXT {
			sinceText = 0
		} else if kind == enums.FPDF_PAGEOBJ_PATH && sinceText <= nearText {
			if r := p.turned(p.bounds(object)); r.Top-r.Bottom < thickest && r.Right-r.Left > thickest {
				s.all = append(s.all, r)
			}
		}
	}
	s.all = s.all[:min(len(s.all), mostStrokes)]
	return s
}

func atMiddleOf(stroke rectangle, letter cell) bool {
	rise := (stroke.Top+stroke.Bottom)/2 - letter.bottom
	return rise > letter.size/8 && rise < letter.size*0.4
}

func (s *strokes) near(letter cell) bool {
	return slices.ContainsFunc(s.all, func(r rectangle) bool { return atMiddleOf(r, letter) && letter.left < r.Right })
}

// cross reports whether a letter is crossed out: by a stroke through its middle
// that begins where a letter does, unlike a line of a drawing.
func (s *strokes) cross(letter cell) bool {
	middle := (letter.left + letter.right) / 2
	for _, r := range s.all {
		if atMiddleOf(r, letter) && r.Left < middle && middle < r.Right &&
			(r == s.begun || abs(r.Left-letter.left) < letter.size/3) {
			s.begun = r
			return true
		}
	}
	return false
}
