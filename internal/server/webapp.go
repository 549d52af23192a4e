package server

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"
)

type asset struct {
	data []byte
	etag string
}

// newWebApp serves the app's files, and its page for every other path, which the app routes itself.
func newWebApp(files fs.FS) http.HandlerFunc {
	var assets sync.Map
	load := func(name string) (asset, error) {
		if known, ok := assets.Load(name); ok {
			return known.(asset), nil
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return asset{}, err
		}
		loaded := asset{data, fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(data))}
		assets.Store(name, loaded)
		return loaded, nil
	}
	return func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		file, err := load(name)
		if err != nil && !strings.HasPrefix(name, ".well-known/") {
			name = "index.html"
			file, err = load(name)
		}
		if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
			writeJSON(
				w,
				http.StatusNotFound,
				problemf(
					http.StatusNotFound, "not_found", "there is no such route; those of the API begin with %s", Prefix,
				),
			)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", file.etag)
		if strings.HasSuffix(name, ".js") { // Windows' registry may say otherwise
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(file.data))
	}
}
