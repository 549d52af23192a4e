//go:build linux

package campaign

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	runs         = flag.Int("runs", 48, "runs in each campaign")
	faults       = flag.Int("faults", 12, "faults to inject into each campaign")
	seed         = flag.Uint64("seed", 1, "chooses the runs, the decisions and the faults")
	withoutGuard = flag.Bool("without-guard", false, "build werk so that it runs an interrupted write again; the campaign must then fail")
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

	mu     sync.Mutex
	counts map[string]int
	broken int
}

func newCampaign(t *testing.T, binary string, postgres bool, nodes int) *campaign {
	c := &campaign{T: t, counts: map[string]int{}}
	c.world = newWorld(c)
	c.stage = newStage(t, binary, c.world.project(), postgres, nodes)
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
	if c.broken++; c.broken <= 20 {
		c.Errorf(format, args...)
	}
}

// play starts the runs, with the faults spread evenly among them, and waits for all.
func (c *campaign) play() {
	began, random := time.Now(), rand.New(rand.NewPCG(*seed, 0))
	var jobs, injections sync.WaitGroup
	slots := make(chan struct{}, runsAtOnce)
	var deck []fault
	for i, injected := 0, 0; i < *runs; i++ {
		j := newJob(c, i)
		c.jobs = append(c.jobs, j)
		slots <- struct{}{}
		jobs.Go(func() {
			defer func() { <-slots }()
			j.do()
		})
		for ; injected**runs < (i+1)**faults; injected++ {
			if len(deck) == 0 {
				deck = c.deck(random)
			}
			deck[0](c.nodes[random.IntN(len(c.nodes))], &injections)
			deck = deck[1:]
		}
	}
	injections.Wait()
	jobs.Wait()
	c.Logf("%d runs in %s", *runs, time.Since(began).Round(time.Second))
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
