// Command server measures a real werk serve process on SQLite, through its HTTP
// API, against a scripted model on loopback. It reads /proc, so it needs Linux.
//
//	go run ./server [-only latency,streams,cards,results,waiting] [-werk PATH]
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var (
	binary  = flag.String("werk", "", "the binary to measure; by default it is built from the parent folder")
	only    = flag.String("only", "latency,streams,cards,results,waiting", "the measurements to take")
	streams = flag.Int("streams", 1000, "runs that stream at once")
	cards   = flag.Int("cards", 500, "calls in the long thread")
	waiting = flag.Int("waiting", 100_000, "runs that wait for an approval")
)

func main() {
	flag.Parse()
	scratch := must(os.MkdirTemp("", "werk-bench-"))
	defer os.RemoveAll(scratch)
	if *binary == "" {
		*binary = filepath.Join(scratch, "werk")
		if output, err := exec.Command("go", "build", "-C", "..", "-o", *binary, "./cmd/werk").CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, output)
		}
	}
	measurements := map[string]func(*server, *model){
		"latency": latency, "streams": streaming, "cards": longThread, "results": largeResults, "waiting": manyWaiting,
	}
	for name := range strings.SplitSeq(*only, ",") {
		if measurements[name] == nil {
			log.Panicf("there is no measurement %q", name)
		}
		func() {
			m := newModel()
			defer m.Close()
			s := newServer(filepath.Join(scratch, name), m.URL)
			defer s.stop()
			measurements[name](s, m)
			fmt.Printf("  load average %s\n", strings.Fields(string(must(os.ReadFile("/proc/loadavg"))))[0])
		}()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// spread returns the median and the 95th percentile.
func spread(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("median %.1f ms, p95 %.1f ms", times[len(times)/2].Seconds()*1000, times[len(times)*95/100].Seconds()*1000)
}

func (s *server) timeGet(token, path string, repeats int) string {
	times, cpu, size := make([]time.Duration, repeats), s.cpu(), 0
	for i := range times {
		began := time.Now()
		size = len(s.call(token, "GET", path, ""))
		times[i] = time.Since(began)
	}
	return fmt.Sprintf("%s, server CPU %.1f ms, %d kB", spread(times), (s.cpu()-cpu).Seconds()*1000/float64(repeats), size/1000)
}

func latency(s *server, m *model) {
	times, cpu := make([]time.Duration, 200), s.cpu()
	for i := range times {
		began := time.Now()
		run := s.begin("hello")
		times[i] = (<-m.asked).Sub(began)
		s.await(run, "completed")
	}
	fmt.Printf("POST to model request, %d runs in turn: %s; server CPU %.1f ms a whole run\n", len(times), spread(times), (s.cpu()-cpu).Seconds()*1000/float64(len(times)))
}

type event struct {
	Seq        int64
	Type, Text string
	Outcome    struct{ Status string }
}

// follow passes a thread's events to see until its run has ended, and checks their numbers.
func (s *server) follow(run summary, see func(event)) {
	body := s.open(s.asker, "GET", "/threads/"+run.Thread+"/events", "")
	defer body.Close()
	lines, seq := bufio.NewReader(body), int64(0)
	for {
		data, ok := strings.CutPrefix(must(lines.ReadString('\n')), "data: ")
		var e event
		if !ok || json.Unmarshal([]byte(data), &e) != nil {
			continue
		}
		if e.Seq != 0 {
			if seq++; e.Seq != seq {
				log.Panicf("event %d came in place of %d", e.Seq, seq)
			}
		}
		if see(e); e.Type == "run_ended" {
			return
		}
	}
}

// streaming has the model hold each answer after its first word until every client has got its own.
func streaming(s *server, m *model) {
	idle, began := s.memory("VmRSS"), time.Now()
	var live, done sync.WaitGroup
	var whole atomic.Int64
	live.Add(*streams)
	for range *streams {
		done.Go(func() {
			run, text := s.begin("stream"), ""
			s.follow(run, func(e event) {
				if e.Type == "delta" {
					if text == "" {
						live.Done()
					}
					text += e.Text
				}
			})
			if s.await(run, "completed"); text == strings.Repeat(word, streamedWords) {
				whole.Add(1)
			}
		})
	}
	live.Wait()
	allLive := time.Since(began)
	close(m.gate)
	done.Wait()
	fmt.Printf("%d runs streaming at once, %d words each: %d arrived whole; all were live after %.1f s; peak memory %d MiB (idle %d); server CPU %.1f s\n",
		*streams, streamedWords, whole.Load(), allLive.Seconds(), s.memory("VmHWM"), idle, s.cpu().Seconds())
}

func longThread(s *server, _ *model) {
	run := s.begin("cards")
	s.await(run, "completed")
	if n := strings.Count(string(s.call(s.asker, "GET", "/threads/"+run.Thread+"/log", "")), `"outcome":{"status":"done"`); n != *cards {
		log.Panicf("%d calls were done, not %d", n, *cards)
	}
	fmt.Printf("A thread of %d calls, as one response: %s\n", *cards, s.timeGet(s.asker, "/threads/"+run.Thread+"/log", 20))
	times := make([]time.Duration, 20)
	for i := range times {
		began := time.Now()
		s.follow(run, func(event) {})
		times[i] = time.Since(began)
	}
	fmt.Printf("  as server-sent events: %s\n", spread(times))
}

func manyWaiting(s *server, _ *model) {
	var started atomic.Int64
	var clients sync.WaitGroup
	before, began := s.memory("RssAnon"), time.Now()
	for range 64 {
		clients.Go(func() {
			for started.Add(1) <= int64(*waiting) {
				s.await(s.begin("pay"), "waiting")
			}
		})
	}
	clients.Wait()
	fmt.Printf("%d runs brought to an approval in %.0f s (server CPU %.2f ms each)\n", *waiting, time.Since(began).Seconds(), s.cpu().Seconds()*1000/float64(*waiting))
	after := s.memory("RssAnon")
	s.stop()
	s.start()
	cpu := s.cpu()
	time.Sleep(10 * time.Second)
	fmt.Printf("  memory without the binary's pages: %d MiB before, %d MiB right after, %d MiB after a restart; idle CPU %.1f%%\n",
		before, after, s.memory("RssAnon"), (s.cpu()-cpu).Seconds()*10)
	for _, page := range []struct{ name, token, path string }{
		{"the inbox", s.approver, "/requests"},
		{"an empty inbox", s.asker, "/requests"},
		{"the threads", s.asker, "/threads"},
		{"a search that finds nothing", s.asker, "/threads?search=nothing"},
		{"the audit log", s.approver, "/runs"},
		{"the audit log, filtered", s.approver, "/runs?status=failed&agent=desk"},
		{"the spend", s.approver, "/spend"},
	} {
		fmt.Printf("  %s: %s\n", page.name, s.timeGet(page.token, page.path, 40))
	}
}
