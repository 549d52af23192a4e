package runcode_test

import (
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/runcode"
)

func TestCodeGetsAFileInsideAnAttachment(t *testing.T) {
	policy := runcode.Policy{Unpack: extract.Unpack}
	lint.Test(t, must(runcode.Tool(policy)))
	th := newThread(t, policy)
	th.upload("post.eml", []byte(made.Mail("Hello", "a.zip", made.ZIP("2026/b.csv", "Regal;80"))))
	run := func(path string) *werk.Outcome {
		input := `{"language":"shell","code":"cat /in/unpacked/b.csv","unpack":["` + path + `"]}`
		th.start(werk.Task{Tool: "run_code", Input: []byte(input)})
		return th.last()
	}
	contains(t, run("post.eml/a.zip/2026/b.csv"), werk.CallDone, "Regal;80")
	contains(t, run("post.eml/b.csv"), werk.CallFailed, "only a.zip")
}
