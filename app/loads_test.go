package app

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/werktest"
)

func TestAReplacedProjectIsOpenForAsLongAsItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &testSite{TB: t, dir: t.TempDir()}
		s.write("werk.yaml", siteSettings)
		s.write("agents/desk.yaml", "model: obedient\nlimits: {time: 5h}\ntools: {integrations: [shop]}")
		s.write("integrations/shop.yaml", "type: sql\ndsn: sqlite:shop.db\ntools: {count: {effect: read, description: Counts., query: SELECT 42 AS n}}")
		s.write("evals/basics.yaml", "agent: desk\ncases: [{ask: 'call count {}', answer: '42'}]")
		db, err := sql.Open("sqlite", filepath.Join(s.dir, "shop.db"))
		s.check(err)
		s.check(db.Ping())
		s.check(db.Close())
		a, err := Open(s.dir, withObedient, WithJournal(werk.NewMemoryJournal()))
		s.check(err)
		defer a.Close()
		// Before each reply, the files are reloaded and an hour passes.
		obedientModels.Store(s.dir, &obedientModel{Model: werktest.Model{Respond: func(ctx context.Context, p *werk.Prompt) (werk.Reply, error) {
			s.check(a.Reload())
			time.Sleep(time.Hour)
			return obey(ctx, p)
		}}})

		suite, err := a.Evals().ReadSuite(filepath.Join(s.dir, "evals/basics.yaml"))
		s.check(err)
		prepared, err := a.Evals().Prepare(t.Context(), suite, ops.EvalRequest{})
		s.check(err)
		if result, err := prepared.Run(t.Context()); err != nil || result.Passed != 1 {
			t.Errorf("the eval: %v, %v", result, err)
		}

		ctx, release := context.WithCancel(t.Context())
		agent, err := a.Agent(ctx, "desk", project.Operator)
		s.check(err)
		if run, err := agent.Run(ctx, "call count {}"); err != nil || !strings.Contains(run.Text, "42") {
			t.Errorf("the run: %s, %v", run.Text, err)
		}
		release()
		if run, _ := agent.Run(t.Context(), "call count {}"); !strings.Contains(run.Text, "closed") {
			t.Errorf("after its context has ended: %s", run.Text)
		}
		if open := a.folder.OpenLoads(); open != 1 {
			t.Errorf("%d loads are open", open)
		}
	})
}
