package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stamp returns a text that changes when a project must be loaded again. It
// reads no file, so it can be polled. Of the folders in listed only the
// subfolders' names count; of those in read, every file does.
func Stamp(dir string, read, listed []string) string {
	var stamp strings.Builder
	note := func(name string) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	note(SettingsFile)
	note(".env")
	for _, folder := range slices.Concat(slices.Sorted(maps.Keys(folderTypes)), read, listed) {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // loading reports what cannot be read
		for _, entry := range entries {
			switch name := filepath.Join(folder, entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."):
			case !slices.Contains(listed, folder):
				note(name)
			case !entry.Type().IsRegular():
				fmt.Fprintln(&stamp, name)
			}
		}
	}
	return stamp.String()
}
