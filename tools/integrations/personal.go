package integrations

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/personal"
)

// Personal has each user connect an account of their own. It has either a Method or OAuth2.
type Personal struct {
	Method personal.Method `json:"method,omitempty" werk:"short" enum:"bearer,basic" jsonschema:"A token or a password"`
	OAuth2 *OAuth2         `json:"oauth2,omitempty" jsonschema:"Each user logs in on the page auth_url"`
}

func (p *Personal) check() error {
	switch {
	case p.OAuth2 == nil && (p.Method == personal.Bearer || p.Method == personal.Basic):
		return nil
	case p.OAuth2 == nil || p.Method != "":
		return errors.New("write bearer, basic, or {oauth2: {auth_url, token_url, client_id}}")
	case p.OAuth2.AuthURL == "":
		return errors.New("oauth2 needs an auth_url, on which each user logs in")
	case p.OAuth2.RefreshToken != "":
		return errors.New("a refresh_token is one account for everybody; leave it out")
	}
	return p.OAuth2.Check()
}

// ErrSharedToo is the error for a connection that has both personal accounts and a shared login.
var ErrSharedToo = errors.New("with personal, each user has their own login; take the shared one out")

// UsePersonal has each call act with its user's own account at an address, and returns the connection's
// login. If try is set, it makes a harmless request with that login, to see whether an account works.
func (in *Integration) UsePersonal(config *Personal, address url.URL, try func(context.Context) error) Login {
	in.FailConnection(config.check(), "auth", "personal")
	address.User, address.RawQuery = nil, ""
	in.personal = &personal.System{
		Name: in.env.Name, Description: in.env.Description, Vault: in.env.Vault,
		Method: config.Method, Address: strings.TrimSuffix(address.String(), "/"), Try: try,
	}
	if o := config.OAuth2; o != nil {
		in.personal.Method, in.personal.RedirectPort = personal.OAuth2, o.RedirectPort
		in.personal.ClientSecret = o.ClientSecret
		in.personal.Client = &personal.Client{
			AuthURL: o.AuthURL, TokenURL: o.TokenURL, ID: o.ClientID, Secret: o.ClientSecret,
			Scopes: o.Scopes, Params: o.Params,
		}
	}
	return personalLogin{}
}

// Personal returns the system to which each user connects, or nil if all share one login.
func (in *Integration) Personal() *personal.System { return in.personal }

// A personalLogin gives the credentials of the user whose call is being served.
type personalLogin struct{}

func (personalLogin) Credentials(ctx context.Context) (Credentials, error) {
	credentials, err := personal.LoginFrom(ctx).Credentials(ctx)
	return Credentials(credentials), httpclient.Final(err)
}

func (personalLogin) Refused(ctx context.Context, refusal error) error {
	return personal.LoginFrom(ctx).Refused(ctx, refusal)
}
