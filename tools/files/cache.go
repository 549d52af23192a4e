package files

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/werk/werk/internal/extract"
)

const cacheBytes = 128 << 20

// An extraction is a document, or why the file gives none.
type extraction struct {
	doc   *extract.Document
	err   error
	bytes int
}

// cache spares a model that reads a long document page by page from extracting
// it each time. Its key is the content, so it shows nobody what they do not have.
var cache struct {
	sync.Mutex
	recent *simplelru.LRU[string, extraction]
	bytes  int
}

func extractCached(ctx context.Context, f extract.File) (*extract.Document, error) {
	key := f.Key()
	cache.Lock()
	if cache.recent == nil {
		cache.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ string, e extraction) { cache.bytes -= e.bytes })
	}
	e, found := cache.recent.Get(key)
	cache.Unlock()
	if found {
		return e.doc, e.err
	}
	e.bytes = 500
	e.doc, e.err = extract.Read(ctx, f)
	_, needsProgram := errors.AsType[*extract.MissingError](e.err)
	if e.err == nil {
		e.bytes += e.doc.Bytes()
	} else if needsProgram || !extract.IsFileFault(e.err) {
		return nil, e.err
	}
	if e.bytes > cacheBytes {
		return e.doc, e.err
	}
	cache.Lock()
	defer cache.Unlock()
	cache.recent.Remove(key) // another call may have read it meanwhile
	cache.recent.Add(key, e)
	for cache.bytes += e.bytes; cache.bytes > cacheBytes; {
		cache.recent.RemoveOldest()
	}
	return e.doc, e.err
}
