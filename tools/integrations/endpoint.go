package integrations

import (
	"encoding/json"
)

// Endpoint is where an HTTP API is, and what each request to it carries.
type Endpoint struct {
	BaseURL           string            `json:"base_url,omitempty" werk:"connection"`
	Auth              Auth              `json:"auth,omitzero"`
	Headers           map[string]string `json:"headers,omitempty" werk:"connection"`
	IdempotencyHeader string            `json:"idempotency_header,omitempty" jsonschema:"Carries a write's key; Idempotency-Key by default"`
	Check             string            `json:"check,omitempty" jsonschema:"A path that werk check gets, to try the credentials"`
}

// Grant returns the OAuth client, or nil.
func (e Endpoint) Grant() *OAuth2 { return e.Auth.OAuth2 }

// ResponseConfig says what a tool makes of an API's answer. Its expressions also
// see response (the body), status and headers.
type ResponseConfig struct {
	Result  json.RawMessage `json:"result,omitempty" jsonschema:"What to keep of the response; all of it by default"`
	Paging  *Paging         `json:"paging,omitempty" jsonschema:"Fetches every page; result then sees the list of all items as response"`
	EmptyOn []int           `json:"empty_on,omitempty" jsonschema:"Statuses, such as 404, that give a read the result null in place of an error"`
}

// Paging says how to get from one page to the next; with neither Next nor
// Params, by the Link header. Its expressions also see page and count, the pages
// and items so far. It ends at an empty page, or where a value is absent.
type Paging struct {
	Items    string          `json:"items,omitempty" jsonschema:"A page's list; by default the response itself"`
	Next     string          `json:"next,omitempty" jsonschema:"The URL of the next page"`
	Params   json.RawMessage `json:"params,omitempty" jsonschema:"The query parameters that differ for the next page"`
	While    string          `json:"while,omitempty" jsonschema:"Whether there is a next page"`
	MaxPages int             `json:"max_pages,omitempty" jsonschema:"The result is cut there and says so; 20 by default"`
}
