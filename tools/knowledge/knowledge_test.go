package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/werk/werk"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/werktest"
)

// found returns the hits as "document, location".
func found(t *testing.T, b *Base, query string, sources ...Source) []string {
	t.Helper()
	results, err := b.Search(t.Context(), query, 10, sources...)
	must(t, err)
	var hits []string
	for _, hit := range results.Hits {
		hits = append(hits, hit.Document+", "+hit.Location)
	}
	return hits
}

func wantFound(t *testing.T, b *Base, src Source, query string, want ...string) {
	t.Helper()
	if got := found(t, b, query, src); !slices.Equal(got, want) {
		t.Errorf("%q finds %q, want %q", query, got, want)
	}
}

func states(t *testing.T, b *Base, src Source) map[string]Document {
	status, err := b.Status(t.Context(), src)
	must(t, err)
	documents := map[string]Document{}
	for _, d := range status.Documents {
		documents[d.Path] = d
	}
	return documents
}

func TestKeywordSearch(t *testing.T) {
	src := newSource(t,
		"hr.md", "# Personal\n\n## Freizeit\n\nDer Resturlaub verfällt im März.\n\n## Austritt\n\nDie Kündigungsfristen stehen im Vertrag.",
		"Reisekosten.txt", "Receipts are reimbursed monthly.",
		"lease.pdf", string(made.PDF(made.Text(50, 780, 20, "Rent")+made.Text(50, 700, 11, "It is due on the third working day."), made.Page("The deposit is three months."))))
	b := open(t, newDB(t), nil)
	syncAll(t, b, src)
	wantFound(t, b, src, "Wie ist die Kuendigungsfrist?", "hr.md, Austritt")
	wantFound(t, b, src, "Urlaub", "hr.md, Freizeit")
	wantFound(t, b, src, "Vertragsunterlagen", "hr.md, Austritt")
	wantFound(t, b, src, "reimbursing a receipt", "Reisekosten.txt, line 1")
	wantFound(t, b, src, "reisekosten", "Reisekosten.txt, line 1")
	wantFound(t, b, src, "deposit", "lease.pdf, page 2, Rent")
	wantFound(t, b, src, `zebra" OR * NEAR(`)
	wantFound(t, b, src, "what is the")
}

func onEachDatabase(t *testing.T, test func(*testing.T, *sql.DB)) {
	for name, connect := range map[string]func(testing.TB) *sql.DB{
		"sqlite": newDB,
		"postgres": func(t testing.TB) *sql.DB {
			db, err := sql.Open("pgx", testenv.Postgres(t))
			must(t, err)
			t.Cleanup(func() { db.Close() })
			return db
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, connect(t)) })
	}
}

