//go:build linux

package campaign

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
)

var (
	oldMails   = flag.Int("old-mails", 1000, "mails that are in the mailbox before its trigger is first served")
	backlog    = flag.Int("backlog", 300, "mails that arrive while the server is down")
	timedMails = flag.Int("timed-mails", 40, "mails that arrive one by one")
)

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func (n *node) peakMiB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.cmd.Process.Pid))
	must(n.stage.t, err)
	kib, _ := strconv.ParseFloat(string(peakLine.FindSubmatch(status)[1]), 64)
	return kib / 1024
}

// BenchmarkMailbox serves a mailbox on Dovecot with one node on SQLite, and mails of 9 KB. Run it with -benchtime 1x.
func BenchmarkMailbox(b *testing.B) {
	dovecot := testenv.Dovecot(b, testenv.DovecotOptions{})
	dovecot.Preload(b, *oldMails, func(i int) []byte { return fmt.Appendf(nil, "Subject: old %d\r\n\r\nOld.\r\n", i) })
	dovecot.Count(b, "INBOX") // Dovecot indexes them now, as it long would have.
	s := &stage{t: b, binary: build(b), dir: b.TempDir()}
	s.open(triggerProject(dovecot.URL), 1)
	began := time.Now()
	s.awaitTriggers()
	n, store := s.nodes[0], s.journal()
	b.ReportMetric(time.Since(began).Seconds(), "s-until-served")
	b.ReportMetric(n.peakMiB(), "MiB-with-old-mails")

	var delays []float64
	for i := range *timedMails {
		sent := time.Now()
		dovecot.Deliver(b, "INBOX", numberedMail(i))
		awaitRuns(b, store, i+1)
		newest, err := store.Runs(b.Context(), werk.RunFilter{Limit: 1})
		must(b, err)
		delays = append(delays, newest[0].Started.Sub(sent).Seconds())
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)*95/100], "s-to-start-p95")

	n.process.Stop()
	total := *timedMails + *backlog
	var mails [][]byte
	for i := *timedMails; i < total; i++ {
		mails = append(mails, numberedMail(i))
	}
	dovecot.Deliver(b, "INBOX", mails...)
	began = time.Now()
	n.start()
	awaitRuns(b, store, *timedMails+*backlog/5)
	b.ReportMetric(n.peakMiB(), "MiB-after-a-fifth")
	awaitRuns(b, store, total)
	b.ReportMetric(n.peakMiB(), "MiB-after-backlog")
	b.ReportMetric(float64(*backlog)/time.Since(began).Seconds(), "mails/s")
	runs, err := store.Runs(b.Context(), werk.RunFilter{})
	if err != nil || len(runs) != total {
		b.Errorf("%d runs for %d mails: %v", len(runs), total, err)
	}
}
