package extract

import (
	"math"
	"slices"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

type rectangle = structs.FPDF_FS_RECTF

// A textPage says where letters stand on a page that is turned so that most of them are upright.
type textPage struct {
	*pdfFile
	ref   references.FPDF_TEXTPAGE
	count int // of letters, spaces and line breaks
	turn  enums.FPDF_PAGE_ROTATION
}

// loadText turns the page if need be, since PDFium orders letters by how they are shown.
func (f *pdfFile) loadText(page requests.Page) (textPage, error) {
	text, err := f.loadTextAsShown(page)
	if err != nil {
		return text, err
	}
	const samples = 15
	var votes [4]int
	for i := 0; i < text.count; i += text.count/samples + 1 {
		char, err := f.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text.ref, Index: i})
		if m, ok := text.matrix(i); ok && err == nil && char.Unicode > ' ' {
			votes[int(math.Round(math.Atan2(float64(m.B), float64(m.A))/(math.Pi/2)))&3]++
		}
	}
	most := slices.Max(votes[:])
	if votes[text.turn&3] == most {
		return text, nil
	}
	text.close()
	_, err = f.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{
		Page: page, Rotate: enums.FPDF_PAGE_ROTATION(slices.Index(votes[:], most)),
	})
	if err != nil {
		return text, err
	}
	return f.loadTextAsShown(page)
}

func (f *pdfFile) loadTextAsShown(page requests.Page) (text textPage, err error) {
	turn, err := f.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: page})
	if err != nil {
		return text, err
	}
	loaded, err := f.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return text, err
	}
	count, err := f.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return text, err
	}
	return textPage{f, loaded.TextPage, count.Count, turn.PageRotation}, nil
}

func (p textPage) close() { _, _ = p.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.ref}) }

func (p textPage) turned(r rectangle) rectangle {
	for range p.turn {
		r.Left, r.Right, r.Bottom, r.Top = r.Bottom, r.Top, -r.Right, -r.Left
	}
	return r
}

func (p textPage) box(index int) rectangle {
	box, err := p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.ref, Index: index})
	if err != nil {
		return rectangle{}
	}
	return p.turned(box.Rect)
}

func (p textPage) matrix(index int) (m structs.FPDF_FS_MATRIX, ok bool) {
	found, err := p.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: p.ref, Index: index})
	if err != nil {
		return m, false
	}
	return found.Matrix, true
}

func (p textPage) baseline(index int) float32 {
	origin, err := p.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: p.ref, Index: index})
	if err != nil {
		return 0
	}
	x, y := float32(origin.X), float32(origin.Y)
	return p.turned(rectangle{Left: x, Right: x, Bottom: y, Top: y}).Bottom
}

// letter takes the height from the font's size where it can. With the fonts
// of some programs, such as LibreOffice, the box only fits the letter's shape.
func (p textPage) letter(index int, box rectangle) cell {
	const lineHeight = 1.15 // in font sizes
	baseline := p.baseline(index)
	c := cell{left: box.Left, right: box.Right, bottom: baseline, endBottom: baseline, size: box.Top - box.Bottom}
	font, err := p.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: p.ref, Index: index})
	if scale, ok := p.matrix(index); ok && err == nil {
		// A font that is drawn by hand, as in old TeX, may state any size.
		size := float32(lineHeight * math.Abs(font.FontSize) * math.Hypot(float64(scale.C), float64(scale.D)))
		if size > c.size/2 {
			c.size = size
		}
	}
	return c
}
