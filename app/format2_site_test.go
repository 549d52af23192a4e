package app

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/memimap"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/werktest"
)

const (
	format2Password = "not-a-real-password"
	format2Secret   = "not-a-real-secret"
)

// A format2Site serves a copy of testdata/format-2. Nothing in it has a deadline, and its
// schedule is paused, so that it means the same on any date.
type format2Site struct {
	*testSite
	mailbox *memimap.Server
	// These two are from made.json.
	Token string            // Ada's
	Runs  map[string]string // IDs, by what the run stands for
}

func copyFormat2(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format-2")); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(filepath.Join(dir, "state"), filepath.Join(dir, ".werk")); err != nil {
		t.Fatal(err)
	}
	return dir
}

// firstColumn returns the answer to a query on a SQLite file.
func firstColumn(t *testing.T, path, query string) (values []string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return values
}

func serveFormat2(t *testing.T) *format2Site {
	s := &format2Site{testSite: &testSite{
		TB: t, dir: copyFormat2(t), model: &obedientModel{release: make(chan struct{})},
		options: []Option{WithLogger(slog.New(slog.DiscardHandler))},
	}}
	s.check(json.Unmarshal([]byte(s.read("made.json")), s))
	mailbox, err := memimap.Start()
	s.check(err)
	t.Cleanup(func() { mailbox.Close() })
	s.mailbox = mailbox
	s.deliver("R-17") // The trigger has had this one, under another number.
	services := httptest.NewServer(format2Services())
	t.Cleanup(services.Close)

	t.Setenv("MODEL_URL", werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: format2Reply}).URL)
	t.Setenv("SERVICES_URL", services.URL)
	t.Setenv("IMAP_URL", mailbox.URL)
	t.Setenv("HOOK_SECRET", format2Secret)
	t.Setenv("WERK_DATABASE", "")
	t.Setenv("WERK_CONNECTIONS_KEY", "")
	s.start()
	t.Cleanup(s.shutDown)
	s.nobody = &visitor{testSite: s.testSite}
	s.ada = &visitor{testSite: s.testSite, id: adaID, token: s.Token}
	s.bob, s.root = s.logIn(bobID), s.logIn(rootID)
	return s
}

// format2Reply takes a message "call TOOL JSON" as a call, and answers with the results.
func format2Reply(r *werktest.ServerRequest) werktest.ServerReply {
	for line := range strings.Lines(r.Text) {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 && words[0] == "call" {
			return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: words[1], Input: words[2]}}}
		}
	}
	answer := "Noted."
	for _, result := range r.Results {
		answer += " " + result.Text
	}
	return werktest.ServerReply{Text: answer}
}

// format2Services stands for the ticket system, the pool's chat, and the embeddings that made the stored vectors.
func format2Services() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/notices", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/tickets", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "No open tickets.") })
	mux.HandleFunc("/v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		var data []jsonObject
		for i, text := range asked.Input {
			var vector []int
			for _, vowel := range "aeiou" {
				vector = append(vector, 1+strings.Count(text, string(vowel)))
			}
			data = append(data, jsonObject{"index": i, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(jsonObject{"data": data})
	})
	return mux
}

func (s *format2Site) deliver(subject string) {
	s.mailbox.Deliver("INBOX", fmt.Appendf(nil, "From: supplier@example.com\r\nTo: office@example.com\r\n"+
		"Subject: %s\r\nMessage-ID: <%[1]s@example.com>\r\nDate: Mon, 04 Jan 2027 09:00:00 +0000\r\n\r\n"+
		"Please book this.\r\n", subject))
}

// run returns one of Ada's runs.
func (s *format2Site) run(name string) werk.Summary {
	s.Helper()
	return bodyOf[werk.Summary](s.ada.expect(200, "GET /runs/"+s.Runs[name], nil))
}

func (s *format2Site) log(name string) siteReply {
	s.Helper()
	return s.ada.expect(200, "GET /threads/"+s.run(name).Thread+"/log", nil)
}

// event returns the first event of a type in a run's thread.
func (s *format2Site) event(name string, kind werk.EventType) werk.Event {
	s.Helper()
	events, err := s.Store.Events(s.Context(), s.run(name).Thread, 0)
	s.check(err)
	at := slices.IndexFunc(events, func(e werk.Event) bool { return e.Type == kind })
	if at < 0 {
		s.Fatalf("the thread of %q has no event %s", name, kind)
	}
	return events[at]
}

// goOn sends a further message in a run's thread, and returns the answer.
func (s *format2Site) goOn(name, agent, message string) siteReply {
	s.Helper()
	task := jsonObject{"agent": agent, "thread": s.run(name).Thread, "message": message}
	run := s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", task)), werk.Completed)
	return s.ada.expect(200, "GET /runs/"+run.ID, nil)
}

func (s *format2Site) deliveries(trigger string) []records.Delivery {
	s.Helper()
	return bodyOf[[]records.Delivery](s.root.expect(200, "GET /triggers/"+trigger+"/deliveries", nil))
}

// approveAll says yes to the requests that one of Ada's runs has open, and expects it to need no more.
func (s *format2Site) approveAll(id string, requests int) {
	s.Helper()
	run := s.ada.await(werk.Summary{Run: werk.Run{ID: id}}, werk.Waiting)
	if len(run.Pending) != requests {
		s.Fatalf("%s waits for %+v, want %d requests", run.Agent, run.Pending, requests)
	}
	for _, request := range run.Pending {
		if request.Pool == "" {
			s.ada.say(werk.Approve, request)
		} else {
			s.bob.say(werk.Approve, request)
		}
	}
	s.ada.await(run, werk.Completed)
}
