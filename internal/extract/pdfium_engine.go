package extract

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/wasilibs/wazero-helpers/allocator"
)

const maxPDFsAtOnce = 4

var (
	pdfSlots    = make(chan struct{}, min(runtime.GOMAXPROCS(0), maxPDFsAtOnce))
	idleEngines = make(chan *pdfEngine, cap(pdfSlots))
)

// A pdfEngine runs one instance of PDFium at a time, as WebAssembly that sees
// no files. It is stopped by ending its pool's context: Kill would close an
// instance while it runs, and wazero then grows its memory past any limit.
type pdfEngine struct {
	pool   pdfium.Pool
	stop   context.CancelFunc
	memory *pdfMemory // of the next instance
}

// withPDFium lends a new instance, whose calls fail once ctx has ended.
func withPDFium(ctx context.Context, memory *pdfMemory, use func(pdfium.Pdfium)) (err error) {
	select {
	case pdfSlots <- struct{}{}:
		defer func() { <-pdfSlots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var engine *pdfEngine
	select {
	case engine = <-idleEngines:
	default:
		engine, err = newPDFEngine()
		if err != nil {
			return fmt.Errorf("start the PDF reader: %w", err)
		}
	}
	engine.memory = memory
	defer memory.release()
	instance, err := engine.pool.GetInstanceWithContext(context.WithoutCancel(ctx))
	if err != nil {
		idleEngines <- engine
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	spare := context.AfterFunc(ctx, engine.stop)
	defer func() {
		_ = instance.Close()
		if spare() {
			idleEngines <- engine
		} else {
			_ = engine.pool.Close()
		}
	}()
	use(instance)
	return nil
}

var compiled struct {
	sync.Mutex
	cache wazero.CompilationCache
}

// newPDFEngine compiles PDFium on first use, and keeps the result in the user's cache folder.
func newPDFEngine() (*pdfEngine, error) {
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.cache == nil {
		if dir, err := os.UserCacheDir(); err == nil {
			compiled.cache, err = wazero.NewCompilationCacheWithDir(filepath.Join(dir, "werk"))
			if err == nil {
				if engine, err := startPDFEngine(compiled.cache); err == nil {
					return engine, nil
				}
			}
		}
		compiled.cache = wazero.NewCompilationCache() // with a full or read-only disk, each process compiles it
	}
	return startPDFEngine(compiled.cache)
}

func startPDFEngine(cache wazero.CompilationCache) (engine *pdfEngine, err error) {
	ctx, stop := context.WithCancel(experimental.WithCompilationWorkers(context.Background(), cap(pdfSlots)))
	engine = &pdfEngine{stop: stop}
	engine.pool, err = webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, engine),
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(),
		RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(cache).WithCloseOnContextDone(true).
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling),
		Stdout: io.Discard,
		Stderr: io.Discard,
	})
	return engine, err
}

// Allocate implements experimental.MemoryAllocator.
func (e *pdfEngine) Allocate(capacity, _ uint64) experimental.LinearMemory {
	e.memory.LinearMemory = allocator.NewNonMoving().Allocate(capacity, maxPDFMemory)
	return e.memory
}
