package knowledge

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDB(t testing.TB) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "k.db")+"?_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func open(t testing.TB, db *sql.DB, embedder Embedder) *Base {
	b := New(db, embedder)
	t.Cleanup(b.Close)
	return b
}

// newSource makes a source of files, given as name and content in turn.
func newSource(t testing.TB, files ...string) Source {
	src := Source{Name: "handbook", Dir: t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		write(t, src, files[i], files[i+1])
	}
	return src
}

func write(t testing.TB, src Source, name, content string) {
	name = filepath.Join(src.Dir, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(content), 0o644))
}

func syncAll(t testing.TB, b *Base, src Source) Report {
	t.Helper()
	report, err := b.Sync(t.Context(), src, SyncOptions{Thorough: true})
	must(t, err)
	return report
}
