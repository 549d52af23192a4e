//go:build linux

package campaign

import (
	"os"
	"path/filepath"
	"time"
)

// restore makes a backup, lets the runs go further, and then loses the database
// and starts all nodes on the backup.
func (c *campaign) restore(*node) {
	c.starting.Wait() // A run that the backup lacks would be gone, with nothing left to check.
	c.restoring.Lock()
	defer c.restoring.Unlock()
	for _, n := range c.nodes {
		n.turn.Lock()
		defer n.turn.Unlock()
	}
	backup := filepath.Join(c.dir, "campaign.backup")
	c.operate("backup", backup)
	time.Sleep(time.Second)

	for _, n := range c.nodes {
		n.process.Kill()
	}
	c.era.Add(1)
	c.loseDatabase()
	c.operate("restore", backup)
	must(c, os.Remove(backup))
	for _, n := range c.nodes {
		n.start()
	}
	c.count("fault: backup restored")
}

// operate runs a command of werk that must succeed.
func (s *stage) operate(args ...string) {
	if output, err := s.command(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("werk %s: %v\n%s", args[0], err, output)
	}
}

func (s *stage) loseDatabase() {
	if s.postgres != nil {
		s.useNewDatabase()
		return
	}
	files, err := filepath.Glob(filepath.Join(s.dir, ".werk", "werk.db*"))
	must(s.t, err)
	for _, file := range files {
		must(s.t, os.Remove(file))
	}
}
