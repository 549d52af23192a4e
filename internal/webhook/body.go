package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/werk/werk/internal/rawjson"
)

// MaxBodyBytes is the size of the largest body.
const MaxBodyBytes = 2 << 20

// Input returns a body as a workflow's input. A JSON object stays as it is, and a
// form becomes one. Any other JSON, and any other text, stands under "body".
func Input(contentType string, body []byte) (json.RawMessage, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	mediaType, _, _ := mime.ParseMediaType(contentType)
	switch {
	case len(body) == 0:
		return json.RawMessage("{}"), nil
	case !utf8.Valid(body):
		return nil, errors.New("the body is not text in UTF-8")
	case json.Valid(body): // whatever the type says, since curl calls JSON a form
		if body[0] == '{' {
			return body, nil
		}
		return fmt.Appendf(nil, `{"body":%s}`, body), nil
	case strings.HasSuffix(mediaType, "json"):
		return nil, fmt.Errorf("the body is not JSON: %w", json.Unmarshal(body, new(json.RawMessage)))
	case mediaType == "application/x-www-form-urlencoded":
		return formInput(string(body))
	}
	return fmt.Appendf(nil, `{"body":%s}`, rawjson.Quote(string(body))), nil
}

// formInput makes a list of a field that is given several times.
func formInput(body string) (json.RawMessage, error) {
	form, err := url.ParseQuery(body)
	if err != nil {
		return nil, fmt.Errorf("the body is not a form: %w", err)
	}
	fields := map[string]any{}
	for name, values := range form {
		if !utf8.ValidString(name + strings.Join(values, "")) {
			return nil, errors.New("the form is not text in UTF-8")
		}
		fields[name] = values
		if len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return rawjson.Marshal(fields)
}
