package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const maxPageTime = 15 * time.Second

// A pdfFile is a document that is open in an instance of PDFium of its own.
type pdfFile struct {
	pdfium.Pdfium
	doc      references.FPDF_DOCUMENT
	pages    int
	memory   *pdfMemory
	perPage  uint64
	watchdog *time.Timer // ends the reading, unless another page is begun
}

// withPDF opens a document in an instance whose memory may grow by perPage
// bytes for each page, besides what the page's content earns.
func withPDF(ctx context.Context, data []byte, perPage uint64, use func(*pdfFile) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	memory := &pdfMemory{limit: perPage}
	source := &pdfSource{*bytes.NewReader(data), data, memory}
	defer func() { *source = pdfSource{} }() // go-pdfium keeps the reader of an instance that was stopped
	startErr := withPDFium(ctx, memory, func(instance pdfium.Pdfium) {
		watchdog := time.AfterFunc(maxPageTime, func() {
			cancel(fmt.Errorf("reading one page takes more than %v", maxPageTime))
		})
		defer watchdog.Stop()
		f := &pdfFile{Pdfium: instance, memory: memory, perPage: perPage, watchdog: watchdog}
		err = f.open(source)
		if err == nil {
			err = use(f)
		}
	})
	switch {
	case startErr != nil:
		return startErr
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case memory.exhausted: // PDFium may go on without what did not fit
		return errPDFMemory
	case err == nil:
		return nil
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return errEncrypted
	case errors.Is(err, pdferrors.ErrFormat), errors.Is(err, pdferrors.ErrFile):
		return fmt.Errorf("%w: it is not a complete PDF", errDamaged)
	case strings.Contains(err.Error(), "wasm error"): // how PDFium gives up
		return errDamaged
	}
	return damaged(err)
}

func (f *pdfFile) open(source *pdfSource) error {
	opened, err := f.OpenDocument(&requests.OpenDocument{FileReader: source, FileReaderSize: source.Size()})
	if err != nil {
		return err
	}
	f.doc = opened.Document
	count, err := f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.doc})
	if err != nil {
		return err
	}
	f.pages = count.PageCount
	if f.pages > maxPages {
		return fmt.Errorf("%w: more than %d pages", errTooLarge, maxPages)
	}
	form, err := f.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: f.doc})
	if err == nil && form.FormType == enums.FPDF_FORMTYPE_XFA_FULL {
		return fmt.Errorf("%w: it is an XFA form, which only Adobe's programs show; print it to PDF there",
			ErrUnsupported)
	}
	return err
}

// withPage loads a page, counted from 1, with what its fields show as part of it.
func (f *pdfFile) withPage(number int, use func(requests.Page, []annotation) error) error {
	f.watchdog.Reset(maxPageTime)
	f.memory.limit = f.memory.size + f.perPage
	var marks []annotation
	flattened := false
	err := f.loadPage(number, func(page requests.Page) error {
		marks = f.annotations(page)
		flattened = slices.ContainsFunc(marks, func(a annotation) bool { return a.drawn })
		if !flattened {
			return use(page, marks)
		}
		_, err := f.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page})
		return err
	})
	if err != nil || !flattened {
		return err
	}
	return f.loadPage(number, func(page requests.Page) error { return use(page, marks) })
}

func (f *pdfFile) loadPage(number int, use func(requests.Page) error) error {
	loaded, err := f.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: f.doc, Index: number - 1})
	if err != nil {
		return err
	}
	defer func() { _, _ = f.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}) }()
	return use(requests.Page{ByReference: &loaded.Page})
}
