package accounts_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
)

func TestOnSQLite(t *testing.T) {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
	testAccounts(t, ok(t, store, err))
}

func TestOnPostgres(t *testing.T) {
	store, err := postgres.Open(t.Context(), testenv.Postgres(t))
	testAccounts(t, ok(t, store, err))
}

func ok[T any](t *testing.T, value T, err error) T {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
	return value
}

// race returns how many of several attempts at once succeed.
func race(attempts int, attempt func(i int) error) int32 {
	var won atomic.Int32
	var racers sync.WaitGroup
	for i := range attempts {
		racers.Go(func() {
			if attempt(i) == nil {
				won.Add(1)
			}
		})
	}
	racers.Wait()
	return won.Load()
}

func testAccounts(t *testing.T, store *journal.Store) {
	defer store.Close()
	ctx := t.Context()
	s, err := accounts.Open(ctx, store)
	ok(t, s, err)
	issue := func(kind accounts.Kind, account string) accounts.Credential {
		credential, err := s.Issue(ctx, kind, account, "name\x00")
		return ok(t, credential, err)
	}
	is := func(what string, want error) func(any, error) {
		return func(_ any, err error) {
			if t.Helper(); !errors.Is(err, want) {
				t.Errorf("%s: %v, want %v", what, err, want)
			}
		}
	}

	setups := []accounts.Credential{issue(accounts.Setup, ""), issue(accounts.Setup, "")}
	if won := race(4, func(i int) error {
		_, err := s.Redeem(ctx, setups[i%2].Secret, accounts.Account{Email: fmt.Sprintf("first%d@example.com", i)}, "long enough")
		return err
	}); won != 1 {
		t.Fatalf("%d first admins were made", won)
	}
	ada, err := s.Create(ctx, accounts.Account{Email: "Ada@Example.com", Name: "Ada\x00\x1b[2J", Role: accounts.Admin, Teams: []string{"b", "a", "b", " "}}, "long enough")
	if got, _ := s.CheckPassword(ctx, " ADA@example.com", "long enough", ""); err != nil || got.ID != ada.ID || got.Name != "Ada  [2J" || !slices.Equal(got.Teams, []string{"a", "b"}) {
		t.Fatalf("created %+v, %v; logged in as %+v", ada, err, got)
	}
	is("a second account", accounts.ErrConflict)(s.Create(ctx, accounts.Account{Email: "ada@example.com"}, ""))
	is("a name in the address", werk.ErrInvalid)(s.Create(ctx, accounts.Account{Email: "Eve <eve@example.com>"}, ""))
	is("the operator's password", accounts.ErrWrongPassword)(s.CheckPassword(ctx, accounts.Operator, "", ""))
	is("an odd address", accounts.ErrWrongPassword)(s.CheckPassword(ctx, "a\x00\xff", "", ""))

	voided, link := issue(accounts.Link, ada.ID), issue(accounts.Link, ada.ID)
	is("an earlier link", accounts.ErrLinkExpired)(s.Redeem(ctx, voided.Secret, accounts.Account{}, ""))
	if won := race(4, func(int) error {
		_, err := s.Redeem(ctx, link.Secret, accounts.Account{}, "")
		return err
	}); won != 1 {
		t.Errorf("a link was used %d times", won)
	}

	session, token := issue(accounts.Session, ada.ID), issue(accounts.Token, ada.ID)
	_, err = store.DB().ExecContext(ctx, `UPDATE werk_credentials SET expires = 1 WHERE id = $1`, session.ID)
	ok(t, session, err)
	if _, _, err := s.Authenticate(ctx, accounts.Session, session.Secret); !errors.Is(err, accounts.ErrUnauthorized) {
		t.Errorf("an expired session: %v", err)
	}
	if got, _, err := s.Authenticate(ctx, accounts.Token, token.Secret); err != nil || got.ID != ada.ID {
		t.Errorf("a token opens %v, %v", got, err)
	}
	if tokens, err := s.Tokens(ctx, ""); err != nil || len(tokens) != 1 || tokens[0].LastUsed.IsZero() {
		t.Errorf("tokens: %v, %v", tokens, err)
	}
	var stored string
	err = store.DB().QueryRowContext(ctx, `SELECT hash || password FROM werk_credentials JOIN werk_accounts ON account = werk_accounts.id WHERE kind = 'token'`).Scan(&stored)
	if err != nil || strings.Contains(stored, token.Secret) || strings.Contains(stored, "long enough") {
		t.Errorf("stored: %s, %v", stored, err)
	}
	is("another's token", werk.ErrNotFound)(nil, s.Revoke(ctx, token.ID, "eve@example.com"))
	is("her own token", nil)(nil, s.Revoke(ctx, token.ID, ada.ID))

	is("a first login through OIDC", nil)(s.SignIn(ctx, accounts.Identity{Subject: "1", Email: ada.ID}, true))
	is("another subject", werk.ErrForbidden)(s.SignIn(ctx, accounts.Identity{Subject: "2", Email: ada.ID}, true))

	admins, err := s.List(ctx)
	if won := race(len(ok(t, admins, err)), func(i int) error { return s.Delete(ctx, admins[i].ID) }); won != 1 || len(admins) != 2 {
		t.Errorf("%d of %d admins were removed", won, len(admins))
	}
}
