package dispatch

import (
	"testing"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal/postgres"
)

func TestTheQueueKeepsClearOfAProgramsOwnRiver(t *testing.T) {
	store, err := postgres.Open(t.Context(), testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	pool := postgres.Pool(store)
	for range 2 {
		if _, err := River(t.Context(), Config{}, pool); err != nil {
			t.Fatal(err)
		}
	}
	var schemas string
	err = pool.QueryRow(t.Context(), `SELECT string_agg(DISTINCT schemaname, ' ') FROM pg_tables WHERE tablename LIKE 'river%'`).Scan(&schemas)
	if err != nil || schemas != "werk_queue" {
		t.Errorf("River's tables are in %q: %v", schemas, err)
	}
}
