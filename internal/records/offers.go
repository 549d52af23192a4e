package records

import (
	"context"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
)

const (
	// OfferPrefix begins the ID of each offer.
	OfferPrefix = "offer_"
	// maxOffers is how many offers of one user may wait.
	maxOffers = 100
	// maxListedOffers is how many are listed. The others follow as those are dealt with.
	maxListedOffers = 500
)

// An Offer is an owner's consent that a run, or one of its requests, may become an eval case.
type Offer struct {
	ID      string    `json:"id"`
	Owner   string    `json:"owner"`
	Thread  string    `json:"-"`
	Agent   string    `json:"agent"`
	Run     string    `json:"run"`
	Request string    `json:"request,omitempty"`
	Seq     int64     `json:"-"` // the last event that it covers
	Created time.Time `json:"created"`
}

// OfferID returns the ID that an offer of a run or request has or would have.
func OfferID(run, request string) string { return hashedID(OfferPrefix, run, request) }

// AddOffer stores an offer, in place of an earlier one of the same run or request.
func (r Records) AddOffer(ctx context.Context, o Offer) (Offer, error) {
	o.ID, o.Created = OfferID(o.Run, o.Request), time.Now().UTC()
	var others int
	err := r.queryRow(ctx, []any{&others},
		`SELECT count(*) FROM werk_case_offers WHERE owner = $1 AND id <> $2`, o.Owner, o.ID)
	if err != nil {
		return Offer{}, err
	}
	if others >= maxOffers {
		err := fmt.Errorf("%w offer: %d of yours wait already; an admin has to deal with them first",
			werk.ErrInvalid, others)
		return Offer{}, reason.With(err, "offers_full")
	}
	_, err = r.exec(ctx, `INSERT INTO werk_case_offers VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET seq = excluded.seq, created = excluded.created`,
		o.ID, o.Owner, o.Thread, o.Agent, o.Run, o.Request, o.Seq, o.Created.UnixNano())
	return o, err
}

// Offers lists an owner's offers, oldest first. An empty owner selects everybody's.
func (r Records) Offers(ctx context.Context, owner string) ([]Offer, error) {
	return r.offers(ctx, `($1 = '' OR owner = $1)`, owner)
}

// Offer returns one offer, or a werk.ErrNotFound.
func (r Records) Offer(ctx context.Context, id string) (Offer, error) {
	found, err := r.offers(ctx, `id = $1`, id)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("offer %s: %w", id, werk.ErrNotFound)
	}
	if err != nil {
		return Offer{}, err
	}
	return found[0], nil
}

// offers leaves out the offers whose thread is erased, even before Tidy has deleted them.
func (r Records) offers(ctx context.Context, condition, value string) ([]Offer, error) {
	targets := func(o *Offer) []any {
		return []any{&o.ID, &o.Owner, &o.Thread, &o.Agent, &o.Run, &o.Request, &o.Seq, intoTime{&o.Created}}
	}
	return query(ctx, r, targets, `SELECT id, owner, thread, agent, run, request, seq, created FROM werk_case_offers
		WHERE `+condition+` AND EXISTS (SELECT 1 FROM werk_threads WHERE werk_threads.id = werk_case_offers.thread)
		ORDER BY created, id LIMIT $2`, value, maxListedOffers)
}

// DeleteOffer ends an offer that was accepted, declined or withdrawn.
func (r Records) DeleteOffer(ctx context.Context, id string) error {
	_, err := r.exec(ctx, `DELETE FROM werk_case_offers WHERE id = $1`, id)
	return err
}

func (r Records) tidyOffers(ctx context.Context) error {
	_, err := r.exec(ctx, `DELETE FROM werk_case_offers
		WHERE NOT EXISTS (SELECT 1 FROM werk_threads WHERE werk_threads.id = werk_case_offers.thread)`)
	return err
}
