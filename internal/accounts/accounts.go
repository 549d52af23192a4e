// Package accounts keeps the people who may log in, and their sessions, API
// tokens and one-time links. Its tables live in the journal's database.
package accounts

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/journal"
)

// Role says what an account may do.
type Role string

// The roles.
const (
	Admin  Role = "admin"
	Member Role = "member"
)

// Operator is the ID of whoever has the command line. It has no row.
const Operator = "operator"

// ErrConflict says that a change clashes with another account.
var ErrConflict = errors.New("conflict")

// An Account is a person. Its ID is the email address in lower case. A later
// account at the address of a removed one has a number too: ada@example.com:2.
type Account struct {
	ID          string    `json:"id"`
	Email       string    `json:"email"`
	Name        string    `json:"name"`
	Role        Role      `json:"role" enum:"admin,member"`
	Teams       []string  `json:"teams"`
	Disabled    bool      `json:"disabled"`
	HasPassword bool      `json:"has_password"`
	Created     time.Time `json:"created"`

	password, subject string
	confirmed         int64 // the last login through the OIDC provider, in Unix seconds
}

// ProviderLifetime is how long a login through the OIDC provider counts. It is
// short, so that whoever leaves the provider soon leaves werk.
const ProviderLifetime = 24 * time.Hour

// Unconfirmed reports whether only the provider knows who this is, and has not said so lately.
func (a Account) Unconfirmed() bool {
	return a.subject != "" && !a.HasPassword && time.Since(time.Unix(a.confirmed, 0)) > ProviderLifetime
}

// User returns the account as runs see it.
func (a Account) User() werk.User {
	return werk.User{ID: a.ID, Name: a.Name, Email: a.Email, Teams: a.Teams, Operator: a.ID == Operator}
}

// IsAdmin reports whether the account may change configuration and accounts.
func (a Account) IsAdmin() bool { return a.Role == Admin && !a.Disabled }

// A Store holds accounts. It is safe for concurrent use, also by several machines.
type Store struct {
	db       *sql.DB
	attempts *attempts
}

//go:embed migrations/*.sql
var migrations embed.FS

// Open adds the tables to the journal's database if they are missing.
func Open(ctx context.Context, store *journal.Store) (*Store, error) {
	files, _ := fs.Sub(migrations, "migrations")
	return &Store{db: store.DB(), attempts: newAttempts()}, store.Migrate(ctx, "accounts", files)
}

// IDOf returns an email address or an ID in the form in which it is stored.
func IDOf(email string) string { return strings.ToLower(strings.TrimSpace(email)) }

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// readAccounts leaves out the removed accounts. rest goes on after a WHERE condition.
func readAccounts(ctx context.Context, db querier, rest string, args ...any) ([]Account, error) {
	rows, err := db.QueryContext(ctx, `
		SELECT id, email, name, role, teams, disabled, password, subject, confirmed, created
		FROM werk_accounts WHERE removed = 0 `+rest, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	accounts := []Account{}
	for rows.Next() {
		var a Account
		var teams []byte
		var disabled, created int64
		err := rows.Scan(&a.ID, &a.Email, &a.Name, &a.Role, &teams, &disabled,
			&a.password, &a.subject, &a.confirmed, &created)
		if err != nil {
			return nil, err
		}
		a.Disabled, a.HasPassword, a.Created = disabled != 0, a.password != "", time.Unix(created, 0).UTC()
		if err := json.Unmarshal(teams, &a.Teams); err != nil {
			return nil, err
		}
		accounts = append(accounts, a)
	}
	return accounts, rows.Err()
}

func readAccount(ctx context.Context, db querier, id string) (Account, error) {
	id = IDOf(id)
	if id == Operator {
		return Account{ID: Operator, Name: "Operator", Role: Admin, Teams: []string{}}, nil
	}
	found, err := readAccounts(ctx, db, `AND (id = $1 OR email = $1)`, printable(id))
	if err != nil || len(found) == 0 {
		return Account{}, cmp.Or(err, fmt.Errorf("user %s: %w", id, werk.ErrNotFound))
	}
	return found[0], nil
}

// Get returns the account with this ID or email address.
func (s *Store) Get(ctx context.Context, id string) (Account, error) {
	return readAccount(ctx, s.db, id)
}

// List returns all accounts, sorted by ID.
func (s *Store) List(ctx context.Context) ([]Account, error) {
	return readAccounts(ctx, s.db, `ORDER BY id`)
}

// HasAdmin reports whether anybody can manage the accounts.
func (s *Store) HasAdmin(ctx context.Context) (bool, error) { return hasAdmin(ctx, s.db) }

func hasAdmin(ctx context.Context, db querier) (bool, error) {
	admins, err := readAccounts(ctx, db, `AND role = 'admin' AND disabled = 0 LIMIT 1`)
	return len(admins) > 0, err
}

// Current returns a run's user as the account is now. One without an account,
// as the command line can name, stays as given.
func (s *Store) Current(ctx context.Context, user werk.User) (werk.User, error) {
	if user.Operator {
		return user, nil
	}
	switch account, err := s.Get(ctx, user.ID); {
	case errors.Is(err, werk.ErrNotFound):
		return user, nil
	case err == nil && account.ID != IDOf(user.ID): // somebody else has the address now
		return user, nil
	case account.Disabled:
		return user, fmt.Errorf("%w: the account %s is disabled", werk.ErrForbidden, account.ID)
	default:
		return account.User(), err
	}
}

// change runs edit in a transaction, one at a time, and refuses to leave no admin behind.
func (s *Store) change(ctx context.Context, edit func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, `UPDATE werk_accounts_turn SET changes = changes + 1`); err != nil {
		return err
	}
	had, err := hasAdmin(ctx, tx)
	if err == nil {
		err = edit(tx)
	}
	if err != nil {
		return err
	}
	if has, err := hasAdmin(ctx, tx); err != nil || had && !has {
		conflict := fmt.Errorf("%w: this is the last admin; make someone else an admin first", ErrConflict)
		return cmp.Or(err, reason.With(conflict, "last_admin"))
	}
	return tx.Commit()
}

