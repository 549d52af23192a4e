package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/time/rate"

	"github.com/werk/werk"
)

// Errors of a login.
var (
	ErrWrongPassword = errors.New("the email address or the password is wrong")
	ErrAttempts      = errors.New("too many failed logins; try again in a minute")
)

const (
	minPassword = 10
	// scheme names Argon2id with OWASP's parameters: 19 MiB, two passes, one lane.
	scheme = "argon2id-1"
)

// hashing bounds the memory that a flood of logins can take.
var hashing = make(chan struct{}, 2)

func hashPassword(ctx context.Context, password, salt string) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(salt), 2, 19<<10, 1, 32)
	return scheme + "$" + salt + "$" + base64.RawStdEncoding.EncodeToString(key), nil
}

func hashNewPassword(ctx context.Context, password string) (string, error) {
	if utf8.RuneCountInString(password) < minPassword {
		return "", fmt.Errorf("%w password: it needs at least %d characters", werk.ErrInvalid, minPassword)
	}
	return hashPassword(ctx, password, rand.Text())
}

// CheckPassword returns the account if the password is its own. Failures are
// limited for each account and each client address. An unknown account fails
// the same way as a wrong password, and takes as long.
func (s *Store) CheckPassword(ctx context.Context, email, password, client string) (Account, error) {
	refund, ok := s.attempts.take(IDOf(email), client)
	if !ok {
		return Account{}, ErrAttempts
	}
	account, err := s.Get(ctx, email)
	if err != nil && !errors.Is(err, werk.ErrNotFound) {
		return Account{}, err
	}
	salt, _, _ := strings.Cut(strings.TrimPrefix(account.password, scheme+"$"), "$")
	hash, err := hashPassword(ctx, password, salt)
	if err != nil || subtle.ConstantTimeCompare([]byte(hash), []byte(account.password)) != 1 || account.Disabled {
		return Account{}, cmp.Or(err, ErrWrongPassword)
	}
	refund()
	return account, nil
}

// SetPassword also ends the account's links, and its sessions but the one with the ID keep.
func (s *Store) SetPassword(ctx context.Context, id, password, keep string) error {
	hash, err := hashNewPassword(ctx, password)
	if err != nil {
		return err
	}
	return s.change(ctx, func(tx *sql.Tx) error {
		account, err := updateAccount(ctx, tx, id, func(a *Account) { a.password = hash })
		if err != nil {
			return err
		}
		return endSessions(ctx, tx, account.ID, keep)
	})
}

// attempts allows an account 10 failures and then one a minute, and a client
// address 100 and then one a second.
type attempts struct {
	mu                sync.Mutex
	accounts, clients *lru.Cache[string, *rate.Limiter]
}

func newAttempts() *attempts {
	accounts, _ := lru.New[string, *rate.Limiter](10_000)
	clients, _ := lru.New[string, *rate.Limiter](10_000)
	return &attempts{accounts: accounts, clients: clients}
}

// take counts an attempt as failed until it is refunded, so that parallel ones count too.
func (a *attempts) take(account, client string) (refund func(), ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	fromClient := limiter(a.clients, client, time.Second, 100).ReserveN(now, 1)
	if fromClient.DelayFrom(now) > 0 {
		fromClient.CancelAt(now)
		return nil, false
	}
	return func() {
		fromClient.CancelAt(now)
		a.accounts.Remove(account)
	}, limiter(a.accounts, account, time.Minute, 10).AllowN(now, 1)
}

func limiter(known *lru.Cache[string, *rate.Limiter], key string, every time.Duration, burst int) *rate.Limiter {
	found, ok := known.Get(key)
	if !ok {
		found = rate.NewLimiter(rate.Every(every), burst)
		known.Add(key, found)
	}
	return found
}
