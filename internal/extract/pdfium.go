package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPDFMemory  = 512 << 20
	maxPDFsAtOnce = 4
	maxPageTime   = 15 * time.Second
	wasmPage      = 64 << 10
)

// pdfEngine compiles PDFium on first use, and keeps the result in the user's
// cache folder. PDFium runs as WebAssembly and sees no files.
var pdfEngine = sync.OnceValues(func() (pdfium.Pool, error) {
	if dir, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "werk")); err == nil {
			if pool, err := startPDFium(cache); err == nil {
				return pool, nil
			}
		}
	}
	return startPDFium(wazero.NewCompilationCache()) // with a full or read-only disk, each process compiles it
})

func startPDFium(cache wazero.CompilationCache) (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxPDFMemory / wasmPage).
		WithCloseOnContextDone(true)
	workers := min(runtime.GOMAXPROCS(0), maxPDFsAtOnce)
	ctx := experimental.WithCompilationWorkers(context.Background(), workers)
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return &pdfMemory{} }))
	return webassembly.Init(webassembly.Config{
		Context:       ctx,
		MaxTotal:      workers,
		MaxIdle:       workers,
		FSConfig:      wazero.NewFSConfig(),
		RuntimeConfig: config,
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

// A pdfMemory grows in two large steps. The small steps of append would leave
// copies behind that add up to four times the limit.
type pdfMemory struct{ bytes []byte }

func (m *pdfMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		capacity := uint64(maxPDFMemory / 16)
		for capacity < size {
			capacity *= 4
		}
		m.bytes = append(make([]byte, 0, capacity), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

func (*pdfMemory) Free() {}

// A pdfFile is a document that is open in an instance of PDFium of its own.
type pdfFile struct {
	pdfium.Pdfium
	doc      references.FPDF_DOCUMENT
	pages    int
	form     bool
	watchdog *time.Timer // ends the reading, unless another page is begun
}

func withPDF(ctx context.Context, data []byte, use func(*pdfFile) error) error {
	pool, err := pdfEngine()
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(maxPageTime, func() { cancel(fmt.Errorf("reading one page takes more than %v", maxPageTime)) })
	defer watchdog.Stop()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- fmt.Errorf("%v", p)
			}
		}()
		f := &pdfFile{Pdfium: instance, watchdog: watchdog}
		err := f.open(data)
		if err == nil {
			err = use(f)
		}
		done <- err
	}()
	select {
	case err = <-done:
		_ = instance.Close()
	case <-ctx.Done():
		_ = instance.Kill()
		return cmp.Or(context.Cause(ctx), <-done) // it has then stopped using the caller's variables
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return ErrEncrypted
	case errors.Is(err, pdferrors.ErrFormat), errors.Is(err, pdferrors.ErrFile):
		return fmt.Errorf("%w: it is not a complete PDF", ErrDamaged)
	case strings.Contains(err.Error(), "wasm error"): // how PDFium gives up
		return fmt.Errorf("%w, or needs more than %d MB to read", ErrDamaged, maxPDFMemory>>20)
	}
	return damaged(err)
}

func (f *pdfFile) open(data []byte) error {
	opened, err := f.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return err
	}
	f.doc = opened.Document
	count, err := f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.doc})
	if err != nil {
		return err
	}
	if f.pages = count.PageCount; f.pages > maxPages {
		return fmt.Errorf("%w: more than %d pages", ErrTooLarge, maxPages)
	}
	form, err := f.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: f.doc})
	f.form = err == nil && form.FormType != enums.FPDF_FORMTYPE_NONE
	return err
}

// withPage loads a page, counted from 1, with what is filled into its form fields as part of it.
func (f *pdfFile) withPage(number int, use func(requests.Page) error) error {
	f.watchdog.Reset(maxPageTime)
	load := func(use func(requests.Page) error) error {
		loaded, err := f.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: f.doc, Index: number - 1})
		if err != nil {
			return err
		}
		defer func() { _, _ = f.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}) }()
		return use(requests.Page{ByReference: &loaded.Page})
	}
	if f.form {
		err := load(func(page requests.Page) error {
			_, err := f.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page})
			return err
		})
		if err != nil {
			return err
		}
	}
	return load(use)
}
