//go:build linux

package campaign

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	memoryCapKiB = 400 << 10
	// An oversized job reads one large result that werk must store, beside many that never end.
	largeSuffix  = "-large"
	largeMiB     = 8
	endlessDumps = 15
)

func serveDump(response http.ResponseWriter, r *http.Request) {
	response.Header().Set("Content-Type", "text/plain")
	mebibyte := []byte(strings.Repeat("A line of text.\n", 1<<16))
	endless := !strings.HasSuffix(r.URL.Path, largeSuffix)
	for sent := 0; endless || sent < largeMiB; sent++ {
		if _, err := response.Write(mebibyte); err != nil {
			return
		}
	}
}

// capMemory kills and starts again each node that passes the cap, as a container would, until ctx ends.
func (c *campaign) capMemory(ctx context.Context, n *node) {
	for ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		n.turn.Lock()
		switch {
		case n.residentKiB() > memoryCapKiB:
			n.process.Kill()
			n.start()
			c.count("nodes killed by the memory cap")
		case !n.isAlive():
			status, output := n.process.Wait(), n.process.Output()
			c.breaks("a node ended by itself, with status %d: %s", status, output[max(len(output)-4000, 0):])
			n.start()
		}
		n.turn.Unlock()
	}
}

// residentKiB leaves out the pages of the binary.
func (n *node) residentKiB() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.cmd.Process.Pid))
	_, after, _ := strings.Cut(string(status), "RssAnon:")
	number, _, _ := strings.Cut(after, "kB")
	kib, _ := strconv.Atoi(strings.TrimSpace(number))
	return kib
}
