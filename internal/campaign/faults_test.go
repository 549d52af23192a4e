//go:build linux

package campaign

import (
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/werk/werk/werktest"
)

// pastTheLease is how long a node stays frozen.
const pastTheLease = 8 * time.Second

// A fault may go on in the background.
type fault func(n *node, background *sync.WaitGroup)

// deck returns faults in their proportions. It begins with one of each kind, so
// that a short campaign meets them all.
func (c *campaign) deck(random *rand.Rand) []fault {
	var first, rest []fault
	add := func(weight int, f fault) {
		first, rest = append(first, f), append(rest, slices.Repeat([]fault{f}, weight-1)...)
	}
	add(12, func(n *node, _ *sync.WaitGroup) { c.kill(n, true) })
	add(10, func(*node, *sync.WaitGroup) { c.world.arm(werktest.CutStream) })
	add(8, func(*node, *sync.WaitGroup) { c.world.arm(werktest.Stall) })
	add(6, func(*node, *sync.WaitGroup) { c.world.arm(werktest.DropConnection) })
	add(15, func(*node, *sync.WaitGroup) { c.world.races.Add(1) })
	add(6, func(*node, *sync.WaitGroup) { c.world.hangUps.Add(1) })
	add(6, c.freeze)
	add(12, func(n *node, _ *sync.WaitGroup) { c.kill(n, false) })
	add(4, c.restart)
	if c.disk != "" {
		add(2, c.fillDisk)
	}
	if c.postgres != nil {
		add(15, func(*node, *sync.WaitGroup) {
			c.proxy.drop()
			c.count("fault: database connections dropped")
		})
		add(3, func(*node, *sync.WaitGroup) {
			c.postgres.Stop()
			c.postgres.Start()
			c.count("fault: database restarted")
		})
	}
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return append(first, rest...)
}

// kill may wait until a write has reached the outside and has no answer yet.
func (c *campaign) kill(n *node, duringAWrite bool) {
	n.turn.Lock()
	defer n.turn.Unlock()
	release := func() {}
	if duringAWrite {
		release = c.world.holdAWrite()
	}
	n.process.Kill()
	release()
	n.start()
	c.count("fault: kill -9")
}

func (c *campaign) restart(n *node, _ *sync.WaitGroup) {
	n.turn.Lock()
	defer n.turn.Unlock()
	n.process.Stop()
	n.start()
	c.count("fault: orderly restart")
}

func (c *campaign) freeze(n *node, background *sync.WaitGroup) {
	n.turn.Lock()
	release := c.world.holdAWrite()
	_ = n.cmd.Process.Signal(syscall.SIGSTOP)
	release()
	background.Go(func() {
		defer n.turn.Unlock()
		time.Sleep(pastTheLease)
		_ = n.cmd.Process.Signal(syscall.SIGCONT)
		c.count("fault: node frozen past its lease")
	})
}

func (c *campaign) fillDisk(*node, *sync.WaitGroup) {
	c.shrinkDisk()
	time.Sleep(1500 * time.Millisecond)
	c.growDisk()
	if c.postgres != nil { // it shuts down when it cannot write its log
		c.postgres.Stop()
		c.postgres.Start()
	}
	c.count("fault: disk full")
}
