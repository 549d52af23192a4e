package personal

import (
	"context"
	"fmt"
	"time"
)

// An account is what is stored, encrypted, for one user and system.
type account struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Unnamed bool      `json:"unnamed,omitempty"`
	Since   time.Time `json:"since"`
	Lapsed  bool      `json:"lapsed,omitempty"`

	Credentials  Credentials `json:"credentials,omitzero"`
	RefreshToken string      `json:"refresh_token,omitempty"`
	RenewAt      time.Time   `json:"renew_at,omitzero"`
	Client       *Client     `json:"client,omitempty"` // that obtained the token

	owner  string
	sealed string // as it was read; empty if there is no row
}

func (a *account) status() Status {
	switch {
	case a.sealed == "":
		return None
	case a.Lapsed:
		return Lapsed
	}
	return Connected
}

// lapse forgets the account's secrets, and keeps its name.
func (a *account) lapse() {
	a.Lapsed, a.Credentials, a.RefreshToken, a.Client = true, Credentials{}, "", nil
}

// place binds a value to its kind, its user and the addresses for which it was given.
func (s *System) place(kind Kind, user string) place {
	parts := []string{string(kind), user, s.Name, string(s.Method), s.Address}
	if s.Client != nil {
		parts = append(parts, s.Client.TokenURL, s.Client.ID)
	}
	return place{Slot{user, s.Name, kind}, fmt.Sprintf("%q", parts)}
}

// placeOfKept leaves the addresses out, since a change of one is among the ways in which an account lapses.
func (s *System) placeOfKept(user string) place {
	return place{Slot{user, s.Name, KindKept}, fmt.Sprintf("%q", []string{string(KindKept), user, s.Name})}
}

// load returns a user's account. One that cannot be read, since the address
// has changed or it was restored without its key, has lapsed.
func (s *System) load(ctx context.Context, user string) (*account, *openVault, error) {
	vault, err := s.Vault.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	a := &account{owner: user}
	sealed, readable, err := vault.get(ctx, s.place(KindAccount, user), a)
	a.sealed = sealed
	if sealed != "" && !readable {
		a.lapse()
	}
	return a, vault, err
}

// save stores an account in place of any other.
func (s *System) save(ctx context.Context, vault *openVault, a *account) (err error) {
	a.sealed, err = vault.put(ctx, s.place(KindAccount, a.owner), a)
	return err
}

// update stores a changed account, unless it has been replaced or disconnected since it was read.
func (s *System) update(ctx context.Context, vault *openVault, a *account) error {
	place := s.place(KindAccount, a.owner)
	sealed, err := vault.seal(place, a)
	if err == nil {
		_, err = vault.Swap(ctx, place.Slot, a.sealed, sealed)
	}
	return err
}

// Keep stores a value beside a user's account, such as the list of their tools.
// The value stays readable while the account has lapsed.
func (s *System) Keep(ctx context.Context, user string, value any) error {
	vault, err := s.Vault.open(ctx)
	if err == nil {
		_, err = vault.put(ctx, s.placeOfKept(user), value)
	}
	return err
}

// Kept reads what [System.Keep] has stored, if anything.
func (s *System) Kept(ctx context.Context, user string, into any) error {
	vault, err := s.Vault.open(ctx)
	if err == nil {
		_, _, err = vault.get(ctx, s.placeOfKept(user), into)
	}
	return err
}