// Create adds an account from its Email, Name, Role and Teams. Without a
// password it can log in by a link or through OIDC.
func (s *Store) Create(ctx context.Context, account Account, password string) (Account, error) {
	if err := account.prepare(ctx, password); err != nil {
		return Account{}, err
	}
	err := s.change(ctx, func(tx *sql.Tx) error { return insertAccount(ctx, tx, &account) })
	return account, err
}

func (a *Account) prepare(ctx context.Context, password string) (err error) {
	a.ID, a.Role, a.Created = IDOf(a.Email), cmp.Or(a.Role, Member), time.Now().UTC().Truncate(time.Second)
	if address, err := mail.ParseAddress(a.ID); err != nil || address.Address != a.ID || len(a.ID) > 254 {
		invalid := fmt.Errorf("%w email address %q: write it like ada@example.com", werk.ErrInvalid, a.Email)
		return reason.With(invalid, "bad_email")
	}
	a.Email, a.HasPassword = a.ID, password != ""
	if a.HasPassword {
		a.password, err = hashNewPassword(ctx, password)
	}
	return cmp.Or(err, a.tidy())
}

func (a *Account) tidy() error {
	teams := []string{}
	for _, team := range a.Teams {
		team = printable(team)
		if team != "" {
			teams = append(teams, team)
		}
	}
	slices.Sort(teams)
	a.Name, a.Teams = printable(a.Name), slices.Compact(teams)
	if a.Role != Admin && a.Role != Member {
		return fmt.Errorf("%w role %q: it is admin or member", werk.ErrInvalid, a.Role)
	}
	return nil
}

// printable trims a name, and takes out what a terminal or a database would not keep as text.
func printable(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, name))
}

func (a *Account) columns() []any {
	teams, _ := json.Marshal(a.Teams)
	disabled := 0
	if a.Disabled {
		disabled = 1
	}
	return []any{
		a.ID, a.Name, string(a.Role), string(teams), disabled, a.password, a.subject, a.Created.Unix(), a.confirmed,
	}
}

// insertAccount stores a new account, and sets its ID to one that nobody has had.
func insertAccount(ctx context.Context, tx *sql.Tx, a *Account) error {
	_, err := readAccount(ctx, tx, a.Email)
	if err == nil {
		return reason.With(fmt.Errorf("%w: %s already has an account", ErrConflict, a.Email), "exists", "name", a.Email)
	}
	if !errors.Is(err, werk.ErrNotFound) {
		return err
	}
	a.ID, err = unusedID(ctx, tx, a.Email)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO werk_accounts (id, name, role, teams, disabled, password, subject, created, confirmed, email)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, append(a.columns(), a.Email)...)
	return err
}

// Update lets edit change an account's Name, Role, Teams and Disabled.
// Disabling ends its sessions and links; its tokens work again if it is enabled.
func (s *Store) Update(ctx context.Context, id string, edit func(*Account)) (account Account, err error) {
	err = s.change(ctx, func(tx *sql.Tx) error {
		account, err = updateAccount(ctx, tx, id, edit)
		if err != nil || !account.Disabled {
			return err
		}
		return endSessions(ctx, tx, account.ID, "")
	})
	return account, err
}

func updateAccount(ctx context.Context, tx *sql.Tx, id string, edit func(*Account)) (Account, error) {
	account, err := readAccount(ctx, tx, id)
	if err != nil || account.ID == Operator {
		return account, cmp.Or(err, fmt.Errorf("%w user: the operator has no account to change", werk.ErrInvalid))
	}
	edit(&account)
	err = account.tidy()
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE werk_accounts SET name = $2, role = $3,
			teams = $4, disabled = $5, password = $6, subject = $7, created = $8, confirmed = $9
			WHERE id = $1`, account.columns()...)
	}
	return account, err
}

// An Identity is what an OIDC provider says about a person.
type Identity struct {
	Subject     string // unique across providers
	Email, Name string
	Teams       []string // nil leaves the account's teams as they are
}

// SignIn returns the account for an identity, making a member if create is set.
// An account is tied to the subject of its first such login, so an address
// that the provider gives to someone else does not open it.
func (s *Store) SignIn(ctx context.Context, identity Identity, create bool) (account Account, err error) {
	fresh := Account{Email: identity.Email, Name: identity.Name}
	if err := fresh.prepare(ctx, ""); err != nil {
		return Account{}, err
	}
	err = s.change(ctx, func(tx *sql.Tx) error {
		if create {
			if err := insertAccount(ctx, tx, &fresh); err != nil && !errors.Is(err, ErrConflict) {
				return err
			}
		}
		account, err = updateAccount(ctx, tx, fresh.Email, func(a *Account) {
			a.subject = cmp.Or(a.subject, identity.Subject)
			a.Name = cmp.Or(a.Name, fresh.Name)
			a.confirmed = time.Now().Unix()
			if identity.Teams != nil {
				a.Teams = identity.Teams
			}
		})
		if err == nil && (account.Disabled || account.subject != identity.Subject) {
			return fmt.Errorf("%w: the account %s is disabled, or belongs to another person at the provider",
				werk.ErrForbidden, account.ID)
		}
		return err
	})
	return account, err
}
