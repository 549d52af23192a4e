package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// stamp returns a text that changes when a project must be loaded again. It
// reads no file, so it can be polled.
func stamp(dir string) string {
	var text strings.Builder
	note := func(name string) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			fmt.Fprintln(&text, name, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	note(SettingsFile)
	note(".env")
	for _, folder := range append(yamlFolders(), "specs", "knowledge") {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // loading reports what cannot be read
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "."):
			case folder != "knowledge":
				note(name)
			case !entry.Type().IsRegular(): // only the names of the sources count
				fmt.Fprintln(&text, name)
			}
		}
	}
	return text.String()
}
