package systems

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
)

// manyOperations returns a description in YAML.
func manyOperations(count int) string {
	var text strings.Builder
	text.WriteString("openapi: 3.0.3\ninfo: {title: Stock, version: '1'}\npaths:\n")
	for i := range count {
		fmt.Fprintf(&text, "  /shelves/%d:\n    get:\n      operationId: list_shelf_%[1]d\n", i)
		fmt.Fprintf(&text, "      summary: Lists the parts on shelf %d.\n      parameters:\n", i)
		for _, name := range []string{"maker", "size", "colour", "material"} {
			fmt.Fprintf(&text, "        - name: %s\n          in: query\n", name)
			fmt.Fprintf(&text, "          description: Only parts of this %s.\n", name)
			text.WriteString("          schema:\n            type: string\n")
		}
	}
	return text.String()
}

// BenchmarkConnectAPI tests a connection, drafts its tools and makes the diff, each time for a new description.
func BenchmarkConnectAPI(b *testing.B) {
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer api.Close()
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, project.SettingsFile), nil, 0o644); err != nil {
		b.Fatal(err)
	}
	folder, err := project.OpenFolder(dir, project.Options{AllowUnset: true}, slog.New(slog.DiscardHandler))
	if err != nil {
		b.Fatal(err)
	}
	defer folder.Close()
	for _, operations := range []int{100, 1000} {
		b.Run(fmt.Sprint(operations), func(b *testing.B) {
			form := Form{Kind: "api", Name: "stock", BaseURL: api.URL, Document: manyOperations(operations)}
			for b.Loop() {
				form.Document += "# Another version.\n"
				offer := Try(b.Context(), folder, form)
				build := func(set *change.Set) error { return offer.Add(set, Choice{Tools: chosenKeys(offer)}) }
				_, err := change.Apply(b.Context(), folder, change.Request{Build: build, Preview: true})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
