package files

import (
	"context"
	"crypto/sha256"
	"path"
	"sync"

	"github.com/werk/werk/internal/extract"
)

const cacheBytes = 128 << 20

type cacheKey struct {
	digest [sha256.Size]byte
	ext    string
}

// cache spares a model that reads a long document page by page from extracting
// it each time. Its key is the content, so it shows nobody what they do not have.
var cache struct {
	sync.Mutex
	docs  map[cacheKey]*extract.Document
	bytes int
}

func extractCached(ctx context.Context, f extract.File) (*extract.Document, error) {
	key := cacheKey{sha256.Sum256(f.Data), path.Ext(f.Name)}
	cache.Lock()
	doc := cache.docs[key]
	cache.Unlock()
	if doc != nil {
		return doc, nil
	}
	doc, err := extract.Read(ctx, f)
	if err != nil {
		return nil, err
	}
	size := 500
	for _, part := range doc.Parts {
		size += len(part.Text) + 8*len(part.Rows)
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.bytes += size; cache.docs == nil || cache.bytes > cacheBytes {
		cache.docs, cache.bytes = map[cacheKey]*extract.Document{}, size
	}
	cache.docs[key] = doc
	return doc, nil
}
