package imap

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/tools/integrations"
)

const (
	defaultListed = 25
	maxListed     = 500
)

// arguments are those of all three kinds of tool.
type arguments struct {
	From, Subject, Text, Since, Until string
	Unread                            bool
	Limit                             int
	MessageID                         string `json:"message_id"`
	UID                               imap.UID
	Folder, To                        string
}

// begin reads a call's arguments, connects, and opens its folder. The caller closes the connection.
func (t *mailTool) begin(ctx context.Context, call *werk.Call, mode access) (*connection, arguments, error) {
	args, err := t.arguments(call)
	if err != nil {
		return nil, args, err
	}
	c, err := t.account.connect(ctx)
	if err != nil {
		return nil, args, err
	}
	if _, err := c.open(ctx, args.Folder, mode); err != nil {
		c.close()
		return nil, args, err
	}
	return c, args, nil
}

func (t *mailTool) arguments(call *werk.Call) (args arguments, err error) {
	if err := json.Unmarshal(call.Input, &args); err != nil {
		return args, err
	}
	vars := integrations.Vars(call)
	err = cmp.Or(integrations.Fill(&args.Folder, t.folder, vars), integrations.Fill(&args.To, t.to, vars))
	args.Folder = cmp.Or(args.Folder, inbox)
	return args, err
}

func (a arguments) criteria() *imap.SearchCriteria {
	criteria := &imap.SearchCriteria{NotFlag: []imap.Flag{imap.FlagDeleted}}
	fields := []imap.SearchCriteriaHeaderField{{Key: "From", Value: a.From}, {Key: "Subject", Value: a.Subject}}
	for _, field := range fields {
		if field.Value != "" {
			criteria.Header = append(criteria.Header, field)
		}
	}
	if a.Text != "" {
		criteria.Text = []string{a.Text}
	}
	if a.Unread {
		criteria.NotFlag = append(criteria.NotFlag, imap.FlagSeen)
	}
	return criteria
}

// A period holds the times of arrival that a search asks for. A zero end is open.
type period struct{ start, end time.Time }

func (a arguments) period(zone *time.Location) (p period, err error) {
	if a.Since != "" {
		p.start, err = time.ParseInLocation(time.DateOnly, a.Since, zone)
	}
	if a.Until != "" && err == nil {
		p.end, err = time.ParseInLocation(time.DateOnly, a.Until, zone)
		p.end = p.end.AddDate(0, 0, 1)
	}
	if err != nil {
		return p, fmt.Errorf("since and until must be days, such as 2027-03-01: %w", err)
	}
	return p, nil
}

// narrow asks for a day more at each end, since the server counts days in a zone of its own.
func (p period) narrow(criteria *imap.SearchCriteria) {
	if !p.start.IsZero() {
		criteria.Since = p.start.AddDate(0, 0, -1)
	}
	if !p.end.IsZero() {
		criteria.Before = p.end.AddDate(0, 0, 1)
	}
}

func (p period) holds(at time.Time) bool {
	return !at.Before(p.start) && (p.end.IsZero() || at.Before(p.end))
}

// A row is one mail in a list.
type row struct {
	MessageID string   `json:"message_id"`
	UID       imap.UID `json:"uid"`
	From      string   `json:"from"`
	Subject   string   `json:"subject"`
	Received  string   `json:"received"`
	Unread    bool     `json:"unread"`
}

func (t *mailTool) search(ctx context.Context, call *werk.Call) (werk.Result, error) {
	c, args, err := t.begin(ctx, call, readOnly)
	if err != nil {
		return werk.Result{}, err
	}
	defer c.close()
	zone := cmp.Or(t.Scope.Locale.Zone, time.UTC)
	when, err := args.period(zone)
	if err != nil {
		return werk.Result{}, err
	}
	criteria := args.criteria()
	when.narrow(criteria)
	uids, err := c.search(ctx, criteria)
	if err != nil {
		return werk.Result{}, err
	}
	slices.Reverse(uids)
	limit := min(cmp.Or(max(args.Limit, 0), defaultListed), maxListed)
	found := struct {
		Rows []row  `json:"rows"`
		Note string `json:"note,omitempty"`
	}{Rows: []row{}}
	for page := range slices.Chunk(uids, min(limit+1, batchMails)) {
		rows, err := c.rows(ctx, page, when, zone)
		if err != nil {
			return werk.Result{}, err
		}
		found.Rows = append(found.Rows, rows...)
		if len(found.Rows) > limit {
			found.Rows = found.Rows[:limit]
			found.Note = fmt.Sprintf("More than these %d match. Narrow the search, or raise limit.", limit)
			break
		}
	}
	value, err := json.Marshal(found)
	// A caller that has set the limit gets all that it asked for.
	return werk.Result{Value: value, Partial: found.Note != "" && args.Limit != limit}, err
}

func (c *connection) rows(ctx context.Context, uids []imap.UID, when period, zone *time.Location) ([]row, error) {
	section := &imap.FetchItemBodySection{
		Specifier: imap.PartSpecifierHeader, HeaderFields: []string{"From", "Subject", "Message-ID"}, Peek: true,
	}
	options := imap.FetchOptions{Flags: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{section}}
	mails, err := c.fetch(ctx, uids, options)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, uid := range uids {
		mail := mails[uid]
		if mail == nil || len(mail.BodySection) == 0 || !when.holds(mail.InternalDate) {
			continue
		}
		r := row{UID: uid, Received: mail.InternalDate.In(zone).Format(time.RFC3339)}
		r.Unread = !slices.Contains(mail.Flags, imap.FlagSeen)
		header, err := mailhead.Read(mail.BodySection[0].Bytes)
		if err != nil || mailhead.IsStandIn(header.ID()) { // A stand-in is made of the whole mail.
			header, err = c.mail(ctx, uid)
		}
		if err == nil {
			r.MessageID, r.From, r.Subject = header.ID(), header.From(), clip.To(header.Subject(), 300)
		} else {
			r.Subject = fmt.Sprintf("[%v]", err)
		}
		rows = append(rows, r)
	}
	return rows, ctx.Err()
}
