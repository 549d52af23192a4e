package rest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/werk/werk/internal/secrets"
	"github.com/werk/werk/tools/integrations"
)

// A signer puts credentials on requests, and keeps them out of responses.
type signer struct {
	login   integrations.Login
	header  http.Header
	query   map[string]string
	secrets []string // those that are the same for every call
}

func newSigner(auth integrations.Auth, login integrations.Login) (*signer, error) {
	s := &signer{login: login, header: http.Header{}, query: auth.Query}
	if login == nil {
		s.login = auth.Login()
	}
	headers := auth.Header
	if headers["name"] != "" && headers["value"] != "" {
		headers = map[string]string{headers["name"]: headers["value"]}
	}
	for name, value := range headers {
		s.header.Set(name, value)
	}
	s.secrets = slices.AppendSeq(slices.Collect(maps.Values(headers)), maps.Values(auth.Query))

	ways := len(s.header.Values("Authorization"))
	for _, given := range []bool{auth.Bearer != "", auth.Basic != nil, auth.OAuth2 != nil} {
		if given {
			ways++
		}
	}
	if auth.OAuth2 != nil {
		s.secrets = append(s.secrets, auth.OAuth2.ClientSecret)
		if err := auth.OAuth2.Check(); err != nil {
			return s, err
		}
	}
	if auth.Personal != nil && ways > 0 {
		return s, integrations.ErrSharedToo
	}
	if ways > 1 {
		return s, errors.New("use only one of bearer, basic, oauth2 and a password in the URL")
	}
	return s, errors.Join(CheckHeader(s.header), CheckHeader(http.Header{"Authorization": {auth.Bearer}}))
}

func (s *signer) sign(request *http.Request, credentials integrations.Credentials) {
	maps.Copy(request.Header, s.header)
	if len(s.query) > 0 {
		query := request.URL.Query()
		for name, value := range s.query {
			query.Set(name, value)
		}
		request.URL.RawQuery = query.Encode()
	}
	if credentials.Token != "" {
		request.Header.Set("Authorization", "Bearer "+credentials.Token)
	} else if credentials.Username+credentials.Password != "" {
		request.SetBasicAuth(credentials.Username, credentials.Password)
	}
}

// scrub replaces the secrets of at least the given length, in the forms in
// which they were sent. A shorter one may as well be part of the data.
func (s *signer) scrub(text []byte, credentials integrations.Credentials, shortest int) []byte {
	known := append(slices.Clone(s.secrets), credentials.Token)
	if credentials.Username+credentials.Password != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(credentials.Username + ":" + credentials.Password))
		known = append(known, basic, credentials.Password)
	}
	known = slices.DeleteFunc(known, func(secret string) bool { return len(secret) < shortest })
	spellings := secrets.Spellings(known)
	if !slices.ContainsFunc(spellings, func(form string) bool { return bytes.Contains(text, []byte(form)) }) {
		return text // a large body is not copied for nothing
	}
	return []byte(secrets.Hide(string(text), spellings))
}
