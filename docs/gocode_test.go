package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestGoExamples requires each paragraph of each Go block to stand in an example that is compiled.
func TestGoExamples(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var compiled string
	check(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".go") && strings.Contains(path, "example") {
			source, _ := os.ReadFile(path)
			compiled += squeeze(string(source))
		}
		return err
	}))
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, block := range regexp.MustCompile("(?ms)^```go\n(.*?)^```").FindAllStringSubmatch(string(text), -1) {
			for paragraph := range strings.SplitSeq(block[1], "\n\n") {
				if !strings.Contains(compiled, squeeze(paragraph)) {
					t.Errorf("%s has Go that no example has:\n%s", page, paragraph)
				}
			}
		}
	}
}

func TestLinks(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	top, _ := filepath.Glob("../*.md")
	readmes, _ := filepath.Glob("../examples/*/README.md")
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading, dropped := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	for _, page := range append(append(pages, top...), readmes...) {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(string(text), "x"), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			content, _ := os.ReadFile(target)
			for _, title := range heading.FindAllStringSubmatch(string(content), -1) {
				found = found || strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}
			if !found {
				t.Errorf("%s links to %s, which is not there", page, strings.Trim(match[0], "]()"))
			}
		}
	}
}
