// Package ui holds the built web app. The build is committed, so that
// installing werk needs no Node.
package ui

import (
	"embed"
	"io/fs"
)

//go:embed dist
var dist embed.FS

// Files is the web app, with index.html at its root. The app routes by the
// URL's path, so a server answers every unknown page with index.html. File
// names do not change between builds: serve them with a validator such as ETag.
var Files, _ = fs.Sub(dist, "dist") // Sub fails only on an invalid name.
