package extract

import (
	"math"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// isScan reports whether a page says more than its text. Without text, that is
// a page with anything on it. With text, images cover half of it, and the text
// is a mere stamp or caption, or keeps to the margins, as an archive's footer does.
func (f *pdfFile) isScan(page requests.Page, letters int) bool {
	const fewLetters, mostInMargins, objectsToCheck = 200, 2000, 100
	if letters == 0 {
		return f.objectCount(page) > 0
	}
	if letters > mostInMargins {
		return false
	}
	var covered float64
	for object, kind := range f.objects(page, objectsToCheck) {
		if f.holdsImage(object, kind, 0) {
			covered += area(f.bounds(object))
		}
	}
	if covered == 0 {
		return false
	}
	box, ok := f.pageBox(page)
	if !ok || covered <= area(box)/2 {
		return false
	}
	return letters < fewLetters || f.lettersInBody(page, box) < fewLetters
}

func area(r rectangle) float64 { return math.Abs(float64((r.Right - r.Left) * (r.Top - r.Bottom))) }

// pageBox is in the coordinates of the page's content, however the page is turned.
func (f *pdfFile) pageBox(page requests.Page) (rectangle, bool) {
	box, err := f.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: page})
	if err != nil {
		return rectangle{}, false
	}
	return box.Rect, true
}

func (f *pdfFile) lettersInBody(page requests.Page, box rectangle) int {
	const margin = 0.15
	text, err := f.loadTextAsShown(page)
	if err != nil {
		return 0
	}
	defer text.close()
	across, down := margin*(box.Right-box.Left), margin*(box.Top-box.Bottom)
	body, err := f.FPDFText_GetBoundedText(&requests.FPDFText_GetBoundedText{
		TextPage: text.ref,
		Left:     float64(box.Left + across), Right: float64(box.Right - across),
		Top: float64(box.Top - down), Bottom: float64(box.Bottom + down),
	})
	if err != nil {
		return 0
	}
	return len(strings.TrimSpace(body.Text))
}

// holdsImage also looks into forms, since programs that stamp a page wrap its content in one.
func (f *pdfFile) holdsImage(object references.FPDF_PAGEOBJECT, kind enums.FPDF_PAGEOBJ, depth int) bool {
	const deepest, objectsInForm = 3, 8
	if kind != enums.FPDF_PAGEOBJ_FORM || depth == deepest {
		return kind == enums.FPDF_PAGEOBJ_IMAGE
	}
	for i := range uint64(objectsInForm) {
		child, err := f.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: i})
		if err != nil {
			return false
		}
		childKind, err := f.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: child.PageObject})
		if err == nil && f.holdsImage(child.PageObject, childKind.Type, depth+1) {
			return true
		}
	}
	return false
}
