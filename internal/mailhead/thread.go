package mailhead

import (
	"context"
	"slices"

	"github.com/werk/werk"
)

// Cause returns the start of the outermost run that a call belongs to. Outside a run it is empty.
func Cause(call *werk.Call) werk.Start {
	history := call.History()
	for i := range slices.Backward(history) {
		if start := history[i].Start; start != nil && start.Origin != werk.FromParent {
			return *start
		}
	}
	return werk.Start{}
}

// Incoming returns the mail that started the work that a call belongs to, or nil.
func Incoming(ctx context.Context, call *werk.Call) (*Header, error) {
	cause := Cause(call)
	for _, file := range cause.Attachments {
		if cause.Origin != werk.FromMail || file.Name != FileName {
			continue
		}
		raw, err := call.ReadFile(ctx, file.ID)
		if err != nil {
			return nil, err
		}
		return Read(raw)
	}
	return nil, nil
}