func TestSync(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		src := newSource(t, "a.txt", "apples", "b.txt", "bananas", "sub/c.txt", "cherries", ".git/x", "apples")
		b, other := open(t, db, &topics{}), open(t, db, nil)
		check := func(indexed, unchanged, removed int) {
			t.Helper()
			if r := syncAll(t, b, src); r.Indexed != indexed || r.Embedded != indexed || r.Unchanged != unchanged || r.Removed != removed {
				t.Errorf("got %+v", r)
			}
		}
		check(3, 0, 0)
		wantFound(t, other, src, "apple", "a.txt, line 1")
		check(0, 3, 0)

		// The same size and, as on a file system with a coarse clock, the same time.
		before, _ := os.Stat(filepath.Join(src.Dir, "a.txt"))
		write(t, src, "a.txt", "lemons")
		must(t, os.Chtimes(filepath.Join(src.Dir, "a.txt"), time.Time{}, before.ModTime()))
		must(t, os.Chtimes(filepath.Join(src.Dir, "b.txt"), time.Time{}, time.Now().Add(-time.Hour)))
		must(t, os.RemoveAll(filepath.Join(src.Dir, "sub")))
		check(1, 1, 1)
		wantFound(t, other, src, "apple cherry lemon", "a.txt, line 1")
		if got := found(t, b, "fruit", src); len(got) != 2 {
			t.Errorf("by meaning: %q", got)
		}

		write(t, src, "d.txt", "dates")
		var both sync.WaitGroup
		for _, base := range []*Base{b, other} {
			both.Go(func() {
				if _, err := base.Sync(t.Context(), src, SyncOptions{}); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
		wantFound(t, other, src, "dates", "d.txt, line 1")
		must(t, b.Keep(t.Context()))
		wantFound(t, other, src, "dates")
	})
}

func TestBadFilesAreNamedAndTheOthersIndexed(t *testing.T) {
	src := newSource(t, "good.txt", "apples", "broken.docx", "x", "empty.txt", " \n",
		"scan.pdf", string(made.PDF(made.Scan)), "part.pdf", string(made.PDF(made.Page("pears"), made.Scan)))
	outside := newSource(t, "private.txt", "salaries")
	must(t, os.Symlink(filepath.Join(outside.Dir, "private.txt"), filepath.Join(src.Dir, "link.txt")))
	b := open(t, newDB(t), nil)
	if d := states(t, b, src)["good.txt"]; d.State != Waiting {
		t.Errorf("before indexing: %+v", d)
	}
	syncAll(t, b, src)
	if r := syncAll(t, b, src); len(r.Problems) != 5 || r.Passages != 2 {
		t.Errorf("got %+v", r)
	}
	documents := states(t, b, src)
	for path, want := range map[string]string{
		"good.txt": "ready", "broken.docx": "unreadable the file is damaged", "empty.txt": "unreadable the file has no text",
		"scan.pdf": "unreadable the file has no text", "part.pdf": "ready  [",
		"link.txt": "unreadable this kind of file cannot be read: it is a link",
	} {
		if d := documents[path]; !strings.HasPrefix(fmt.Sprintln(d.State, d.Reason, d.Notes), want) {
			t.Errorf("got %+v, want %s", d, want)
		}
	}
	if notes := fmt.Sprint(documents["part.pdf"].Notes); !strings.Contains(notes, "scans or pictures on page(s) 2") {
		t.Errorf("notes: %s", notes)
	}
	wantFound(t, b, src, "salaries apples", "good.txt, line 1")

	write(t, src, "good.txt", "\x01\x02\x03\x04 no longer text")
	syncAll(t, b, src)
	wantFound(t, b, src, "apples")
}

func TestAFailedWriteLeavesTheOldDocumentWhole(t *testing.T) {
	db, src := newDB(t), newSource(t, "a.md", "# One\nold apples\n# Two\nold pears")
	b := open(t, db, nil)
	syncAll(t, b, src)
	_, err := db.Exec(`CREATE TRIGGER fail BEFORE INSERT ON werk_knowledge2_passages WHEN new.position = 1 BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	must(t, err)
	write(t, src, "a.md", "# One\nfresh apples\n# Two\nfresh pears")
	if _, err := b.Sync(t.Context(), src, SyncOptions{}); err == nil {
		t.Fatal("no error")
	}
	if d := states(t, b, src)["a.md"]; d.State != Failed || !strings.Contains(d.Reason, "disk full") {
		t.Errorf("got %+v", d)
	}
	wantFound(t, open(t, db, nil), src, "old fresh", "a.md, One", "a.md, Two")
	wantFound(t, b, src, "fresh")

	_, err = db.Exec(`DROP TRIGGER fail`)
	must(t, err)
	syncAll(t, b, src)
	wantFound(t, b, src, "fresh", "a.md, One", "a.md, Two")
}

func TestAStoppedSyncGoesOnLater(t *testing.T) {
	src := newSource(t)
	for i := range 30 {
		write(t, src, fmt.Sprint(i, ".txt"), "apples")
	}
	b := open(t, newDB(t), nil)
	ctx, stop := context.WithCancel(t.Context())
	if _, err := b.Sync(ctx, src, SyncOptions{Progress: func(Progress) { stop() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if r := syncAll(t, b, src); r.Passages != 30 || len(r.Problems) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestAMissingFolderErasesNothing(t *testing.T) {
	src := newSource(t, "a.txt", "apples")
	b := open(t, newDB(t), nil)
	syncAll(t, b, src)
	if _, err := b.Sync(t.Context(), Source{Name: src.Name, Dir: filepath.Join(src.Dir, "unmounted")}, SyncOptions{}); err == nil {
		t.Error("no error")
	}
	wantFound(t, b, src, "apples", "a.txt, line 1")
}

func TestTheToolSearchesOnlyWhatTheUserMaySee(t *testing.T) {
	public, payroll := newSource(t, "pay.md", "Salaries are paid monthly."), newSource(t, "list.md", "Salaries: Ann gets 5000.")
	payroll.Name = "payroll"
	tool := open(t, newDB(t), nil).Tool([]Source{public, payroll}, func(user werk.User, src Source) bool {
		return src.Name != "payroll" || slices.Contains(user.Teams, "hr")
	})
	lint.Test(t, tool)
	for team, want := range map[string][]string{"sales": {"knowledge/handbook/pay.md"}, "hr": {"knowledge/handbook/pay.md", "knowledge/payroll/list.md"}} {
		model := werktest.Script(werktest.Call("knowledge_search", `{"query":"salary"}`), werktest.Say("See [1], [2] and [3]."))
		runner := werk.NewRunner(werk.Config{Agents: werk.Agents(&werk.Agent{Model: model, Tools: []werk.Tool{tool}})})
		summary, err := runner.Start(t.Context(), werk.Task{Agent: "agent", Message: "Pay?", User: werk.User{ID: "u", Teams: []string{team}}})
		must(t, err)
		summary, err = runner.Advance(t.Context(), summary.ID)
		must(t, err)
		var cited []string
		for _, source := range summary.Sources {
			cited = append(cited, source.Document)
		}
		if slices.Sort(cited); !slices.Equal(cited, want) {
			t.Errorf("%s cites %q", team, cited)
		}
	}
}
