package personal

import (
	"context"

	"github.com/werk/werk"
)

// A Slot is the place of one encrypted value.
type Slot struct {
	User, System string
	Kind         Kind
}

// Kind says what a slot holds.
type Kind string

// The kinds of slot.
const (
	KindAccount Kind = "account"
	KindLogin   Kind = "login" // an OAuth login that has begun and not come back
	KindKept    Kind = "kept"  // see [System.Keep]
)

// A Store holds encrypted values for all nodes, and has no key to them. Package sqlstore has one.
type Store interface {
	// Get returns "" for an empty slot.
	Get(ctx context.Context, slot Slot) (sealed string, _ error)
	Put(ctx context.Context, slot Slot, sealed string) error
	// Swap replaces a value, unless it is no longer the old one. An empty new one empties the slot.
	Swap(ctx context.Context, slot Slot, old, sealed string) (swapped bool, _ error)
	// Count returns how many users have an account for a system.
	Count(ctx context.Context, system string) (int, error)

	// Fingerprint returns that of the key with which values are stored, or "".
	Fingerprint(ctx context.Context) (string, error)
	// RecordFingerprint does nothing if there is one already.
	RecordFingerprint(ctx context.Context, fingerprint string) error

	// Claim and Release are those of a [werk.Journal].
	Claim(ctx context.Context, claim werk.Claim) error
	Release(ctx context.Context, claim werk.Claim) error
}
