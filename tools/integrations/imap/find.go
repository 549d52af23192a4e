package imap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/emersion/go-imap/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/mailhead"
)

// maxCandidates bounds the mails that are downloaded to find one by its ID.
const maxCandidates = 50

var errTooLarge = fmt.Errorf("the mail is larger than %d MB; open it in a mail program", MaxMailBytes>>20)

// mail downloads one mail.
func (c *connection) mail(ctx context.Context, uid imap.UID) (*mailhead.Header, error) {
	contents, err := c.content(ctx, []imap.UID{uid}, imap.PartSpecifierNone)
	switch {
	case err != nil:
		return nil, err
	case contents[uid] == nil:
		return nil, errors.New("the mail is no longer there")
	}
	return mailhead.Read(contents[uid])
}

// A match is a mail in the open folder, with the UIDs of all its copies there.
type match struct {
	*mailhead.Header
	uids []imap.UID
}

// find returns the mail that a call names. Anyone can repeat a Message-ID, so where different mails
// share one, it takes the one that started the run, or else has the caller choose by UID.
func (c *connection) find(ctx context.Context, call *werk.Call, args arguments) (match, error) {
	id, err := mailhead.ParseID(args.MessageID)
	if err != nil {
		return match{}, fmt.Errorf("message_id: %w", err)
	}
	uids, err := c.candidates(ctx, id, args.UID)
	if err != nil {
		return match{}, err
	}
	incoming, err := mailhead.Incoming(ctx, call)
	if err != nil {
		return match{}, err
	}
	wanted := ""
	if incoming != nil && incoming.ID() == id && args.UID == 0 {
		wanted = incoming.Key()
	}
	var found match
	copies := map[string][]imap.UID{}
	for _, uid := range uids {
		header, err := c.mail(ctx, uid)
		if err != nil && !errors.Is(err, mailhead.ErrNotMail) {
			return match{}, err
		}
		if err != nil || header.ID() != id { // The server also finds IDs that merely contain it.
			continue
		}
		key := header.Key()
		if wanted == "" || key == wanted {
			copies[key] = append(copies[key], uid)
			found = match{header, copies[key]}
		}
	}
	switch len(copies) {
	case 0:
		return match{}, fmt.Errorf("%s has no mail with the message_id %s", args.Folder, id)
	case 1:
		return found, nil
	}
	all := slices.Concat(slices.Collect(maps.Values(copies))...)
	slices.Sort(all)
	return match{}, fmt.Errorf("different mails have this message_id; give one of their uids %v", all)
}

// candidates returns the newest mails that may have an ID.
func (c *connection) candidates(ctx context.Context, id string, uid imap.UID) ([]imap.UID, error) {
	if uid != 0 {
		return c.search(ctx, &imap.SearchCriteria{UID: []imap.UIDSet{imap.UIDSetNum(uid)}})
	}
	criteria := &imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: id}}}
	if mailhead.IsStandIn(id) {
		criteria.Header[0].Value = "@"
		criteria = &imap.SearchCriteria{Not: []imap.SearchCriteria{*criteria}}
	}
	uids, err := c.search(ctx, criteria)
	return uids[max(len(uids)-maxCandidates, 0):], err
}
