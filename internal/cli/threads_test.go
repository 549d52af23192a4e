package cli

import (
	"path/filepath"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/memory"
	"github.com/werk/werk/werktest"
)

func TestThreadsForksAndNotesFromTheCommandLine(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if len(r.Results) > 0 {
			return werktest.ServerReply{Text: "Noted."}
		}
		return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "remember", Input: `{"text":"Likes tea"}`}}}
	})
	o.write("agents/keeper.yaml", "{model: claude-sonnet-5-6, tools: {memory: true}}")
	run := lastLine[werk.Summary](o.werk(0, "run", "keeper", "Keep it in mind", "--json", "--language", "de"))
	o.werk(2, "run", "keeper", "Read it", "--attach", filepath.Join(o.dir, "werk.yaml")).has("no tool that reads files")

	o.werk(0, "threads", "rename", run.Thread, "Drinks")
	o.werk(0, "threads", "--search", "drinks tea").has(run.Thread, "Drinks")
	o.werk(0, "fork", run.Thread, "--before", run.ID).has("werk chat keeper --thread", "still stand", "remember")

	id := lastLine[[]memory.Note](o.werk(0, "memory", "--json"))[0].ID
	o.werk(0, "memory", "edit", id, "Likes", "coffee")
	o.werk(0, "memory").has("Likes coffee")
	o.werk(0, "memory", "forget", id)
	o.werk(0, "memory").has("no notes")
}
