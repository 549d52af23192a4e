package app

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/testenv"
)

// secondNode serves a copy of the project on the same database, with the same model and tools.
func (s *testSite) secondNode(moreFiles ...string) *testSite {
	node := &testSite{TB: s.TB, dir: s.TempDir(), options: s.options, model: &obedientModel{release: make(chan struct{})}}
	obedientModels.Store(node.dir, s.model)
	for _, name := range append(moreFiles, "werk.yaml", "agents/desk.yaml") {
		node.write(name, s.read(name))
	}
	node.start()
	s.Cleanup(func() { node.shutDown() })
	node.ada, node.bob, node.root = node.logIn(adaID), node.logIn(bobID), node.logIn(rootID)
	return node
}

// holdOn has this node advance a run up to the middle of its answer.
func (s *testSite) holdOn() werk.Summary {
	for {
		run, err := s.Runner.Start(s.Context(), werk.Task{Agent: "desk", Message: "hold", User: werk.User{ID: adaID}})
		s.check(err)
		go func() { _, _ = s.Runner.Advance(context.Background(), run.ID) }()
		<-s.model.held
		if _, here := s.Runner.Hub().News(run.Thread); here {
			return run
		}
		s.model.release <- struct{}{} // the other node's sweep was quicker
	}
}

func TestNodes(t *testing.T) {
	database := testenv.StartPostgres(t)
	pair := func(t *testing.T, settings string) (a, b *testSite) {
		a = newTestSite(t, map[string]string{"werk.yaml": siteSettings + settings}, WithDatabase(database.Database(t)))
		return a, a.secondNode()
	}

	t.Run("any node takes any request", func(t *testing.T) {
		a, b := pair(t, "")
		file := bodyOf[werk.File](a.ada.expect(201, "POST /uploads", apitest.File("a.txt", "shared")))
		b.ada.expect(200, "GET /files/"+file.ID, nil).has("shared")

		run := a.ada.ask(`call pay {"n":1}`, werk.Waiting)
		b.bob.expect(200, "POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`)
		a.bob.expect(409, "POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`)
		if b.ada.await(run, werk.Completed); a.written() != `{"n":1}` {
			t.Errorf("written: %s", a.written())
		}

		// Someone who joins in mid-answer on the other node gets all of its text.
		run = a.holdOn()
		stream := b.ada.follow(run.Thread, "0")
		defer stream.body.Close()
		first := stream.until(werk.EventDelta)
		a.model.release <- struct{}{}
		text := first[len(first)-1].Text + "|"
		for _, e := range stream.until(werk.EventReply) {
			text += e.Text
		}
		if text != "First half, |second half." {
			t.Errorf("the deltas were %q", text)
		}

		run = a.holdOn()
		b.ada.expect(200, "POST /runs/"+run.ID+"/cancel", nil).has(`"cancelled"`)
		<-a.model.aborted
	})

	t.Run("a node that has just started gives a patch, unless it is alone", func(t *testing.T) {
		alone := newTestSite(t, nil, WithDatabase(database.Database(t)))
		alone.root.expect(201, "POST /agents", `{"name":"first","copy_of":"desk"}`).has(`"saved":true`)
		alone.secondNode().root.expect(201, "POST /agents", `{"name":"second","copy_of":"desk"}`).
			has(`"saved":false`, `"unsavable":"several_nodes"`)
		alone.root.expect(422, "POST /knowledge", `{"name":"docs"}`).has("source_on_one_node")
	})

	t.Run("another role learns nothing by listening", func(t *testing.T) {
		a, b := pair(t, "")
		_, err := a.Store.DB().Exec(`CREATE ROLE neighbour LOGIN`)
		a.check(err)
		neighbour, err := pgx.Connect(t.Context(), strings.Replace(a.app.Project().Database, "werk@", "neighbour@", 1))
		a.check(err)
		defer neighbour.Close(t.Context())
		_, err = neighbour.Exec(t.Context(), `LISTEN werk`)
		a.check(err)
		if _, err = neighbour.Exec(t.Context(), `SELECT * FROM werk_relay`); err == nil {
			t.Error("the key can be read")
		}

		run := a.holdOn()
		stream := b.ada.follow(run.Thread, "0")
		defer stream.body.Close()
		stream.until(werk.EventDelta)
		_, err = a.Store.DB().Exec(`NOTIFY werk, 'end'`)
		a.check(err)
		for count := 0; ; count++ {
			heard, err := neighbour.WaitForNotification(t.Context())
			if a.check(err); heard.Payload == "end" && count > 0 {
				break
			}
			decoded, _ := base64.StdEncoding.DecodeString(heard.Payload)
			if text := heard.Payload + string(decoded); strings.Contains(text, "First half") || strings.Contains(text, run.Thread) {
				t.Fatalf("heard %s", text)
			}
		}
	})

	t.Run("a schedule and a notice fire once", func(t *testing.T) {
		heard := make(chan string, 100)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var notice struct{ Requests []noticedRequest }
			_ = json.NewDecoder(r.Body).Decode(&notice)
			for _, request := range notice.Requests {
				heard <- request.ID
			}
		}))
		defer hook.Close()
		const payday = "workflows/payday.yaml"
		a := newTestSite(t, map[string]string{
			"werk.yaml": strings.Replace(siteSettings, "[accounting]", fmt.Sprintf("[accounting], notify: {webhook: %q}", hook.URL), 1),
			payday:      "steps: [{id: pay, tool: desk.pay}]\nschedule: {cron: '0 8 1 1 *', as: ada@example.com}",
		}, WithDatabase(database.Database(t)))
		nodes := []*testSite{a, a.secondNode(payday), a.secondNode(payday)}
		// race has every node do a chore several times at once, beside its own timer.
		race := func(chore func(*testSite) error) {
			var group errgroup.Group
			for _, node := range slices.Repeat(nodes, 4) {
				group.Go(func() error { return chore(node) })
			}
			a.check(group.Wait())
		}
		notify := func(node *testSite) error {
			return node.jobs.NewNotifier().Notify(t.Context(), time.Now())
		}
		race(func(node *testSite) error { return node.jobs.FireSchedules(t.Context(), time.Now()) })

		for year := 1; year <= 3; year++ {
			fire := func(node *testSite) error {
				return node.jobs.FireSchedules(t.Context(), time.Date(time.Now().Year()+year+1, 6, 1, 0, 0, 0, 0, time.UTC))
			}
			race(fire)
			var inbox []werk.Request
			a.eventually("the run asked", func() bool {
				inbox = bodyOf[[]werk.Request](a.bob.expect(200, "GET /requests", nil))
				return len(inbox) > 0
			})
			a.eventually("the notice was noted", func() bool {
				race(notify)
				told, err := a.Told(t.Context(), inbox[0].ID, records.ByWebhook)
				return err == nil && len(told) > 0
			})
			race(notify)
			if got := <-heard; got != inbox[0].ID || len(heard) > 0 {
				t.Fatalf("year %d: heard %s and %d more, want %s", year, got, len(heard), inbox[0].ID)
			}
			nodes[year%3].bob.expect(200, "POST /requests/"+inbox[0].ID+"/decision", `{"decision":"approve"}`)
			a.ada.await(werk.Summary{Run: werk.Run{ID: inbox[0].Root}}, werk.Completed)
			race(fire)
			runs, err := a.Store.Runs(t.Context(), werk.RunFilter{Owner: adaID})
			if a.check(err); len(runs) != year || strings.Count(a.written(), "{}") != year {
				t.Fatalf("year %d: %d runs wrote %s", year, len(runs), a.written())
			}
		}
	})

	t.Run("nodes whose files differ say so", func(t *testing.T) {
		a, b := pair(t, "")
		a.root.expect(200, "GET /project", nil).lacks("differ")
		b.write("agents/desk.yaml", siteAgent+"instructions: Be brief.\n")
		a.eventually("the difference shows", func() bool { return strings.Contains(a.root.expect(200, "GET /project", nil).text, "files differ") })
	})

	t.Run("a change to the files is given as a patch", func(t *testing.T) {
		a, _ := pair(t, "")
		a.eventually("the other node is known", func() bool {
			return strings.Contains(a.root.expect(200, "DELETE /agents/desk?preview=true", nil).text, "several_nodes")
		})
		a.root.expect(200, "DELETE /agents/desk", nil).has(`"saved":false`, "deleted file mode")
		if a.read("agents/desk.yaml") != siteAgent {
			t.Error("one node has changed its files")
		}
	})

	t.Run("a flood is refused and holds up only its owner", func(t *testing.T) {
		a := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {max_runs: 1, max_queued: 8}\n"}, WithDatabase(database.Database(t)))
		a.ada.begin("hold")
		<-a.model.held
		for range 8 {
			a.ada.begin("hold")
		}
		a.ada.expect(429, "POST /runs", jsonObject{"agent": "desk", "message": "one more"})
		bobs := a.bob.begin("Hello")
		for range 4 { // the first few of any owner have the same priority
			a.model.release <- struct{}{}
			<-a.model.held
		}
		a.bob.await(bobs, werk.Completed)
	})

	t.Run("a rate limit on one node pauses the other", func(t *testing.T) {
		a, b := pair(t, "")
		a.write("agents/desk.yaml", siteAgent+"# changed\n")
		b.eventually("the nodes hear each other", func() bool { return len(b.app.otherNodes()) > 0 })
		a.app.relay.OnEvent(werk.Event{Type: werk.EventRetry, Pause: &werk.Pause{Model: "scripted", For: time.Hour}})
		b.eventually("a run on the other node is held back", func() bool {
			run, err := b.Runner.Start(t.Context(), werk.Task{Agent: "desk", Message: "Hi", User: werk.User{ID: adaID}})
			b.check(err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			run, err = b.Runner.Advance(ctx, run.ID)
			_, _ = b.Runner.Cancel(t.Context(), run.ID, werk.User{})
			return errors.Is(err, context.DeadlineExceeded) && run.Steps == 0
		})
	})
}
