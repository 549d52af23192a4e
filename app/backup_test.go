package app

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/workflows"
	"github.com/werk/werk/werktest"
)

func TestBackupMovesAProjectBetweenDatabases(t *testing.T) {
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {drain: 0s}\n"})
	done, waiting := s.ada.ask("call look {}", werk.Completed), s.ada.ask(`call send {"n":9007199254740993}`, werk.Waiting)
	direct, err := s.Runner.Start(t.Context(), werk.Task{Agent: "desk", Tool: "look", DryRun: true, User: werk.User{ID: adaID}})
	s.check(err)
	_, err = s.Runner.Resume(t.Context(), direct.ID)
	s.check(err)
	upload := bodyOf[werk.File](s.ada.expect(201, "POST /uploads", apitest.File("a.txt", "kept")))
	running := s.ada.begin("hold")
	<-s.model.held
	log := s.ada.expect(200, "GET /threads/"+done.Thread+"/log", nil).text

	backup := filepath.Join(t.TempDir(), "first.backup")
	_, err = s.app.Backup(t.Context(), backup)
	s.check(err)
	if _, err := s.app.Backup(t.Context(), backup); !errors.Is(err, werk.ErrInvalid) {
		t.Errorf("a backup over a file: %v", err)
	}
	for path, want := range map[string]string{backup: "already holds data", filepath.Join(s.dir, "werk.yaml"): "not from werk backup", filepath.Join(s.dir, ".werk", "werk.db"): "in use"} {
		if _, err := s.app.Restore(t.Context(), path); !errors.Is(err, werk.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("restoring %s: %v", path, err)
		}
	}

	restore := func(t *testing.T, backup, database string) *testSite {
		target := &testSite{TB: t, dir: t.TempDir(), model: &obedientModel{Model: werktest.Model{Respond: obey}, release: make(chan struct{})}}
		target.options = append(s.options[:3:3], WithDatabase(database))
		obedientModels.Store(target.dir, target.model)
		target.write("werk.yaml", siteSettings)
		target.write("agents/desk.yaml", siteAgent)
		a, err := Open(target.dir, target.options...)
		target.check(err)
		_, err = a.Restore(t.Context(), backup)
		target.check(errors.Join(err, a.Close()))
		target.start()
		t.Cleanup(func() { target.shutDown() })

		ada := &visitor{testSite: target, id: adaID, cookie: s.ada.cookie}
		if got := ada.expect(200, "GET /threads/"+done.Thread+"/log", nil).text; got != log {
			t.Errorf("the log has changed:\n%s\n%s", got, log)
		}
		ada.expect(200, "GET /files/"+upload.ID, nil).has("kept")
		ada.expect(200, "GET /runs/"+direct.ID, nil).has(`"dry_run":true`)
		ada.await(running, werk.Cancelled)
		target.ada = ada
		return target
	}
	t.Run("to SQLite", func(t *testing.T) {
		ada := restore(t, backup, "").ada
		ada.expect(200, "POST /requests/"+waiting.Pending[0].ID+"/decision", `{"decision":"approve"}`)
		if ada.await(waiting, werk.Completed); s.written() != `{"n":9007199254740993}` {
			t.Errorf("written: %s", s.written())
		}
	})
	t.Run("to PostgreSQL and back", func(t *testing.T) {
		second := filepath.Join(t.TempDir(), "second.backup")
		moved := restore(t, backup, testenv.Postgres(t))
		_, err := moved.Store.DB().Exec(`INSERT INTO werk_knowledge_uploads VALUES ('handbook', 'rules/leave.md', 7, 1, '30 days')`)
		moved.check(err)
		_, err = moved.app.Backup(t.Context(), second)
		moved.check(err)
		back := restore(t, second, "")
		if back.ada.await(waiting, werk.Waiting); back.read("knowledge/handbook/rules/leave.md") != "30 days" {
			t.Error("the uploaded document has changed")
		}
	})
	t.Run("from a newer version", func(t *testing.T) {
		store, err := sqlite.Open(t.Context(), backup)
		s.check(err)
		_, err = store.DB().Exec(`INSERT INTO werk_journal_version (version_id, is_applied) VALUES (999, true)`)
		s.check(errors.Join(err, store.Close()))
		before, _ := os.ReadFile(backup)
		_, err = s.app.Restore(t.Context(), backup)
		if after, _ := os.ReadFile(backup); !errors.Is(err, journal.ErrNewer) || string(before) != string(after) {
			t.Errorf("got %v", err)
		}
	})
}

func TestARestoreRepeatsNoWriteByItself(t *testing.T) {
	t.Parallel()
	s := &testSite{TB: t}
	open := func() (*App, *werk.Runner, *workflows.Workflow) {
		s.dir = t.TempDir()
		s.write("werk.yaml", "pools: {accounting: {teams: [accounting]}}")
		s.write("workflows/round.yaml", roundFile+"schedule: {cron: '0 8 1 1 *'}")
		a, err := Open(s.dir, WithTools("desk", s.tools()...))
		s.check(err)
		t.Cleanup(func() { _ = a.Close() })
		runner, err := a.Runner(t.Context())
		s.check(err)
		_, err = a.Records(t.Context())
		s.check(err)
		return a, runner, a.Project().Workflows.Scheduled()[0]
	}
	a, runner, round := open()
	_, err := round.Fire(t.Context(), runner, a.records, project.Operator, time.Now())
	s.check(err)
	task, err := round.Task(nil)
	s.check(err)
	run, err := runner.Start(t.Context(), task)
	s.check(err)
	run, err = runner.Advance(t.Context(), run.ID)
	s.check(err)
	_, err = runner.Decide(t.Context(), run.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: project.Operator})
	s.check(err)
	backup := filepath.Join(t.TempDir(), "backup")
	_, err = a.Backup(t.Context(), backup)
	s.check(err)

	a, runner, round = open()
	if restored, err := a.Restore(t.Context(), backup); err != nil || len(restored.Cancelled) != 1 || restored.Waiting != 0 {
		t.Errorf("the approved run would go on: %+v, %v", restored, err)
	}
	if firing, err := round.Fire(t.Context(), runner, a.records, project.Operator, time.Now().AddDate(2, 0, 0)); err != nil || firing != nil {
		t.Errorf("the schedule made up for a time after the backup: %+v, %v", firing, err)
	}
}
