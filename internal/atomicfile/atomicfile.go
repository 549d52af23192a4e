// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// Replace has fill write a hidden draft beside name. If that succeeds, the draft is
// flushed to the disk and takes the name. Both names are relative to root.
func Replace(root *os.Root, name string, fill func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(name), ".draft-"+rand.Text())
	defer func() { _ = root.Remove(draft) }() // after the rename there is none
	if err := fill(draft); err != nil {
		return err
	}
	file, err := root.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(draft, name)
}

// ReplacePath is Replace with whole paths.
func ReplacePath(path string, fill func(draft string) error) error {
	dir := filepath.Dir(path)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return Replace(root, filepath.Base(path), func(draft string) error { return fill(filepath.Join(dir, draft)) })
}
