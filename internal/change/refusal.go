package change

import (
	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
)

// A Refusal says why a change cannot be made. It is a werk.ErrInvalid, and holds no secret.
type Refusal struct {
	Message string
	Details []string // a line for each mistake, if there may be several
	Reason  *reason.Reason
}

func (r *Refusal) Error() string        { return r.Message }
func (r *Refusal) Is(target error) bool { return target == werk.ErrInvalid }

// Refuse returns a refusal with a code for translations, whose parameters are names and values in turn.
func Refuse(code, message string, params ...string) *Refusal {
	return &Refusal{Message: message, Reason: reason.New(code, params...)}
}
