//go:build linux

package campaign

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t testing.TB) string {
	dir := t.TempDir()
	args := []string{"build", "-ldflags=-s -w", "-o", filepath.Join(dir, "werk")}
	if *withoutGuard {
		guard, err := filepath.Abs("../../screen.go")
		must(t, err)
		source, err := os.ReadFile(guard)
		must(t, err)
		before, after, found := strings.Cut(string(source), "if c.phase == writing {")
		if !found {
			t.Fatal("the guard is no longer where this test looks for it")
		}
		must(t, os.WriteFile(filepath.Join(dir, "screen.go"), []byte(before+"if false {"+after), 0o600))
		replaced := map[string]string{guard: filepath.Join(dir, "screen.go")}
		overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
		must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
		args = append(args, "-overlay", filepath.Join(dir, "overlay.json"))
	}
	if out, err := exec.Command("go", append(args, "../../cmd/werk")...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "werk")
}

// A stage is a project, its database and its nodes.
type stage struct {
	t           testing.TB
	binary, dir string
	disk        string // a small file system of our own, if we may mount one
	postgres    *testenv.PostgresServer
	proxy       *proxy
	direct      string // the database's URL without the proxy
	database    string
	token       string
	nodes       []*node
	nodeEnv     []string // if set, one variable for each node
}

func newStage(
	t testing.TB, binary string, files map[string]string, onPostgres bool, nodes int, nodeEnv ...string,
) *stage {
	s := &stage{t: t, binary: binary, dir: t.TempDir(), nodeEnv: nodeEnv}
	s.mountDisk()
	if onPostgres {
		s.postgres = testenv.StartPostgresIn(t, s.disk, "max_connections=200")
		s.useNewDatabase()
	} else if s.disk != "" {
		must(t, os.Symlink(s.disk, filepath.Join(s.dir, ".werk")))
	}
	s.open(files, nodes)
	return s
}

func (s *stage) useNewDatabase() {
	s.direct = s.postgres.Database(s.t)
	address, err := url.Parse(s.direct)
	must(s.t, err)
	if s.proxy == nil {
		s.proxy = newProxy(s.t, address.Host)
	}
	address.Host = s.proxy.Addr().String()
	s.database = address.String()
}

func (s *stage) open(files map[string]string, nodes int) {
	for name, text := range files {
		must(s.t, os.MkdirAll(filepath.Join(s.dir, filepath.Dir(name)), 0o755))
		must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
	}
	token, err := s.command("token").CombinedOutput()
	s.token = strings.TrimSpace(string(token))
	if err != nil {
		s.t.Fatalf("%v: %s", err, token)
	}
	for i := range nodes {
		// Not 127.0.0.1, where another socket could take the port while the node is down.
		n := &node{stage: s, address: fmt.Sprint("127.0.0.2:", testenv.FreePort(s.t))}
		if s.nodeEnv != nil {
			n.variables = s.nodeEnv[i : i+1]
		}
		n.start()
		s.nodes = append(s.nodes, n)
	}
}

func (s *stage) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.binary, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"WERK_DATABASE=" + s.database}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (s *stage) journal() *journal.Store {
	open, where := postgres.Open, s.direct
	if s.direct == "" {
		open, where = sqlite.Open, filepath.Join(s.dir, ".werk", "werk.db")
	}
	store, err := open(s.t.Context(), where)
	must(s.t, err)
	s.t.Cleanup(func() { _ = store.Close() })
	return store
}

const roomy = "size=6g"

func (s *stage) mountDisk() {
	dir, err := os.MkdirTemp("", "werk-disk-")
	must(s.t, err)
	s.t.Cleanup(func() { _ = os.Remove(dir) })
	if err := syscall.Mount("werk", dir, "tmpfs", 0, roomy); err != nil {
		s.t.Logf("the disk will not be filled, since that needs the right to mount a tmpfs: %v", err)
		return
	}
	s.disk = dir
	s.t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
}

// shrinkDisk makes the disk just as large as what is on it.
func (s *stage) shrinkDisk() {
	for range 100 { // it may grow between the two calls
		var stat syscall.Statfs_t
		must(s.t, syscall.Statfs(s.disk, &stat))
		if syscall.Mount("werk", s.disk, "tmpfs", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", stat.Blocks-stat.Bfree)) == nil {
			return
		}
	}
	s.t.Fatal("the disk could not be shrunk")
}

func (s *stage) growDisk() {
	must(s.t, syscall.Mount("werk", s.disk, "tmpfs", syscall.MS_REMOUNT, roomy))
}

type node struct {
	stage     *stage
	address   string
	variables []string
	turn      sync.Mutex // one fault at a time
	cmd       *exec.Cmd
	process   *testenv.Process
}

// start tries again, as a supervisor would, since a node ends if another fault keeps it from its database.
func (n *node) start() {
	for giveUp := time.Now().Add(2 * time.Minute); time.Now().Before(giveUp); time.Sleep(200 * time.Millisecond) {
		n.cmd = n.stage.command("serve", "--addr", n.address)
		n.cmd.Env = append(n.cmd.Env, n.variables...)
		n.process = testenv.Start(n.stage.t, n.cmd)
		for ; n.isAlive() && time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
			if response, err := http.Get("http://" + n.address + "/readyz"); err == nil {
				_ = response.Body.Close()
				return
			}
		}
	}
	n.stage.t.Fatalf("a node does not start:\n%s", n.process.Output())
}

func (n *node) isAlive() bool { return n.cmd.Process.Signal(syscall.Signal(0)) == nil }

// A proxy stands between the nodes and the database, so that their connections can be cut.
type proxy struct {
	net.Listener
	open sync.Map
}

func newProxy(t testing.TB, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &proxy{Listener: listener}
	t.Cleanup(func() { _ = p.Close(); p.drop() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	p.open.Store(client, nil)
	defer p.open.Delete(client)
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func (p *proxy) drop() {
	for client := range p.open.Range {
		_ = client.(net.Conn).Close()
	}
}
