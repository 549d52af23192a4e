package journal_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
)

// BenchmarkQuestionAmongApprovals lists the one open question of an inbox that is full of approvals.
func BenchmarkQuestionAmongApprovals(b *testing.B) {
	for _, approvals := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(approvals), func(b *testing.B) {
			store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "werk.db"))
			if err != nil {
				b.Fatal(err)
			}
			defer store.Close()
			_, err = store.DB().ExecContext(b.Context(), `
				WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
				INSERT INTO werk_requests (id, thread, root, inbox, created, seq, body, kind)
				SELECT 'q' || i, 't' || i, 'r' || i, 'pool:books', i, 1, '{}', IIF(i = 0, 'question', 'approval')
				FROM n`, approvals)
			if err != nil {
				b.Fatal(err)
			}
			filter := journal.InboxFilter{Kind: werk.KindQuestion}
			filter.Open, filter.Pools, filter.Limit = true, []string{"books"}, 200
			for b.Loop() {
				if rows, err := store.Inbox(b.Context(), filter); err != nil || len(rows) != 1 {
					b.Fatalf("%d rows, %v", len(rows), err)
				}
			}
		})
	}
}
