// Package bedrock is Claude on Amazon Bedrock.
package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/internal/messages"
	"github.com/werk/werk/model/internal/wire"
)

// Open returns the model with an ID such as "eu.anthropic.claude-sonnet-5-6", or
// with the ARN of an inference profile, which needs a price in the configuration.
// An empty region means AWS_REGION. Requests carry the configured key, or else
// AWS_BEARER_TOKEN_BEDROCK, or else a signature by AWS's default credentials.
// Open sends no request, and its errors wrap [werk.ErrConfig].
func Open(id, region string, config model.Config) (werk.Model, error) {
	m, err := open(id, cmp.Or(region, config.Getenv("AWS_REGION"), config.Getenv("AWS_DEFAULT_REGION")), config)
	if err != nil {
		return nil, wire.ConfigError(id, err)
	}
	return m, nil
}

func open(id, region string, config model.Config) (werk.Model, error) {
	if region == "" {
		return nil, errors.New("it needs a region, such as eu-central-1, and AWS_REGION is not set")
	}
	if config.BaseURL == "" {
		config.BaseURL = "https://bedrock-runtime." + region + ".amazonaws.com"
		config.APIKey = cmp.Or(config.APIKey, config.Getenv("AWS_BEARER_TOKEN_BEDROCK"))
	}
	// QueryEscape, because AWS's own clients escape the colons in an ID too.
	path := "model/" + url.QueryEscape(id) + "/invoke-with-response-stream"
	endpoint, err := wire.NewEndpoint(config.BaseURL, path, config)
	if err != nil {
		return nil, err
	}
	if config.APIKey == "" {
		endpoint.Authorize = signer(region, config.Getenv)
	}
	version := "bedrock-2023-05-31"
	if messages.IsCurrent(id) {
		version = messages.Version
	}
	return messages.New(id, config, messages.Platform{
		Endpoint:   endpoint,
		Version:    version,
		Fields:     map[string]any{"anthropic_version": version},
		Claude:     true,
		Regional:   !strings.Contains(id, "global."),
		Bedrock:    true,
		ReadEvents: readEvents,
	})
}

func signer(region string, env func(string) string) func(*http.Request, wire.Body) error {
	source := awsconfig.WithSharedConfigProfile(env("AWS_PROFILE"))
	if id := env("AWS_ACCESS_KEY_ID"); id != "" {
		keys := awscredentials.NewStaticCredentialsProvider(id, env("AWS_SECRET_ACCESS_KEY"), env("AWS_SESSION_TOKEN"))
		source = awsconfig.WithCredentialsProvider(keys)
	}
	load := wire.UntilSuccess(func() (aws.Config, error) {
		return awsconfig.LoadDefaultConfig(context.Background(), awsconfig.WithRegion(region), source)
	})
	signer := sigv4.NewSigner()
	return func(req *http.Request, body wire.Body) error {
		config, err := load()
		if err != nil {
			return fmt.Errorf("reading the AWS configuration: %w", err)
		}
		credentials, err := config.Credentials.Retrieve(req.Context())
		if err != nil {
			const remedy = "set AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK"
			return fmt.Errorf("no AWS credentials; %s: %w", remedy, err)
		}
		digest := sha256.New()
		_, _ = body.WriteTo(digest) // A hash never fails.
		req.URL = new(*req.URL)     // signing rewrites it, and requests share it
		hash := hex.EncodeToString(digest.Sum(nil))
		return signer.SignHTTP(req.Context(), credentials, req, hash, "bedrock", region, time.Now())
	}
}

// readEvents unwraps the Messages API's events from AWS's binary frames.
func readEvents(r io.Reader, handle wire.Handler) error {
	frames := eventstream.NewDecoder()
	for {
		frame, err := frames.Decode(r, nil)
		if errors.Is(err, io.EOF) {
			return wire.ErrCutShort
		} else if err != nil {
			return err
		}
		header := func(name string) string {
			if value := frame.Headers.Get(name); value != nil {
				return value.String()
			}
			return ""
		}
		if header(":message-type") != "event" {
			problem, _ := rawjson.Marshal(map[string]string{
				"type":    cmp.Or(header(":exception-type"), header(":error-code")),
				"message": cmp.Or(gjson.GetBytes(frame.Payload, "message").Str, header(":error-message")),
			})
			return wire.StreamError(string(problem))
		}
		if header(":event-type") != "chunk" {
			continue
		}
		event, err := base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str)
		if err != nil {
			return err
		}
		done, err := handle.Handle(string(event))
		if done || err != nil {
			return err
		}
	}
}
