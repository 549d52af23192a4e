// Package model holds the settings that the providers below it share.
package model

import (
	"net/http"
	"os"
	"time"

	"github.com/werk/werk"
)

// Config adjusts a model. Each zero value means the provider's default.
type Config struct {
	// BaseURL replaces the provider's endpoint. A key from the environment is
	// never sent to it: set APIKey too, if it needs one.
	BaseURL string
	APIKey  string
	// Headers are added to each request.
	Headers map[string]string

	// Context is the window and MaxOutput the longest reply, in tokens.
	Context, MaxOutput int
	// Price replaces the list price. A model that has none, and is not served
	// from a private address, needs it.
	Price *werk.Price
	// Vision says that a model other than Claude accepts images.
	Vision bool

	// Effort steers how much the model thinks, such as "low" or "high".
	Effort string
	// Params are added to the body of each request, such as "temperature".
	Params map[string]any
	// Cache sets how long Claude keeps a prompt.
	Cache Cache
	// API chooses between OpenAI's two APIs.
	API API
	// Fallback takes a run over when this model is overloaded, cannot be
	// reached, or declines to answer.
	Fallback werk.Model

	// IdleTimeout is the longest silence before an attempt is given up. Zero means 5 minutes.
	IdleTimeout time.Duration
	// Client replaces the shared HTTP client.
	Client *http.Client
	// Env replaces os.Getenv as the source of a provider's variables.
	Env func(name string) string
}

// Getenv reads one of a provider's variables.
func (c Config) Getenv(name string) string {
	if c.Env != nil {
		return c.Env(name)
	}
	return os.Getenv(name)
}

// API is one of OpenAI's APIs.
type API string

// The APIs. The default is Responses at OpenAI's own address, and Chat elsewhere.
const (
	Responses API = "responses"
	Chat      API = "chat"
)

// Cache is a choice of lifetimes for the prompt cache.
type Cache string

// The choices. Writing costs 1.25 times the input price for five minutes, and
// twice that price for an hour.
const (
	// CacheAuto keeps tools and instructions, which all threads of an agent
	// share, for an hour, and the conversation for five minutes.
	CacheAuto  Cache = ""
	CacheShort Cache = "5m"
	CacheLong  Cache = "1h"
	CacheOff   Cache = "off"
)
