package accounts_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
)

func TestAReusedAddress(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
		testReusedAddress(t, ok(t, store, err))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		store, err := postgres.Open(t.Context(), testenv.Postgres(t))
		testReusedAddress(t, ok(t, store, err))
	})
}

// openFromFirstRelease makes the tables of the first release, in which ada@example.com
// has an account and gone@example.com has left only a file, and migrates them.
func openFromFirstRelease(t *testing.T, store *journal.Store) *accounts.Store {
	released := fstest.MapFS{}
	for _, name := range []string{"001_accounts.sql", "002_confirmed.sql"} {
		data, err := os.ReadFile("migrations/" + name)
		released[name] = &fstest.MapFile{Data: ok(t, data, err)}
	}
	ok(t, store, store.Migrate(t.Context(), "accounts", released))
	for _, statement := range []string{
		`INSERT INTO werk_accounts VALUES ('ada@example.com', 'Ada', 'member', '["hr"]', 0, '', 'ada', 1, 0)`,
		`INSERT INTO werk_files (id, owner, thread, name, media_type, created)
			VALUES ('f', 'gone@example.com', '', '', '', 1)`,
	} {
		result, err := store.DB().ExecContext(t.Context(), statement)
		ok(t, result, err)
	}
	s, err := accounts.Open(t.Context(), store)
	return ok(t, s, err)
}

func testReusedAddress(t *testing.T, store *journal.Store) {
	defer store.Close()
	ctx, s := t.Context(), openFromFirstRelease(t, store)
	const address = "ada@example.com"
	create := func(email, wantID string) {
		t.Helper()
		made, err := s.Create(ctx, accounts.Account{Email: email, Teams: []string{"sales"}}, "long enough")
		if err != nil || made.ID != wantID || made.Email != email {
			t.Fatalf("made %+v, %v; want the ID %s", made, err, wantID)
		}
	}
	create("gone@example.com", "gone@example.com:2")

	oldToken, err := s.Issue(ctx, accounts.Token, address, "old")
	ok(t, oldToken, errors.Join(err, s.Delete(ctx, address)))
	create(address, address+":2")
	if _, _, err := s.Authenticate(ctx, accounts.Token, oldToken.Secret); !errors.Is(err, accounts.ErrUnauthorized) {
		t.Errorf("the old token: %v", err)
	}
	if got, err := s.CheckPassword(ctx, address, "long enough", ""); err != nil || got.ID != address+":2" {
		t.Errorf("the password opens %+v, %v", got, err)
	}
	token, err := s.Issue(ctx, accounts.Token, address, "new")
	if got, _, _ := s.Authenticate(ctx, accounts.Token, ok(t, token, err).Secret); got.ID != address+":2" {
		t.Errorf("the new token opens %+v", got)
	}
	if got, err := s.Current(ctx, werk.User{ID: address}); err != nil || got.ID != address || got.Teams != nil {
		t.Errorf("a run of the old account goes on as %+v, %v", got, err)
	}

	if _, err := s.Owner(ctx, address); err == nil || !strings.Contains(err.Error(), address+":1 (removed)") {
		t.Errorf("the owner of an address that two have had: %v", err)
	}
	for name, want := range map[string]string{address + ":1": address, address + ":2": address + ":2", "Bot": "Bot"} {
		if got, err := s.Owner(ctx, name); err != nil || got != want {
			t.Errorf("the owner %s is %s, %v", name, got, err)
		}
	}

	ok(t, s, errors.Join(s.Delete(ctx, address), s.Forget(ctx, address), s.Forget(ctx, address+":2")))
	got, err := s.SignIn(ctx, accounts.Identity{Subject: "another Ada", Email: address}, true)
	if err != nil || got.ID != address+":3" || len(got.Teams) > 0 {
		t.Errorf("single sign-on gives %+v, %v", got, err)
	}
	if got, err := s.Owner(ctx, address); err != nil || got != address+":3" {
		t.Errorf("after the others are forgotten, the owner is %s, %v", got, err)
	}
	if all, err := s.List(ctx); err != nil || len(all) != 2 {
		t.Errorf("the list is %+v, %v", all, err)
	}
}
