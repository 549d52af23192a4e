package app

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
)

// restoreInto restores a backup with this content into a new project.
func restoreInto(t *testing.T, content []byte) (ops.Restored, error) {
	s := &testSite{TB: t, dir: t.TempDir()}
	s.write("a.backup", string(content))
	a, err := Open(s.dir)
	s.check(err)
	defer a.Close()
	return a.Restore(t.Context(), filepath.Join(s.dir, "a.backup"))
}

func TestADamagedBackupIsRefused(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	s.ada.ask("Pay 1234567.", werk.Completed)
	_, err := s.app.Backup(t.Context(), filepath.Join(s.dir, "whole"))
	s.check(err)
	whole := []byte(s.read("whole"))
	if restored, err := restoreInto(t, whole); err != nil || !restored.Verified {
		t.Fatalf("the whole backup: %+v, %v", restored, err)
	}
	for name, damaged := range map[string][]byte{
		"empty":                 nil,
		"without its last byte": whole[:len(whole)-1],
		"without its checksum":  whole[:bytes.LastIndex(whole, []byte("werk backup sha256"))],
		"cut in half":           whole[:len(whole)/2],
		"with a changed digit":  bytes.ReplaceAll(whole, []byte("1234567"), []byte("1234568")),
	} {
		if _, err := restoreInto(t, damaged); !errors.Is(err, werk.ErrInvalid) || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A backup of the first release is a database of format 1, with no checksum.
func TestABackupWithoutAChecksumIsRestoredIfItIsWhole(t *testing.T) {
	t.Parallel()
	old, err := os.ReadFile("testdata/format-1/state/werk.db")
	if err != nil {
		t.Fatal(err)
	}
	if restored, err := restoreInto(t, old); err != nil || restored.Verified || len(restored.Held) != 1 {
		t.Errorf("got %+v, %v", restored, err)
	}
	if _, err := restoreInto(t, old[:len(old)-100]); !errors.Is(err, werk.ErrInvalid) {
		t.Errorf("with its end cut off: %v", err)
	}
}

func TestAfterARestoreNoRunIsDueAndNoNoticeGoesOut(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{
		"werk.yaml": strings.Replace(siteSettings, "[accounting]", "[accounting], timeout: 1h", 1),
	})
	waiting := s.ada.ask("call pay {}", werk.Waiting)
	backup := filepath.Join(s.dir, "backup")
	_, err := s.app.Backup(t.Context(), backup)
	s.check(err)

	a, err := Open(t.TempDir())
	s.check(err)
	defer a.Close()
	restored, err := a.Restore(t.Context(), backup)
	s.check(err)
	var withDeadline int
	const query = `SELECT count(*) FROM werk_threads WHERE due IS NOT NULL`
	s.check(a.records.Store.DB().QueryRow(query).Scan(&withDeadline))
	told, err := a.records.Told(t.Context(), waiting.Pending[0].ID, records.ByMail)
	s.check(err)
	if !slices.Equal(restored.Held, []string{waiting.ID}) || withDeadline != 0 || !told[records.Everyone] {
		t.Errorf("held are %v, %d will be due, and told are %v", restored.Held, withDeadline, told)
	}
}

func TestABackupKeepsEveryTableThatCannotBeRebuilt(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	rebuilt := []string{"werk_eval_jobs", "werk_accounts_turn", "werk_readiness"}
	rebuilt = append(rebuilt, "werk_case_offers")    // A restore must not bring back a consent that was withdrawn.
	rebuilt = append(rebuilt, "werk_connection_key") // A restored project may have another key.
	journalAlone, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	s.check(err)
	defer journalAlone.Close()
	tablesOf := func(store *journal.Store) []string {
		var names string
		const query = `SELECT group_concat(name) FROM sqlite_master
			WHERE type = 'table' AND name LIKE 'werk%' AND name NOT LIKE '%version'`
		s.check(store.DB().QueryRow(query).Scan(&names))
		return strings.Split(names, ",")
	}
	known := slices.Concat(tablesOf(journalAlone), records.Tables(), rebuilt)
	for _, table := range tablesOf(s.Store) {
		if !slices.Contains(known, table) {
			t.Errorf("records.Tables lacks %s", table)
		}
	}
}

func TestNoticesAndAGUIThreadsOfFormat1AreCarriedOver(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) (*journal.Store, error){
		"SQLite": func(t *testing.T) (*journal.Store, error) {
			return sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
		},
		"PostgreSQL": func(t *testing.T) (*journal.Store, error) { return postgres.Open(t.Context(), testenv.Postgres(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := &testSite{TB: t}
			store, err := open(t)
			s.check(err)
			defer store.Close()
			_, err = store.DB().Exec(`
				INSERT INTO werk_threads (id, owner, agent, title, dry_run, created, updated) VALUES ('t', 'a', 'a', '', false, 0, 0);
				INSERT INTO werk_requests (id, thread, root, inbox, created, seq, body) VALUES ('r', 't', 'x', 'pool:acc', 0, 1, '');
				INSERT INTO werk_claims VALUES ('notice:mail:acc:r', 'sent', 1, 1), ('agui:0f', 't', 1, 0)`)
			s.check(err)
			data, err := records.Open(t.Context(), store)
			s.check(err)
			byMail, mailErr := data.Told(t.Context(), "r", records.ByMail)
			byHook, hookErr := data.Told(t.Context(), "r", records.ByWebhook)
			thread, threadErr := data.NamedThread(t.Context(), "agui:0f")
			named, nameErr := data.NameThread(t.Context(), "agui:0f", "another")
			s.check(errors.Join(mailErr, hookErr, threadErr, nameErr, data.Tidy(t.Context()), data.CheckWritable(t.Context())))
			if !byMail[records.Everyone] || len(byHook) != 0 || thread != "t" || named {
				t.Errorf("told by mail %v, by webhook %v; the thread is %q, and was renamed: %v", byMail, byHook, thread, named)
			}
		})
	}
}

func TestARunThatARestoreCancelsMayHaveActed(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	waiting := s.ada.ask("call send {}", werk.Waiting)
	s.shutDown()
	source, err := Open(s.dir, s.options...)
	s.check(err)
	defer source.Close()
	runner, err := source.Runner(t.Context())
	s.check(err)
	yes := werk.Decision{Verdict: werk.Approve, By: werk.User{Operator: true}}
	_, err = runner.Decide(t.Context(), waiting.Pending[0].ID, yes)
	s.check(err)
	backup := filepath.Join(s.dir, "backup")
	_, err = source.Backup(t.Context(), backup)
	s.check(err)

	a, err := Open(t.TempDir())
	s.check(err)
	defer a.Close()
	restored, err := a.Restore(t.Context(), backup)
	s.check(err)
	events, err := a.records.Store.Events(t.Context(), waiting.Thread, 0)
	s.check(err)
	told := events[len(events)-2].Outcome.Text
	if len(restored.Cancelled) != 1 || len(restored.Held) != 0 || !strings.Contains(told, "may have taken effect") {
		t.Errorf("the restore gave %+v, and the model is told: %s", restored, told)
	}
}
