package integrations

// Auth says how requests prove who sends them. Header and Query may be combined
// with one of the others.
type Auth struct {
	Bearer string            `json:"bearer,omitempty" werk:"secret"`
	Basic  *BasicAuth        `json:"basic,omitempty"`
	OAuth2 *OAuth2           `json:"oauth2,omitempty" jsonschema:"The client credentials grant"`
	Header map[string]string `json:"header,omitempty" werk:"secret" jsonschema:"Such as {X-Api-Key: \"${KEY}\"}"`
	Query  map[string]string `json:"query,omitempty" werk:"secret" jsonschema:"For an API that takes its key only in the URL"`
}

// BasicAuth is a name and a password.
type BasicAuth struct {
	Username string `json:"username" werk:"required,connection"`
	Password string `json:"password" werk:"secret"`
}

// OAuth2 is a client that obtains its own tokens.
type OAuth2 struct {
	TokenURL     string            `json:"token_url" werk:"required,connection"`
	ClientID     string            `json:"client_id" werk:"required,connection"`
	ClientSecret string            `json:"client_secret" werk:"required,secret"`
	Scopes       []string          `json:"scopes,omitempty"`
	Params       map[string]string `json:"params,omitempty" werk:"connection" jsonschema:"Further fields of the token request, such as audience"`
}
