package server

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/desk"
	"github.com/werk/werk/journal"
)

type inboxInput struct {
	Thread    string   `query:"thread" doc:"Of your own thread, also those that others must decide"`
	Run       string   `query:"run" doc:"The ID of a root run"`
	Kind      string   `query:"kind" enum:"approval,question,unknown_outcome,connect"`
	CanDecide bool     `query:"can_decide" doc:"Only those that you can decide"`
	Decided   bool     `query:"decided" doc:"Decided ones in place of open ones, the latest first"`
	Unseen    bool     `query:"unseen" doc:"Those that you approved, that were not carried out, and that you have not marked as seen"`
	Asked     bool     `query:"asked" doc:"Those that your own runs have put to a pool"`
	IDs       []string `query:"ids" maxItems:"500" doc:"These requests, open or decided"`
	After     string   `query:"after" doc:"The ID of the last request of the previous page"`
	Limit     int      `query:"limit" default:"50" minimum:"1" maximum:"500"`
}

// An InboxItem is a request as one caller sees it. It is exported, or the API's
// description would leave its fields out where it is embedded.
type InboxItem struct {
	journal.InboxRow
	CanDecide       bool          `json:"can_decide"`
	WhyNot          string        `json:"why_not,omitempty"`
	NobodyCanDecide bool          `json:"nobody_can_decide,omitempty" doc:"Its pool has no member who may"`
	WaitsFor        *desk.Blocker `json:"waits_for,omitempty" doc:"What keeps an approved call from running"`
}

type inboxCounts struct {
	CanDecide int `json:"can_decide"`
	Unseen    int `json:"unseen"`
}

// inboxOf selects the requests that are put to the caller or to the caller's pools.
func (s *Server) inboxOf(ctx context.Context) journal.InboxFilter {
	var filter journal.InboxFilter
	user := Caller(ctx).User()
	if user.Operator {
		return filter
	}
	filter.Owners = []string{user.ID}
	if Caller(ctx).IsAdmin() {
		filter.Owners = append(filter.Owners, accounts.Operator)
	}
	for name, pool := range s.Settings().Pools {
		if !pool.Has(user) {
			continue
		}
		filter.Pools = append(filter.Pools, name)
		if !pool.SelfApprove {
			filter.FourEyes = append(filter.FourEyes, name)
		}
	}
	return filter
}

func (s *Server) inbox(ctx context.Context, in *inboxInput) ([]InboxItem, error) {
	caller := Caller(ctx).ID
	filter := s.inboxOf(ctx)
	switch {
	case in.Unseen:
		filter = journal.InboxFilter{UnseenBy: caller}
	case in.CanDecide:
		filter.NotOwn = caller
	case in.Asked:
		filter = journal.InboxFilter{AskedBy: caller}
	case in.Decided || len(in.IDs) > 0:
		filter.Asker = caller
	case in.Thread != "":
		if _, err := s.OwnThread(ctx, in.Thread); err == nil {
			filter = journal.InboxFilter{}
		}
	}
	filter.Decided = in.Decided || in.Unseen
	filter.Open, filter.Kind = !filter.Decided, werk.RequestKind(in.Kind)
	if len(in.IDs) > 0 {
		filter.IDs, filter.Open = in.IDs, false
	}
	filter.Thread, filter.Root, filter.After, filter.Limit = in.Thread, in.Run, in.After, in.Limit
	rows, err := s.Store.Inbox(ctx, filter)
	if err == nil {
		err = checkPlace(len(rows), in.After, func() (werk.Request, error) { return s.Runner.Request(ctx, in.After) })
	}
	if err != nil {
		return nil, err
	}
	return s.items(ctx, rows)
}

func (s *Server) countInbox(ctx context.Context, _ *None) (counts inboxCounts, err error) {
	open := s.inboxOf(ctx)
	open.Open, open.NotOwn = true, Caller(ctx).ID
	counts.CanDecide, err = s.Store.CountInbox(ctx, open)
	if err == nil {
		counts.Unseen, err = s.Store.CountInbox(ctx, journal.InboxFilter{UnseenBy: Caller(ctx).ID})
	}
	return counts, err
}

