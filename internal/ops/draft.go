package ops

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/werk/werk/internal/tooledit"
)

// DraftOf returns the edits that a tuning of this eval has kept.
func (e *Eval) DraftOf(tuned *Tuned) []tooledit.Edit { return e.editsFor(tuned.Tools...) }

// Inputs returns a key that two evals share only if the result of one can be reused for the other. Besides
// the result's fingerprint, it covers the files behind the tools and sub-agents, the names of the cases,
// the number of repeats, and today's date, which the model is told.
func (e *Eval) Inputs() string {
	today := time.Now().In(e.project.Locale.Zone).Format(time.DateOnly)
	inputs := []any{e.Fingerprint(), e.project.Digest, e.request.Model, max(e.request.Repeat, 1), today, e.Suite.Name}
	for _, c := range e.Suite.Cases {
		inputs = append(inputs, c.Name, c.Tags)
	}
	encoded, _ := json.Marshal(inputs) // only texts and a number
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
