package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

// A Document is what a description says of its API, for drafting an integration.
type Document struct {
	Title      string
	Server     string // empty or relative if the description names no address
	Login      Scheme
	Operations []Operation
}

// A Scheme is how an API wants its credentials.
type Scheme struct {
	Kind string // bearer, basic, header or query; empty if the description names none
	Name string // of the header or the query parameter
}

// An Operation is one request of a [Document].
type Operation struct {
	Key          string // under tools in a [Config]
	Name         string // of its tool, which differs from those of the others
	Method, Path string
	Summary      string
	Server       string // its own, if it has one
	Deprecated   bool
	Bare         bool // it is a GET that needs no argument
}

// ReadDocument reads the description that a [Config] would name as its Spec.
func ReadDocument(env integrations.Env, file string) (*Document, error) {
	s, err := readSpec(env, file)
	if err != nil {
		return nil, err
	}
	d := &Document{Title: s.root.Get("info").Get("title").Str, Server: s.serverURL(), Login: s.scheme()}
	routes, names := s.routes(), map[string]int{}
	if err := errors.Join(s.errs...); err != nil {
		return nil, err
	}
	for _, r := range routes {
		names[toolschema.LegalName(r.id)]++
	}
	for _, r := range routes {
		o := Operation{
			Key: r.id, Name: toolschema.LegalName(r.id), Method: r.method, Path: r.path, Server: r.server,
			Summary:    cmp.Or(r.members.Get("summary").Str, r.members.Get("description").Str),
			Deprecated: r.members.Get("deprecated").Bool(),
			Bare:       r.method == http.MethodGet && !s.needsArguments(r),
		}
		if names[o.Name] > 1 {
			o.Key, o.Name = r.String(), toolschema.LegalName(r.id+"_"+toolschema.DistinctName(r.String()))
		}
		d.Operations = append(d.Operations, o)
	}
	return d, nil
}

func (s *spec) needsArguments(r route) bool {
	required := func(parameter gjson.Result) bool { return s.object(parameter).Get("required").Bool() }
	parameters := slices.Concat(r.shared.Array(), r.members.Get("parameters").Array())
	return rest.Placeholder().MatchString(r.path) || slices.ContainsFunc(parameters, required)
}

// scheme returns what the description requires of all operations, or else the first scheme that it defines.
func (s *spec) scheme() Scheme {
	defined := s.root.Get("components").Get("securitySchemes")
	if s.swagger {
		defined = s.root.Get("securityDefinitions")
	}
	for _, name := range slices.Concat(toolschema.Keys(s.root.Get("security").Get("0")), toolschema.Keys(defined)) {
		scheme := s.object(defined.Get(gjson.Escape(name)))
		place := scheme.Get("in").Str
		switch strings.ToLower(cmp.Or(scheme.Get("scheme").Str, scheme.Get("type").Str)) {
		case "apikey":
			if place == "header" || place == "query" {
				return Scheme{Kind: place, Name: scheme.Get("name").Str}
			}
		case "basic":
			return Scheme{Kind: "basic"}
		case "bearer", "oauth2", "openidconnect":
			return Scheme{Kind: "bearer"}
		}
	}
	return Scheme{}
}

// OutsideReference returns the first $ref that leads out of a description, or "". It follows none.
func OutsideReference(data []byte) (string, error) {
	text, err := asJSON("the description", data)
	if err != nil {
		return "", err
	}
	// Tokens, unlike a decoded map, show both values of a key that is given twice.
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	afterKey := false
	for {
		token, err := decoder.Token()
		if err != nil {
			return "", nil // The text is valid JSON, so this is its end.
		}
		value, isText := token.(string)
		if afterKey && isText && !strings.HasPrefix(value, "#") {
			return cmp.Or(value, `""`), nil
		}
		afterKey = value == "$ref" && strings.HasPrefix(text[decoder.InputOffset():], ":")
	}
}
