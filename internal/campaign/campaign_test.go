//go:build linux

package campaign

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	runs         = flag.Int("runs", 48, "runs in each campaign")
	faults       = flag.Int("faults", 16, "faults to inject into each campaign")
	seed         = flag.Uint64("seed", 1, "chooses the runs, the decisions and the faults")
	within       = flag.Duration("within", time.Hour, "start no run after this time, and audit those so far")
	withoutGuard = flag.Bool("without-guard", false, "build a werk that runs an interrupted write again, and must fail")
)

const runsAtOnce = 200

func TestCampaign(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the binary and waits for leases to run out")
	}
	binary := build(t)
	for name, nodes := range map[string]int{"postgres": 3, "sqlite": 1} {
		t.Run(name, func(t *testing.T) {
			c := newCampaign(t, binary, name == "postgres", nodes)
			t.Parallel()
			c.play()
			c.audit()
		})
	}
}

type campaign struct {
	*testing.T
	*stage
	world *world
	jobs  []*job

	slots                         chan struct{} // one for each job under way
	starting, working, background sync.WaitGroup
	// restoring is locked from a backup until it has been restored, and era counts the restores.
	restoring sync.RWMutex
	era       atomic.Int64

	mu     sync.Mutex
	counts map[string]int
	broken int
}

func newCampaign(t *testing.T, binary string, postgres bool, nodes int) *campaign {
	c := &campaign{T: t, counts: map[string]int{}, slots: make(chan struct{}, runsAtOnce)}
	c.world = newWorld(c)
	var postboxes []string
	for node := range nodes {
		postboxes = append(postboxes, c.startPostbox(node))
	}
	c.stage = newStage(t, binary, c.world.project(), postgres, nodes, postboxes...)
	return c
}

func (c *campaign) count(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[what]++
}

// breaks reports a broken rule.
func (c *campaign) breaks(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken++
	c.counts["broken: "+format]++
	if c.broken <= 20 {
		c.Errorf(format, args...)
	}
}

// play starts the runs, with the faults spread evenly among them, and waits for all.
func (c *campaign) play() {
	began, random := time.Now(), rand.New(rand.NewPCG(*seed, 0))
	capped, lift := context.WithCancel(c.Context())
	var caps sync.WaitGroup
	defer caps.Wait()
	defer lift()
	for _, n := range c.nodes {
		caps.Go(func() { c.capMemory(capped, n) })
	}
	var deck []fault
	injected, decks := 0, 0
	for started := 1; started <= *runs && time.Since(began) < *within; started++ {
		c.startJob("")
		for ; injected < started**faults / *runs; injected++ {
			if len(deck) == 0 {
				deck = c.deck(random, decks)
				decks++
			}
			deck[0](c.nodes[random.IntN(len(c.nodes))])
			deck = deck[1:]
		}
		if started%1000 == 0 {
			c.Logf("%d runs started after %s", started, time.Since(began).Round(time.Second))
		}
	}
	c.working.Wait()
	c.background.Wait()
	c.Logf("%d runs in %s", len(c.jobs), time.Since(began).Round(time.Second))
}

// startJob starts a job of any kind if that is empty.
func (c *campaign) startJob(kind string) {
	j := newJob(c, len(c.jobs), kind)
	c.jobs = append(c.jobs, j)
	c.slots <- struct{}{}
	c.starting.Add(1)
	c.working.Go(func() {
		defer func() { <-c.slots }()
		j.do()
	})
}

func (c *campaign) report() {
	var lines []string
	injected := 0
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		lines = append(lines, fmt.Sprintf("%7d %s", c.counts[what], what))
		if strings.HasPrefix(what, "fault") {
			injected += c.counts[what]
		}
	}
	c.Logf("%d faults, %d broken rules\n%s", injected, c.broken, strings.Join(lines, "\n"))
}
