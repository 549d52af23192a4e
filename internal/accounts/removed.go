package accounts

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/werk/werk"
)

// Delete removes an account with all its credentials. Its threads, files and
// requests stay under its ID, which is never given out again.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.change(ctx, func(tx *sql.Tx) error {
		account, err := updateAccount(ctx, tx, id, func(a *Account) {
			*a = Account{ID: a.ID, Role: Member, Disabled: true, Created: a.Created}
		})
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM werk_credentials WHERE account = $1`, account.ID)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE werk_accounts SET removed = 1 WHERE id = $1`, account.ID)
		return err
	})
}

// Forget erases the address of a removed account. A hash keeps its ID taken.
// It does nothing to an account that is in use.
func (s *Store) Forget(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE werk_accounts SET id = $2, email = '' WHERE id = $1 AND removed = 1`,
		printable(id), hashSecret(id))
	return err
}

// unusedID returns the address itself for the first account that has it, and numbers the later ones.
func unusedID(ctx context.Context, tx *sql.Tx, email string) (string, error) {
	id := email
	for next := 2; ; next++ {
		var taken int
		row := tx.QueryRowContext(ctx, `SELECT count(*) FROM werk_accounts WHERE id IN ($1, $2)`, id, hashSecret(id))
		if err := row.Scan(&taken); err != nil || taken == 0 {
			return id, err
		}
		id = email + ":" + strconv.Itoa(next)
	}
}

// Owner returns the ID under which a person's content is stored, also if their
// account is removed or they never had one. It refuses an address that several
// accounts have had. The first of those is then named ada@example.com:1.
func (s *Store) Owner(ctx context.Context, name string) (string, error) {
	if !strings.Contains(name, "@") {
		return name, nil
	}
	name = IDOf(name)
	if first, ok := strings.CutSuffix(name, ":1"); ok {
		return first, nil
	}
	rows, err := s.db.QueryContext(ctx, `SELECT id, removed FROM werk_accounts WHERE email = $1 ORDER BY created, id`,
		printable(name))
	if err != nil {
		return "", err
	}
	defer rows.Close()
	id := name
	var choices []string
	for rows.Next() {
		var removed int
		if err := rows.Scan(&id, &removed); err != nil {
			return "", err
		}
		choice := id
		if id == name {
			choice += ":1"
		}
		if removed != 0 {
			choice += " (removed)"
		}
		choices = append(choices, choice)
	}
	if len(choices) > 1 {
		return "", fmt.Errorf("%w user: several accounts have had the address %s; name one of %s",
			werk.ErrInvalid, name, strings.Join(choices, ", "))
	}
	return id, rows.Err()
}
