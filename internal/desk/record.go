package desk

import (
	"context"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

// A Blocker is the open request behind which an approved call waits.
type Blocker struct {
	Request  string           `json:"request"`
	Kind     werk.RequestKind `json:"kind"`
	Tool     string           `json:"tool"`
	Pool     string           `json:"pool,omitempty"`
	Title    string           `json:"title,omitempty" doc:"Only for someone who may see that request"`
	TitleKey string           `json:"title_key,omitempty" doc:"As in an action"`
}

// openLookedAt bounds the open requests of one run among which a blocker is looked for.
const openLookedAt = 200

// Blockers returns, by a row's ID, the request that keeps its approved call from running.
func (d *Desk) Blockers(ctx context.Context, rows []journal.InboxRow) (map[string]werk.Request, error) {
	blockers, openByRoot := map[string]werk.Request{}, map[string][]werk.Request{}
	for i := range rows {
		row := &rows[i]
		isApproved := row.Kind == werk.KindApproval && row.Decision != nil && row.Decision.Verdict == werk.Approve
		if !isApproved || row.Outcome != nil {
			continue
		}
		open, known := openByRoot[row.Root]
		if !known {
			var err error
			open, err = d.store.Requests(ctx, werk.RequestFilter{Root: row.Root, Open: true, Limit: openLookedAt})
			if err != nil {
				return nil, err
			}
			openByRoot[row.Root] = open
		}
		at := slices.IndexFunc(open, func(other werk.Request) bool { return blocks(&other, &row.Request) })
		if at >= 0 {
			blockers[row.ID] = open[at]
		}
	}
	return blockers, nil
}

// blocks reports whether an open request stands before an approved call: it is about
// that very call, or it is about an earlier write of a run whose writes go in order.
func blocks(open, approved *werk.Request) bool {
	switch {
	case open.Run != approved.Run:
		return false
	case open.Call == approved.Call || open.Kind == werk.KindUnknownOutcome:
		return true
	}
	return open.Position > 0 && open.Position < approved.Position
}

// BlockerOf describes a request for someone who may see it or not.
func BlockerOf(request werk.Request, visible bool) *Blocker {
	blocker := &Blocker{Request: request.ID, Kind: request.Kind, Tool: request.Tool, Pool: request.Pool}
	if visible && request.Action != nil {
		blocker.Title, blocker.TitleKey = request.Action.Title, request.Action.TitleKey
	}
	return blocker
}
