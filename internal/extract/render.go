package extract

import (
	"context"
	"fmt"
	"image"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/picture"
)

// Render draws parts of a PDF or a picture for a model. A page whose
// text was recognised is turned as that showed it to be upright.
func Render(ctx context.Context, data []byte, pages []Part) ([]werk.Media, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	var pictures []werk.Media
	for _, page := range pages {
		drawn, err := renderPage(ctx, data, page)
		if err != nil {
			return nil, err
		}
		pictures = append(pictures, drawn)
	}
	return pictures, nil
}

func renderPage(ctx context.Context, data []byte, page Part) (drawn werk.Media, err error) {
	if page.Page == 0 && page.turns == 0 {
		return picture.Fit(data)
	}
	err = withDrawing(ctx, data, page.Page, picture.Side, func(drawing image.Image, turns int) error {
		drawn, err = picture.Encode(drawing, picture.Side, turns+page.turns)
		return err
	})
	return drawn, err
}

// withDrawing lends a picture, or a page counted from 1, with the quarter turns that its file asks for.
// A page of a PDF is drawn so that its longer side has the given number of pixels.
func withDrawing(ctx context.Context, data []byte, number, side int, use func(image.Image, int) error) error {
	if picture.Is(data) {
		drawing, turns, err := picture.Decode(data, max(number, 1))
		if err != nil {
			return fmt.Errorf("%w: %w", ErrUnsupported, err)
		}
		return use(drawing, turns)
	}
	return withPDF(ctx, data, maxPDFMemory, func(f *pdfFile) error {
		return f.withPage(number, func(page requests.Page, _ []annotation) error {
			rendered, err := f.RenderPageInPixels(&requests.RenderPageInPixels{
				Page: page, Width: side, Height: side, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
			})
			if err != nil {
				return err
			}
			defer rendered.Cleanup()
			return use(rendered.Result.RenderedImage, 0)
		})
	})
}

// pictureDocument has a part without text for each page. Recognise fills them.
func pictureDocument(data []byte) (*Document, error) {
	if !picture.IsTIFF(data) {
		return &Document{Kind: Image, Parts: []Part{{Scanned: true}}}, nil
	}
	count := picture.Pages(data)
	if count == 0 {
		return nil, fmt.Errorf("%w: it is not a complete TIFF", errDamaged)
	}
	if count > maxPages {
		return nil, fmt.Errorf("%w: more than %d pages", errTooLarge, maxPages)
	}
	doc := &Document{Kind: PDF}
	for i := range count {
		doc.Parts = append(doc.Parts, Part{Page: i + 1, Scanned: true})
	}
	return doc, nil
}
