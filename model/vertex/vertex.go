// Package vertex is Claude on Google Cloud's Vertex AI.
package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/internal/messages"
	"github.com/werk/werk/model/internal/wire"
)

// Open returns the model with an ID such as "claude-sonnet-5-6". An empty
// project means GOOGLE_CLOUD_PROJECT. The region, such as "eu", "europe-west1"
// or "global", decides where data goes, so it has no default. Requests carry the
// configured key as their access token, or else one from Google's default
// credentials. Open sends no request, and its errors wrap [werk.ErrConfig].
func Open(id, project, region string, config model.Config) (werk.Model, error) {
	m, err := open(id, cmp.Or(project, config.Getenv("GOOGLE_CLOUD_PROJECT")), region, config)
	if err != nil {
		return nil, wire.ConfigError(id, err)
	}
	return m, nil
}

func open(id, project, region string, config model.Config) (werk.Model, error) {
	if project == "" {
		return nil, errors.New("it needs a project, and GOOGLE_CLOUD_PROJECT is not set")
	}
	if region == "" {
		return nil, errors.New("it needs a region, such as eu, europe-west1 or global")
	}
	path := fmt.Sprintf("v1/projects/%s/locations/%s/publishers/anthropic/models/%s:streamRawPredict",
		url.PathEscape(project), url.PathEscape(region), url.PathEscape(id))
	endpoint, err := wire.NewEndpoint(cmp.Or(config.BaseURL, "https://"+host(region)), path, config)
	if err != nil {
		return nil, err
	}
	if config.APIKey == "" {
		endpoint.Authorize = authorizer(config.Getenv("GOOGLE_APPLICATION_CREDENTIALS"))
	}
	version := "vertex-2023-10-16"
	if messages.IsCurrent(id) {
		version = messages.Version
	}
	return messages.New(id, config, messages.Platform{
		Endpoint: endpoint,
		Version:  version,
		Fields:   map[string]any{"anthropic_version": version, "stream": true},
		Claude:   true,
		Regional: region != "global",
	})
}

func host(region string) string {
	switch region {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	}
	return region + "-aiplatform.googleapis.com"
}

// tokenSource reads the credentials in a file, or else finds the machine's.
func tokenSource(file string) (oauth2.TokenSource, error) {
	const scope = "https://www.googleapis.com/auth/cloud-platform"
	// A token outlives the request that first needs it, so a timeout bounds getting one.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
	if file == "" {
		return google.DefaultTokenSource(ctx, scope)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	kind := google.CredentialsType(gjson.GetBytes(content, "type").Str)
	credentials, err := google.CredentialsFromJSONWithType(ctx, content, kind, scope)
	if err != nil {
		return nil, err
	}
	return credentials.TokenSource, nil
}

func authorizer(file string) func(*http.Request, wire.Body) error {
	source := wire.UntilSuccess(func() (oauth2.TokenSource, error) { return tokenSource(file) })
	return func(req *http.Request, _ wire.Body) error {
		tokens, err := source()
		if err != nil {
			const remedy = "set GOOGLE_APPLICATION_CREDENTIALS or run gcloud auth application-default login"
			return fmt.Errorf("no Google credentials; %s: %w", remedy, err)
		}
		token, err := tokens.Token()
		if err != nil {
			remedy := werk.TryAgain
			refused, ok := errors.AsType[*oauth2.RetrieveError](err)
			if ok && !httpclient.Busy(refused.Response.StatusCode) {
				remedy = werk.GiveUp
			}
			return &werk.ModelError{Err: fmt.Errorf("getting a Google access token: %w", err), Remedy: remedy}
		}
		token.SetAuthHeader(req)
		return nil
	}
}
