package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
)

// Kind says what a credential is good for.
type Kind string

// The kinds of credential.
const (
	Session Kind = "session" // a browser's cookie
	Token   Kind = "token"   // an API token, good until it is revoked
	Link    Kind = "link"    // logs in once
	Setup   Kind = "setup"   // makes the first admin, once
)

// Lifetime is how long a credential of this kind is good. Zero means for ever.
func (k Kind) Lifetime() time.Duration {
	return map[Kind]time.Duration{Session: 30 * 24 * time.Hour, Link: 7 * 24 * time.Hour, Setup: 24 * time.Hour}[k]
}

// Errors for a secret that opens nothing.
var (
	ErrUnauthorized = errors.New("log in, or send a valid API token as Authorization: Bearer TOKEN")
	ErrLinkExpired  = errors.New("this link has been used or has expired; ask an admin for a new one")
)

// A Credential is a session, token or link. Only the hash of its secret is stored.
type Credential struct {
	ID       string    `json:"id"`
	Kind     Kind      `json:"-"`
	Name     string    `json:"name"`
	Account  string    `json:"user"`
	Created  time.Time `json:"created"`
	LastUsed time.Time `json:"last_used,omitzero"`
	// Secret is set by Issue alone.
	Secret string `json:"token,omitempty"`
}

func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Issue makes a credential for an account. A new link voids the account's earlier ones.
func (s *Store) Issue(ctx context.Context, kind Kind, account, name string) (Credential, error) {
	now := time.Now().UTC().Truncate(time.Second)
	c := Credential{
		ID: "tok_" + strings.ToLower(rand.Text()[:12]), Kind: kind, Name: printable(name),
		Account: IDOf(account), Created: now, Secret: "werk_" + rand.Text(),
	}
	if kind == Setup { // The login page tells by this whether to ask for the first admin's details.
		c.Secret = "werk_setup_" + rand.Text()
	}
	var expires int64
	if kind.Lifetime() > 0 {
		expires = now.Add(kind.Lifetime()).Unix()
	}
	err := s.change(ctx, func(tx *sql.Tx) error {
		if kind != Setup {
			owner, err := readAccount(ctx, tx, account)
			if err != nil {
				return err
			}
			if owner.Disabled {
				err := fmt.Errorf("%w user: the account %s is disabled", werk.ErrInvalid, owner.ID)
				return reason.With(err, "account_disabled")
			}
			c.Account = owner.ID
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM werk_credentials
			WHERE expires BETWEEN 1 AND $1 OR kind = 'link' AND kind = $2 AND account = $3`,
			now.Unix(), string(kind), c.Account)
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO werk_credentials
				(hash, id, kind, account, name, created, expires, last_used)
				VALUES ($1, $2, $3, $4, $5, $6, $7, 0)`,
				hashSecret(c.Secret), c.ID, string(kind), c.Account, c.Name, now.Unix(), expires)
		}
		return err
	})
	return c, err
}

func readCredentials(ctx context.Context, db querier, kind Kind, where string, arg string) ([]Credential, error) {
	rows, err := db.QueryContext(ctx, `SELECT id, name, account, created, last_used FROM werk_credentials
		WHERE kind = $1 AND (expires = 0 OR expires > $2) AND `+where, string(kind), time.Now().Unix(), arg)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	credentials := []Credential{}
	for rows.Next() {
		c := Credential{Kind: kind}
		var created, used int64
		if err := rows.Scan(&c.ID, &c.Name, &c.Account, &created, &used); err != nil {
			return nil, err
		}
		c.Created = time.Unix(created, 0).UTC()
		if used != 0 {
			c.LastUsed = time.Unix(used, 0).UTC()
		}
		credentials = append(credentials, c)
	}
	return credentials, rows.Err()
}

// Authenticate returns the account that a session's or token's secret stands for.
func (s *Store) Authenticate(ctx context.Context, kind Kind, secret string) (Account, Credential, error) {
	found, err := readCredentials(ctx, s.db, kind, `hash = $3`, hashSecret(secret))
	if err != nil || len(found) == 0 {
		return Account{}, Credential{}, cmp.Or(err, ErrUnauthorized)
	}
	account, err := s.Get(ctx, found[0].Account)
	anothers := err == nil && account.ID != found[0].Account // the account was replaced just now
	if account.Disabled || anothers || errors.Is(err, werk.ErrNotFound) {
		return Account{}, Credential{}, ErrUnauthorized
	}
	if kind == Token && time.Since(found[0].LastUsed) > time.Hour {
		// A full disk must not lock anybody out, so a failure is let pass.
		_, _ = s.db.ExecContext(ctx, `UPDATE werk_credentials SET last_used = $1 WHERE id = $2 AND last_used < $3`,
			time.Now().Unix(), found[0].ID, time.Now().Add(-time.Hour).Unix())
	}
	return account, found[0], err
}

// Tokens returns an account's API tokens, or everybody's if the ID is empty, oldest first.
func (s *Store) Tokens(ctx context.Context, account string) ([]Credential, error) {
	return readCredentials(ctx, s.db, Token, `($3 = '' OR account = $3) ORDER BY created, id`, IDOf(account))
}

// Revoke ends a credential of an account, or of anybody if that is empty.
func (s *Store) Revoke(ctx context.Context, id, account string) error {
	result, err := s.db.ExecContext(ctx,
		`DELETE FROM werk_credentials WHERE id = $1 AND ($2 = '' OR account = $2)`, printable(id), account)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		return cmp.Or(err, fmt.Errorf("token %s: %w", id, werk.ErrNotFound))
	}
	return nil
}

func endSessions(ctx context.Context, tx *sql.Tx, account, keep string) error {
	_, err := tx.ExecContext(ctx,
		`DELETE FROM werk_credentials WHERE account = $1 AND kind IN ('session', 'link') AND id <> $2`, account, keep)
	return err
}

// Redeem uses up a link and returns its account. A setup link makes that
// account from first and password; if they are refused, the link stays good.
func (s *Store) Redeem(
	ctx context.Context, secret string, first Account, password string,
) (account Account, err error) {
	hash := hashSecret(secret)
	kind := Link
	if setups, err := readCredentials(ctx, s.db, Setup, `hash = $3`, hash); err != nil {
		return Account{}, err
	} else if len(setups) > 0 {
		kind, first.Role = Setup, Admin
		if err := first.prepare(ctx, ""); err != nil {
			return Account{}, err
		}
		first.password, err = hashNewPassword(ctx, password)
		if err != nil {
			return Account{}, err
		}
	} else if links, err := readCredentials(ctx, s.db, Link, `hash = $3`, hash); err != nil || len(links) == 0 {
		return Account{}, cmp.Or(err, ErrLinkExpired) // before the transaction, so that a guess holds up nobody
	}
	err = s.change(ctx, func(tx *sql.Tx) error {
		found, err := readCredentials(ctx, tx, kind, `hash = $3`, hash)
		if err != nil || len(found) == 0 {
			return cmp.Or(err, ErrLinkExpired)
		}
		if kind == Setup {
			if done, err := hasAdmin(ctx, tx); err != nil || done {
				return cmp.Or(err, ErrLinkExpired)
			}
			if err := insertAccount(ctx, tx, &first); err != nil {
				return err
			}
		}
		account, err = readAccount(ctx, tx, cmp.Or(found[0].Account, first.ID))
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM werk_credentials WHERE hash = $1`, hash)
		}
		return err
	})
	return account, err
}