// items says of each row what it means for the caller.
func (s *Server) items(ctx context.Context, rows []journal.InboxRow) ([]InboxItem, error) {
	blockers, err := s.desk.Blockers(ctx, rows)
	if err != nil {
		return nil, err
	}
	var people []accounts.Account
	items := make([]InboxItem, len(rows))
	for i, row := range rows {
		item := &items[i]
		item.InboxRow, item.CanDecide = row, row.Decision == nil
		item.Unseen = row.Unseen && row.Decision.By.ID == Caller(ctx).ID
		if blocker, waits := blockers[row.ID]; waits {
			item.WaitsFor = desk.BlockerOf(blocker, s.maySee(ctx, blocker))
		}
		refusal := s.Runner.MayDecide(row.Request, decider(ctx, row.Request))
		if refusal == nil {
			continue
		}
		item.CanDecide, item.WhyNot = false, strings.TrimPrefix(refusal.Error(), werk.ErrForbidden.Error()+": ")
		if row.Decision != nil {
			continue
		}
		if people == nil {
			people, err = s.Accounts.List(ctx)
		}
		item.NobodyCanDecide = !slices.ContainsFunc(people, func(person accounts.Account) bool {
			return !person.Disabled && s.Runner.MayDecide(row.Request, person.User()) == nil
		})
	}
	return items, err
}

const (
	// inboxPoll is how soon a page learns of a change, whichever node made it.
	inboxPoll = 300 * time.Millisecond
	// inboxOverlap is more than a change can take from getting its time to being committed.
	inboxOverlap = 3 * time.Second
	// maxInboxChanges is the most that one message tells. With more, a client loads its lists again.
	maxInboxChanges = 500
)

// followInbox sends the requests that have changed, as they then are. The ready
// event tells a client to load its lists, and so does a reload event.
func (s *Server) followInbox(ctx context.Context, _ *None) (http.HandlerFunc, error) {
	return func(w http.ResponseWriter, r *http.Request) {
		stream := s.openStream(w, r)
		defer stream.close()
		ticker := time.NewTicker(inboxPoll)
		defer ticker.Stop()
		follower := inboxFollower{server: s, polled: time.Now()}
		if _, err := follower.changed(ctx); err != nil || !stream.write([]byte(readyFrame), true) {
			return
		}
		for {
			select {
			case <-ticker.C:
			case <-stream.ctx.Done():
				return
			}
			if !follower.send(ctx, stream) {
				return // the client reconnects
			}
		}
	}, nil
}

type inboxFollower struct {
	server *Server
	polled time.Time
	known  map[journal.Change]bool
}

// changed returns the IDs of the caller's requests that have changed since it was last called.
func (f *inboxFollower) changed(ctx context.Context) ([]string, error) {
	filter := f.server.inboxOf(ctx)
	filter.Asker = Caller(ctx).ID
	asked := time.Now()
	changes, err := f.server.Store.InboxChanges(ctx, filter, asked.Sub(f.polled)+inboxOverlap)
	var ids []string
	current := make(map[journal.Change]bool, len(changes))
	for _, change := range changes {
		current[change] = true
		if !f.known[change] {
			ids = append(ids, change.Request)
		}
	}
	f.polled, f.known = asked, current
	return ids, err
}

// send reports whether the stream goes on.
func (f *inboxFollower) send(ctx context.Context, stream *eventStream) bool {
	ids, err := f.changed(ctx)
	switch {
	case err != nil || len(ids) == 0:
		return err == nil
	case !f.server.callerIsUnchanged(ctx):
		return false
	case len(ids) > maxInboxChanges:
		return stream.write([]byte("event: reload\ndata: {}\n\n"), true)
	}
	rows, err := f.server.Store.Inbox(ctx, journal.InboxFilter{IDs: ids})
	if err != nil {
		return false
	}
	items, err := f.server.items(ctx, rows)
	return err == nil && stream.send(0, items, true)
}

// callerIsUnchanged reports whether the caller still has the role and the teams with which a response began.
func (s *Server) callerIsUnchanged(ctx context.Context) bool {
	now, _, err := s.authenticate(exchangeOf(ctx).r)
	before := Caller(ctx)
	return err == nil && now.IsAdmin() == before.IsAdmin() && slices.Equal(now.Teams, before.Teams)
}

// inputSchema returns nil if the tool is gone.
func (s *Server) inputSchema(ctx context.Context, request werk.Request) json.RawMessage {
	owner, err := s.Accounts.Current(ctx, werk.User{ID: request.Owner})
	if err != nil {
		return nil
	}
	// A program or a step is no agent of the project, and has the tool of one above it.
	for _, name := range slices.Backward(request.Path) {
		agent, err := s.Folder.Agent(ctx, name, owner)
		if err != nil {
			continue
		}
		for _, tool := range agent.Tools {
			if tool.Name == request.Tool || tool.QualifiedName() == request.Tool {
				return tool.InputSchema
			}
		}
	}
	return nil
}
