package runcode_test

import (
	"path/filepath"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/runcode"
)

func TestAForkHasTheWorkingFolderAsItWas(t *testing.T) {
	th := newThread(t, runcode.Policy{})
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db")))
	defer store.Close()
	th.journal = store
	th.run("python", `open("small", "w").write("one")`)
	th.run("python", `open("large", "w").write("two"); print("x" * 200000)`)

	for range 2 { // The second is a fork of a fork.
		overwrite := arguments("python", `open("small", "w").write("left out")`)
		later := th.start(werk.Task{Tool: "run_code", Input: overwrite})
		th.id = must(th.runner().Fork(t.Context(), later.Thread, later.ID, werk.User{})).ID
		must(store.Purge(t.Context(), journal.PurgeFilter{Thread: later.Thread}))
		const show = `import os; print(*(open(name).read() for name in sorted(os.listdir()) if name[0] != "."))`
		contains(t, th.run("python", show), werk.CallDone, "two one")
	}
}
