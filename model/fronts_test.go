package model_test

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/bedrock"
	"github.com/werk/werk/model/openai"
	"github.com/werk/werk/model/vertex"
	"github.com/werk/werk/werktest"
)

// Each provider is tested on the strict server. A front translates its
// protocol, so that all are held to the same rules and meet the same faults.

const sonnet = "claude-sonnet-5-6"

type object = map[string]any

type provider struct {
	name string
	open func(*testing.T, *werktest.Server, model.Config) (werk.Model, error)
}

var (
	direct    = provider{"anthropic", openAnthropic}
	chat      = provider{"openai", openOpenAI}
	providers = []provider{direct, {"bedrock", openBedrock}, {"vertex", openVertex}, chat}
)

func (p provider) on(t *testing.T, server *werktest.Server, config model.Config) werk.Model {
	t.Helper()
	m, err := p.open(t, server, config)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// front serves a protocol: request turns its body into the Messages API's, and
// event writes one of that API's events in it.
func front(t *testing.T, server *werktest.Server, path string, request func(*http.Request, []byte) object, event func(io.Writer, gjson.Result)) string {
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.EscapedPath() != path {
			t.Errorf("path %s, want %s", r.URL.EscapedPath(), path)
		}
		body, _ := io.ReadAll(r.Body)
		translated, _ := json.Marshal(request(r, body))
		req, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, server.URL+"/v1/messages", bytes.NewReader(translated))
		req.Header.Set("Anthropic-Version", "2026-10-21")
		req.Header.Set("Anthropic-Beta", r.Header.Get("Anthropic-Beta"))
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer res.Body.Close()
		w.Header()["Retry-After-Ms"] = res.Header["Retry-After-Ms"]
		if w.WriteHeader(res.StatusCode); res.StatusCode != http.StatusOK {
			_, _ = io.Copy(w, res.Body)
			return
		}
		lines := bufio.NewScanner(res.Body)
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				event(w, gjson.Parse(data))
				w.(http.Flusher).Flush()
			}
		}
		if lines.Err() != nil {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func openAnthropic(_ *testing.T, server *werktest.Server, config model.Config) (werk.Model, error) {
	config.BaseURL = server.URL
	return anthropic.Open(sonnet, config)
}

// fromCloud moves the model's name back into the body, where the clouds have the version.
func fromCloud(t *testing.T, body []byte) object {
	fields := object{"model": sonnet}
	for name, value := range gjson.ParseBytes(body).Map() {
		fields[name] = json.RawMessage(value.Raw)
	}
	if gjson.GetBytes(body, "model").Exists() || gjson.GetBytes(body, "anthropic_version").Str != "2026-10-21" {
		t.Errorf("the body starts with %.100s", body)
	}
	delete(fields, "anthropic_version")
	return fields
}

func openBedrock(t *testing.T, server *werktest.Server, config model.Config) (werk.Model, error) {
	credentials, none := aws.Credentials{AccessKeyID: "test-id", SecretAccessKey: "test-secret"}, filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": credentials.AccessKeyID, "AWS_SECRET_ACCESS_KEY": credentials.SecretAccessKey, "AWS_SESSION_TOKEN": "",
		"AWS_PROFILE": "", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	const path = "/model/eu.anthropic.claude-sonnet-5-6-v1%3A0/invoke-with-response-stream"
	config.BaseURL = front(t, server, path, func(r *http.Request, body []byte) object {
		received := r.Clone(r.Context())
		received.Header.Del("Content-Length")
		signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
		err := sigv4.NewSigner().SignHTTP(r.Context(), credentials, received, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", "eu-central-1", signed)
		if got, want := r.Header.Get("Authorization"), received.Header.Get("Authorization"); err != nil || got != want {
			t.Errorf("signature %s, want %s (%v)", got, want, err)
		}
		fields := fromCloud(t, body)
		if fields["stream"] != nil {
			t.Error("Bedrock refuses the stream field")
		}
		fields["stream"] = true
		if gjson.GetBytes(body, "tools.#(input_examples)").Exists() || r.Header.Get("Anthropic-Beta") != "" {
			t.Error("Bedrock refuses input examples, and takes betas only in the body")
		}
		var betas []string
		_ = json.Unmarshal([]byte(gjson.GetBytes(body, "anthropic_beta").Raw), &betas)
		r.Header.Set("Anthropic-Beta", strings.Join(betas, ","))
		delete(fields, "anthropic_beta")
		return fields
	}, func(w io.Writer, event gjson.Result) {
		var frame eventstream.Message
		frame.Payload, _ = json.Marshal(object{"bytes": []byte(event.Raw)})
		frame.Headers.Set(":message-type", eventstream.StringValue("event"))
		frame.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		if event.Get("type").Str == "error" {
			frame.Payload = []byte(event.Get("error").Raw)
			frame.Headers.Set(":message-type", eventstream.StringValue("exception"))
			frame.Headers.Set(":exception-type", eventstream.StringValue("serviceUnavailableException"))
		}
		_ = eventstream.NewEncoder().Encode(w, frame)
	})
	return bedrock.Open("eu.anthropic."+sonnet+"-v1:0", "eu-central-1", config)
}

var serviceAccountKey = sync.OnceValue(func() string {
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
})

func openVertex(t *testing.T, server *werktest.Server, config model.Config) (werk.Model, error) {
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token":"test-token","token_type":"Bearer","expires_in":3600}`)
	}))
	t.Cleanup(tokens.Close)
	account, _ := json.Marshal(object{"type": "service_account", "client_email": "werk@example.com", "private_key": serviceAccountKey(), "token_uri": tokens.URL})
	file := filepath.Join(t.TempDir(), "account.json")
	if err := os.WriteFile(file, account, 0o600); err != nil {
		return nil, err
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)

	const path = "/v1/projects/office/locations/eu/publishers/anthropic/models/" + sonnet + ":streamRawPredict"
	config.BaseURL = front(t, server, path, func(r *http.Request, body []byte) object {
		if got := r.Header.Get("Authorization"); got != "Bearer test-token" {
			t.Errorf("authorization %q", got)
		}
		return fromCloud(t, body)
	}, func(w io.Writer, event gjson.Result) { fmt.Fprintf(w, "data: %s\n\n", event.Raw) })
	return vertex.Open(sonnet, "office", "eu", config)
}

