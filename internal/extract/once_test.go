package extract

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestCallsAtOnceShareOneResult(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	key := resultKey{job: t.Name() + time.Now().String()}
	var runs atomic.Int32
	produce := func() ([]byte, error) {
		runs.Add(1)
		return []byte("text"), nil
	}
	read := func() {
		if got, err := once(t.Context(), key, produce); string(got) != "text" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(read)
	}
	callers.Wait()
	if err := os.WriteFile(key.path(), []byte("cut"), 0o600); err != nil {
		t.Fatal(err)
	}
	read()
	if runs.Load() != 2 {
		t.Errorf("%d runs; want one, and one more for the damaged result", runs.Load())
	}
}

func TestPruningKeepsTheNewestResultsThatFit(t *testing.T) {
	for room, want := range map[int64]int{15: 1, 1000: 2} {
		folder := t.TempDir()
		for name, age := range map[string]time.Duration{"a": 0, "b": time.Hour, "c": resultLife + time.Hour} {
			path := filepath.Join(folder, name)
			err := errors.Join(os.WriteFile(path, make([]byte, 10), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
			if err != nil {
				t.Fatal(err)
			}
		}
		prune(folder, room, resultLife)
		if left, _ := os.ReadDir(folder); len(left) != want || left[0].Name() != "a" {
			t.Errorf("with room for %d bytes, %v are left", room, left)
		}
	}
}

func TestResultsAreForgottenAfterTheRetention(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	old, recent := resultKey{job: "old"}, resultKey{job: "recent"}
	old.store([]byte("a"))
	recent.store([]byte("b"))
	if err := os.Chtimes(old.path(), time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
		t.Fatal(err)
	}
	ForgetUnused(24 * time.Hour)
	_, hasOld := old.load()
	_, hasRecent := recent.load()
	if hasOld || !hasRecent {
		t.Errorf("the old result is kept: %v; the recent one: %v", hasOld, hasRecent)
	}
}
