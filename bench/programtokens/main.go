// Command programtokens counts what four jobs are billed with direct calls on an
// earlier werk, and with programs on this one. The model is a script, each way at
// its best, so this measures the harness and not a model.
//
//	go run ./programtokens -before OLD_BINARY -after NEW_BINARY
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/werk/werk/werktest"
)

func main() {
	before := flag.String("before", "", "a werk binary without programs")
	after := flag.String("after", "", "a werk binary with programs")
	flag.Parse()
	if *before == "" || *after == "" {
		log.Fatal("name both binaries; see -h")
	}
	fmt.Println("| Job | Way | Requests | Tokens in | Tokens out | Cents | Ratio |\n|-|-|-|-|-|-|-|")
	for _, job := range jobs() {
		direct := measure(*before, job, job.direct, false)
		row := func(way string, b bill) {
			fmt.Printf("| %s | %s | %d | %d | %d | %.3f | %.3f |\n",
				job.name, way, b.requests, b.input, b.output, b.usd*100, b.usd/direct.usd)
		}
		row("direct, before", direct)
		row("direct, now", measure(*after, job, job.direct, false))
		row("with programs", measure(*after, job, job.withPrograms, true))
	}
}

// A script is the model's part in a job.
type script func(*werktest.ServerRequest) werktest.ServerReply

// measure runs a job in a new project, and checks that it was done.
func measure(binary string, job job, play script, programs bool) bill {
	dir := must(os.MkdirTemp("", "werk-bench"))
	defer os.RemoveAll(dir)
	db := writeProject(dir, programs)
	defer db.Close()

	var session session
	defer func() { session.close() }()
	var replies []werktest.ServerReply
	server := werktest.NewServer(&session, werktest.ServerConfig{
		Reply: func(request *werktest.ServerRequest) werktest.ServerReply {
			for _, result := range request.Results {
				if result.IsError {
					log.Fatalf("%s: %s failed: %s", job.name, result.Tool, result.Text)
				}
			}
			replies = append(replies, play(request))
			return replies[len(replies)-1]
		},
	})
	command := exec.Command(must(filepath.Abs(binary)), "-C", dir, "run", "office", job.message)
	command.Env = []string{"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=none", "HOME=" + dir}
	if output, err := command.CombinedOutput(); err != nil {
		log.Fatalf("%s: %v\n%s", job.name, err, output)
	}
	if err := job.check(db, server.Requests()); err != nil {
		log.Fatalf("%s was not done: %v", job.name, err)
	}
	return billOf(server.Requests(), replies, job.warm)
}

// A session stands for the test that the strict server expects.
type session struct{ close func() }

func (*session) Errorf(format string, args ...any) { log.Fatalf(format, args...) }
func (s *session) Cleanup(stop func())             { s.close = stop }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