func openOpenAI(t *testing.T, server *werktest.Server, config model.Config) (werk.Model, error) {
	config.BaseURL, config.Vision = front(t, server, "/v1/chat/completions", fromChat, toChat), true
	return openai.Open("local", config)
}

func fromChat(_ *http.Request, body []byte) object {
	request := gjson.ParseBytes(body)
	fields := object{"model": request.Get("model").Str, "max_tokens": request.Get("max_tokens").Int(), "stream": request.Get("stream").Bool()}
	var tools, messages []object
	for _, f := range request.Get("tools.#.function").Array() {
		tools = append(tools, object{"name": f.Get("name").Str, "description": f.Get("description").Str, "input_schema": json.RawMessage(f.Get("parameters").Raw)})
	}
	for _, m := range request.Get("messages").Array() {
		role, content := m.Get("role").Str, m.Get("content")
		var blocks []object
		switch {
		case role == "system":
			fields["system"] = content.Str
			continue
		case role == "tool":
			text, failed := strings.CutPrefix(content.Str, "Error: ")
			role, blocks = "user", []object{{"type": "tool_result", "tool_use_id": m.Get("tool_call_id").Str, "content": text, "is_error": failed}}
		case content.Str != "":
			blocks = []object{{"type": "text", "text": content.Str}}
		}
		for _, address := range content.Get("#.image_url.url").Array() {
			mediaType, data, _ := strings.Cut(strings.TrimPrefix(address.Str, "data:"), ";base64,")
			blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": mediaType, "data": data}})
		}
		for _, call := range m.Get("tool_calls").Array() {
			blocks = append(blocks, object{"type": "tool_use", "id": call.Get("id").Str, "name": call.Get("function.name").Str, "input": json.RawMessage(call.Get("function.arguments").Str)})
		}
		messages = append(messages, object{"role": role, "content": blocks})
	}
	fields["tools"], fields["messages"] = tools, messages
	return fields
}

func toChat(w io.Writer, event gjson.Result) {
	send := func(chunk object) {
		data, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	delta := func(delta object) { send(object{"choices": []object{{"delta": delta}}}) }
	call := func(id any, function object) {
		delta(object{"tool_calls": []object{{"index": event.Get("index").Int(), "id": id, "function": function}}})
	}
	switch kind := event.Get("type").Str; {
	case event.Get("content_block.type").Str == "tool_use":
		call(event.Get("content_block.id").Str, object{"name": event.Get("content_block.name").Str})
	case event.Get("delta.partial_json").Exists():
		call(nil, object{"arguments": event.Get("delta.partial_json").Str})
	case kind == "content_block_delta":
		delta(object{"content": event.Get("delta.text").Value(), "reasoning_content": event.Get("delta.thinking").Value()})
	case kind == "message_delta":
		reason := event.Get("delta.stop_reason").Str
		finish := map[string]string{"end_turn": "stop", "stop_sequence": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}[reason]
		send(object{"choices": []object{{"delta": object{}, "finish_reason": cmp.Or(finish, reason)}}})
	case kind == "message_stop":
		fmt.Fprint(w, "data: [DONE]\n\n")
	case kind == "error":
		send(object{"error": event.Get("error").Value()})
	}
}
