package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
)

// What holds for every journal is tested in package journal. These are the ways in which a server can be set up.
func TestServers(t *testing.T) {
	server := testenv.StartPostgres(t, "synchronous_commit=off")
	opened := func(t *testing.T, url string) *journal.Store {
		store, err := Open(t.Context(), url)
		must(t, err)
		t.Cleanup(func() { store.Close() })
		return store
	}
	exec := func(t *testing.T, store *journal.Store, statement string) {
		_, err := Pool(store).Exec(t.Context(), statement)
		must(t, err)
	}
	claim := werk.Claim{Key: "key", Holder: "holder"}

	t.Run("a commit waits for the disk, whatever the server's default", func(t *testing.T) {
		store := opened(t, server.Database(t))
		exec(t, store, `ALTER TABLE werk_claims ADD COLUMN mode TEXT DEFAULT current_setting('synchronous_commit') CHECK (mode = 'on')`)
		must(t, store.Claim(t.Context(), claim))
	})
	t.Run("a scrub frees the deleted rows of any table of werk's, and of no other", func(t *testing.T) {
		store := opened(t, server.Database(t))
		for _, table := range []string{"werk_further", "invoices"} {
			exec(t, store, `CREATE TABLE `+table+` WITH (autovacuum_enabled = off) AS SELECT 'secret' AS text`)
			exec(t, store, `DELETE FROM `+table)
		}
		must(t, store.Scrub(t.Context()))
		var ours, theirs int
		const sizes = `SELECT pg_relation_size('werk_further'), pg_relation_size('invoices')`
		must(t, Pool(store).QueryRow(t.Context(), sizes).Scan(&ours, &theirs))
		if ours != 0 || theirs == 0 {
			t.Errorf("werk's table has %d bytes, and the other %d", ours, theirs)
		}
	})
	t.Run("connections to a server that has stopped taking writes are dropped", func(t *testing.T) {
		store := opened(t, server.Database(t)+"&pool_max_conns=1")
		exec(t, store, `SET default_transaction_read_only = on`)
		if store.Claim(t.Context(), claim) == nil {
			t.Fatal("the connection took a write")
		}
		must(t, store.Claim(t.Context(), claim))
	})
	t.Run("a pooler must be in session mode", func(t *testing.T) {
		database := server.Database(t)
		if _, err := Open(t.Context(), testenv.PgBouncer(t, database, "transaction")); !strings.Contains(fmt.Sprint(err), "transaction mode") {
			t.Errorf("got %v", err)
		}
		must(t, opened(t, testenv.PgBouncer(t, database, "session")).Claim(t.Context(), claim))
	})
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}
