package server

import (
	"context"
	"maps"
	"slices"

	"github.com/werk/werk/internal/accounts"
)

type newUserInput struct {
	Body struct {
		Email    string        `json:"email" maxLength:"254"`
		Name     string        `json:"name,omitempty" maxLength:"200"`
		Role     accounts.Role `json:"role,omitempty" enum:"admin,member"`
		Teams    []string      `json:"teams,omitempty" maxItems:"1000"`
		Password string        `json:"password,omitempty" maxLength:"1024"`
	}
}

type userChangeInput struct {
	ByID
	Body struct {
		Name     *string        `json:"name,omitempty" maxLength:"200"`
		Role     *accounts.Role `json:"role,omitempty" enum:"admin,member"`
		Teams    *[]string      `json:"teams,omitempty" maxItems:"1000"`
		Disabled *bool          `json:"disabled,omitempty"`
	}
}

type userRemovalInput struct {
	ByID
	Purge bool `query:"purge" doc:"Also erase the user's threads and uploads"`
}

type invitation struct {
	User accounts.Account `json:"user"`
	Link string           `json:"link,omitempty" doc:"Logs in once, within 7 days"`
}

type team struct {
	Name    string   `json:"name"`
	Members []string `json:"members"`
	Pools   []string `json:"pools"`
}

type tokensInput struct {
	All bool `query:"all" doc:"For an admin: those of all users"`
}

type newTokenInput struct {
	Body struct {
		Name string `json:"name" maxLength:"200"`
	}
}

func (s *Server) addUser(ctx context.Context, in *newUserInput) (invitation, error) {
	account, err := s.Accounts.Create(
		ctx,
		accounts.Account{Email: in.Body.Email, Name: in.Body.Name, Role: in.Body.Role, Teams: in.Body.Teams},
		in.Body.Password,
	)
	if err != nil || account.HasPassword {
		return invitation{User: account}, err
	}
	return s.invite(ctx, account.ID)
}

func (s *Server) invite(ctx context.Context, id string) (invitation, error) {
	account, err := s.Accounts.Get(ctx, id)
	if err != nil {
		return invitation{}, err
	}
	link, err := s.Accounts.Issue(ctx, accounts.Link, account.ID, "")
	if err == nil {
		s.Log.Info("a login link was made", "for", account.ID, "by", Caller(ctx).ID)
	}
	return invitation{account, LoginLink(s.Settings().origin(exchangeOf(ctx).r), link.Secret)}, err
}

func (s *Server) changeUser(ctx context.Context, in *userChangeInput) (accounts.Account, error) {
	return s.Accounts.Update(ctx, in.ID, func(account *accounts.Account) {
		assign(&account.Name, in.Body.Name)
		assign(&account.Role, in.Body.Role)
		assign(&account.Teams, in.Body.Teams)
		assign(&account.Disabled, in.Body.Disabled)
	})
}

func assign[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (s *Server) removeUser(ctx context.Context, in *userRemovalInput) (None, error) {
	return None{}, s.RemoveUser(context.WithoutCancel(ctx), in.ID, in.Purge, Caller(ctx).User())
}

func (s *Server) listTeams(ctx context.Context, _ *None) ([]team, error) {
	users, err := s.Accounts.List(ctx)
	byName := map[string]*team{}
	named := func(name string) *team {
		if byName[name] == nil {
			byName[name] = &team{Name: name, Members: []string{}, Pools: []string{}}
		}
		return byName[name]
	}
	for _, user := range users {
		for _, name := range user.Teams {
			named(name).Members = append(named(name).Members, user.ID)
		}
	}
	pools := s.Settings().Pools
	for _, pool := range slices.Sorted(maps.Keys(pools)) {
		for _, name := range pools[pool].Teams {
			named(name).Pools = append(named(name).Pools, pool)
		}
	}
	var teams []team
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		teams = append(teams, *byName[name])
	}
	return teams, err
}

func (s *Server) listUsers(ctx context.Context, _ *None) ([]accounts.Account, error) {
	return s.Accounts.List(ctx)
}

func (s *Server) makeLoginLink(ctx context.Context, in *ByID) (invitation, error) {
	return s.invite(ctx, in.ID)
}

func (s *Server) listTokens(ctx context.Context, in *tokensInput) ([]accounts.Credential, error) {
	if in.All {
		return s.Accounts.Tokens(ctx, scope(ctx))
	}
	return s.Accounts.Tokens(ctx, Caller(ctx).ID)
}

func (s *Server) makeToken(ctx context.Context, in *newTokenInput) (accounts.Credential, error) {
	if !exchangeOf(ctx).hasSession() { // or revoking a token would not end what it can do
		return accounts.Credential{}, errNeedsSession
	}
	if err := s.Charge(ctx, 0); err != nil {
		return accounts.Credential{}, err
	}
	return s.Accounts.Issue(ctx, accounts.Token, Caller(ctx).ID, in.Body.Name)
}

func (s *Server) revokeToken(ctx context.Context, in *ByID) (None, error) {
	return None{}, s.Accounts.Revoke(ctx, in.ID, scope(ctx))
}
