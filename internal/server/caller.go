package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/accounts"
)

// An exchange is one request with its response and its caller.
type exchange struct {
	w          http.ResponseWriter
	r          *http.Request
	caller     accounts.Account
	credential accounts.Credential

	mu            sync.Mutex // guards when the credential was last checked
	checked       time.Time
	accessChanges int64
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// Caller returns who makes a route's request. It is the zero Account for nobody.
func Caller(ctx context.Context) accounts.Account { return exchangeOf(ctx).caller }

func (s *Server) admit(w http.ResponseWriter, r *http.Request, access Access) (context.Context, error) {
	e := &exchange{w: w, r: r, checked: time.Now(), accessChanges: s.accessChanges.Load()}
	caller, credential, err := s.authenticate(r)
	switch {
	case err != nil && access != Anyone:
		return nil, err
	case access == Admins && !caller.IsAdmin():
		return nil, problemf(http.StatusForbidden, "forbidden", "only an admin may do this")
	}
	e.caller, e.credential = caller, credential
	return context.WithValue(r.Context(), exchangeKey{}, e), nil
}

// admissionLasts is how late an open response learns of a credential that another process has ended.
const admissionLasts = time.Second

// stillAdmitted returns an error if the caller's credential has ended since the request came.
// It asks the database if its last answer is older than maxAge, or this server may have ended one.
func (s *Server) stillAdmitted(ctx context.Context, maxAge time.Duration) error {
	e := exchangeOf(ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	changes := s.accessChanges.Load()
	if time.Since(e.checked) < maxAge && changes == e.accessChanges {
		return nil
	}
	asked := time.Now()
	if _, _, err := s.authenticate(e.r); err != nil {
		return err
	}
	e.checked, e.accessChanges = asked, changes
	return nil
}

func (s *Server) authenticate(r *http.Request) (accounts.Account, accounts.Credential, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "bearer") {
		account, credential, err := s.Accounts.Authenticate(r.Context(), accounts.Token, strings.TrimSpace(token))
		if err == nil && account.Unconfirmed() && s.Settings().OIDC.Issuer != "" {
			return accounts.Account{}, accounts.Credential{}, fmt.Errorf(
				"this token is paused until its owner next uses single sign-on in the web app; %w",
				accounts.ErrUnauthorized,
			)
		}
		return account, credential, err
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return accounts.Account{}, accounts.Credential{}, accounts.ErrUnauthorized
	}
	account, session, err := s.Accounts.Authenticate(r.Context(), accounts.Session, cookie.Value)
	if session.Name == byProvider && time.Since(session.Created) > accounts.ProviderLifetime {
		return accounts.Account{}, accounts.Credential{}, accounts.ErrUnauthorized
	}
	return account, session, err
}

// scope returns the owner to whom the caller is limited: nobody for an admin.
func scope(ctx context.Context) string {
	if caller := Caller(ctx); !caller.IsAdmin() {
		return caller.ID
	}
	return ""
}
