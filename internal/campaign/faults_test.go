//go:build linux

package campaign

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/werk/werk/werktest"
)

const (
	// pastTheLease is how long a node stays frozen.
	pastTheLease = 8 * time.Second
	// decksARestore spaces the restores out, since each copies the whole journal twice.
	decksARestore = 3
)

// A fault may go on in the background.
type fault func(n *node)

// deck returns faults in their proportions. It begins with one of each kind, so
// that a short campaign meets them all.
func (c *campaign) deck(random *rand.Rand, number int) []fault {
	var first, rest []fault
	add := func(weight int, f fault) {
		first, rest = append(first, f), append(rest, slices.Repeat([]fault{f}, weight-1)...)
	}
	add(12, func(n *node) { c.kill(n, true) })
	if number%decksARestore == 0 {
		add(1, c.restore)
	}
	add(6, func(*node) {
		c.startJob(repeatingJob)
		c.count("fault: model repeated and respelt its calls")
	})
	add(10, func(*node) { c.world.arm(werktest.CutStream) })
	add(8, func(*node) { c.world.arm(werktest.Stall) })
	add(6, func(*node) { c.world.arm(werktest.DropConnection) })
	add(15, func(*node) { c.world.races.Add(1) })
	add(6, func(*node) { c.world.hangUps.Add(1) })
	add(4, c.freeze)
	add(12, func(n *node) { c.kill(n, false) })
	add(4, c.restart)
	if c.disk != "" {
		add(2, c.fillDisk)
	}
	if c.postgres != nil {
		add(15, func(*node) {
			c.proxy.drop()
			c.count("fault: database connections dropped")
		})
		add(3, func(*node) {
			c.postgres.Stop()
			c.postgres.Start()
			c.count("fault: database restarted")
		})
	}
	add(1, func(*node) {
		c.startJob(oversizedJob)
		c.count("fault: oversized results")
	})
	add(3, func(*node) {
		c.world.mailFreezes.Add(1)
		c.startJob("mail")
	})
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

func (c *campaign) restart(n *node) {
	n.turn.Lock()
	defer n.turn.Unlock()
	n.process.Stop()
	n.start()
	c.count("fault: orderly restart")
}

func (c *campaign) freeze(n *node) {
	n.turn.Lock()
	release := c.world.holdAWrite()
	defer release()
	c.suspend(n, "fault: node frozen past its lease")
}

// suspend freezes a node whose turn the caller has taken, and gives that back when the node wakes.
func (c *campaign) suspend(n *node, fault string) {
	n.process.Signal(syscall.SIGSTOP)
	c.background.Go(func() {
		defer n.turn.Unlock()
		time.Sleep(pastTheLease)
		n.process.Signal(syscall.SIGCONT)
		c.count(fault)
	})
}

func (c *campaign) fillDisk(*node) {
	c.shrinkDisk()
	time.Sleep(1500 * time.Millisecond)
	c.growDisk()
	if c.postgres != nil { // it shuts down when it cannot write its log
		c.postgres.Stop()
		c.postgres.Start()
	}
	c.count("fault: disk full")
}
