package sql

import (
	"errors"
)

// defaultCascade is enough for an order's items, and not for a customer's history.
const defaultCascade = 20

// errUncounted refuses a write that may take rows along which the database does not count.
var errUncounted = errors.New("max_cascade cannot hold; to allow it all the same, give the tool allow_cascade: true")

// A tally returns how many rows a transaction has updated or deleted so far,
// with those of its triggers and foreign keys. Inserts destroy nothing.
type tally func() (int64, error)

// sinceNow makes a tally of a counter that does not begin at zero.
func sinceNow(counter tally) (tally, error) {
	before, err := counter()
	return func() (int64, error) {
		after, err := counter()
		return after - before, err
	}, err
}
