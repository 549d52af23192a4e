package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/werk/werk"
)

// Access says who may call a route.
type Access int

// The levels of access.
const (
	Admins Access = iota
	Members
	Anyone
)

// A Route is one call of the API.
type Route struct {
	Pattern string // such as "GET /threads/{id}", below Prefix
	Access  Access
	Summary string

	register     registrar
	success      int   // the status; zero means 200, or 204 without a body
	maxBodyBytes int64 // of a JSON body; zero means 1 MiB
	isUpload     bool
	endsAccess   bool
}

// A registrar adds a route's handler to the server.
type registrar func(*Server, Route)

func route(pattern string, access Access, summary string, register registrar) Route {
	return Route{Pattern: pattern, Access: access, Summary: summary, register: register}
}

func (r Route) prefixed() string { return strings.Replace(r.Pattern, "/", Prefix+"/", 1) }

func (r Route) status(success int) Route {
	r.success = success
	return r
}

func (r Route) maxBody(bytes int64) Route {
	r.maxBodyBytes = bytes
	return r
}

// mayEndAccess marks a route after which the open responses check their credentials at once.
func (r Route) mayEndAccess() Route {
	r.endsAccess = true
	return r
}

// upload marks a POST whose handler calls readUpload.
func (r Route) upload() Route {
	r.isUpload = true
	return r
}

// None is the input of a route without parameters, or the output of one without a body.
type None = struct{}

// ByID is the input of a route whose only parameter is {id}.
type ByID struct {
	ID string `path:"id"`
}

// Page holds the parameters of a list that is sorted newest first.
type Page struct {
	Before string `query:"before" doc:"The ID of the last row of the previous page"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
}

// checkPlace makes sure that a list has ended, if a page after the row with this
// ID has no rows: they are also none if that row has been erased meanwhile.
func checkPlace[T any](rows int, id string, find func() (T, error)) error {
	if rows > 0 || id == "" {
		return nil
	}
	_, err := find()
	if errors.Is(err, werk.ErrNotFound) {
		return fmt.Errorf(
			"%w page: %s has been erased, and marks no place any more; name an earlier row, or begin again",
			werk.ErrInvalid,
			id,
		)
	}
	return err
}

// asJSON is for a handler that answers with JSON. I is a struct with huma's tags:
// path, query and header parameters, and a field named Body. The handler's
// error may wrap one of werk's, which then decides the status.
func asJSON[I, O any](handler func(context.Context, *I) (O, error)) registrar {
	return func(s *Server, route Route) { registerJSON(s, route, handler) }
}

func registerJSON[I, O any](s *Server, route Route, handler func(context.Context, *I) (O, error)) {
	op := s.operation(route)
	if route.endsAccess {
		change := handler
		handler = func(ctx context.Context, in *I) (O, error) {
			defer s.accessChanges.Add(1)
			return change(ctx, in)
		}
	}
	if route.isUpload {
		defer s.describeUpload(op.Path)
	}
	if reflect.TypeFor[O]() == reflect.TypeFor[None]() {
		huma.Register(s.api, op, func(ctx context.Context, in *I) (*None, error) {
			_, err := handler(ctx, in)
			return nil, s.failure(ctx, err)
		})
		return
	}
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*struct{ Body O }, error) {
		body, err := handler(ctx, in)
		if list := reflect.ValueOf(&body).Elem(); list.Kind() == reflect.Slice && list.IsNil() {
			list.Set(reflect.MakeSlice(list.Type(), 0, 0))
		}
		return &struct{ Body O }{body}, s.failure(ctx, err)
	})
}

// asStream is for a handler that checks the input, and returns what writes the response.
func asStream[I any](mediaType string, handler func(context.Context, *I) (http.HandlerFunc, error)) registrar {
	return func(s *Server, route Route) {
		registerStream(s, route, map[string]*huma.MediaType{mediaType: {}}, handler)
	}
}

// A jsonWriter writes the body of a response.
type jsonWriter func(io.Writer) error

// asLongJSON is for a body of type O that is too long to hold in memory, and is written piece by piece.
func asLongJSON[O, I any](handler func(context.Context, *I) (jsonWriter, error)) registrar {
	return func(s *Server, route Route) {
		schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[O](), true, "")
		content := map[string]*huma.MediaType{"application/json": {Schema: schema}}
		registerStream(s, route, content, func(ctx context.Context, in *I) (http.HandlerFunc, error) {
			write, err := handler(ctx, in)
			return func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if s.failure(ctx, write(w)) != nil {
					panic(http.ErrAbortHandler) // so that a part is not taken for the whole
				}
			}, err
		})
	}
}

func registerStream[I any](
	s *Server, route Route, content map[string]*huma.MediaType,
	handler func(context.Context, *I) (http.HandlerFunc, error),
) {
	op := s.operation(route)
	op.Responses["200"] = &huma.Response{Description: "OK", Content: content}
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*huma.StreamResponse, error) {
		respond, err := handler(ctx, in)
		return &huma.StreamResponse{Body: func(huma.Context) {
			e := exchangeOf(ctx)
			s.respondAtLength(e.w, e.r.WithContext(ctx), respond)
		}}, s.failure(ctx, err)
	})
}

// asIs is for a handler of another protocol, which OpenAPI does not describe.
// Its request's context has the [Caller], and ends when the streams are closed.
func asIs(handler http.HandlerFunc) registrar {
	return func(s *Server, route Route) {
		s.mux.HandleFunc(route.prefixed(), func(w http.ResponseWriter, r *http.Request) {
			ctx, err := s.admit(w, r, route.Access)
			if err != nil {
				s.writeError(w, r, err)
				return
			}
			ctx, stop := s.untilClosed(ctx)
			defer stop()
			s.respondAtLength(w, r.WithContext(ctx), handler)
		})
	}
}

func (s *Server) untilClosed(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(s.streams, cancel)
	return ctx, func() { forget(); cancel() }
}

func newAPI(mux *http.ServeMux, version string) huma.API {
	config := huma.DefaultConfig("werk", cmp.Or(version, "dev"))
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Servers = []*huma.Server{{URL: Prefix}}
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{restateError}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token":   {Type: "http", Scheme: "bearer"},
		"session": {Type: "apiKey", In: "cookie", Name: sessionCookie},
	}
	return humago.NewWithPrefix(mux, Prefix, config)
}

// publishedWithPrefix lists the types whose schemas clients know under names that begin with App.
var publishedWithPrefix = []string{
	"addedCase", "agentLimits", "agentPage", "agentTool", "EvalJob", "familySwitch", "knowledgeSource",
	"languageProbe", "listedAgent", "probeResult", "projectState", "runCodeForm", "runCodePage",
	"scheduleView", "stepView", "subSwitch", "workflowView",
}

// schemaName keeps apart the types of one name from different packages.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	owner := path.Base(t.PkgPath())
	if owner == "ops" || slices.Contains(publishedWithPrefix, t.Name()) {
		return "App" + name
	}
	if !slices.Contains([]string{".", "werk", "server", "accounts", "reason"}, owner) {
		return strings.ToUpper(owner[:1]) + owner[1:] + name
	}
	return name
}

func (s *Server) operation(route Route) huma.Operation {
	method, where, _ := strings.Cut(route.Pattern, " ")
	failure := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, "")
	op := huma.Operation{
		OperationID:     strings.ToLower(method) + strings.NewReplacer("/", "-", "{", "by-", "}", "").Replace(where),
		Method:          method,
		Path:            where,
		Summary:         route.Summary,
		Tags:            strings.Split(where, "/")[1:2],
		DefaultStatus:   route.success,
		MaxBodyBytes:    route.maxBodyBytes,
		BodyReadTimeout: time.Minute,
		Responses: map[string]*huma.Response{
			"default": {
				Description: "Error",
				Content:     map[string]*huma.MediaType{"application/json": {Schema: failure}},
			},
		},
	}
	if route.Access != Anyone {
		op.Security = []map[string][]string{{"token": {}}, {"session": {}}}
	}
	if route.Access == Admins {
		op.Description = "For admins only."
	}
	op.Middlewares = huma.Middlewares{func(call huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(call)
		ctx, err := s.admit(w, r, route.Access)
		if err != nil {
			s.writeError(w, r, err)
			return
		}
		if r.Header.Get("Authorization") != "" && r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
			r.Header.Del("Content-Type") // what curl -d calls JSON
		}
		next(huma.WithContext(call, ctx))
	}}
	return op
}

// describeUpload changes a copy of a POST's operation, or huma would read the body itself.
func (s *Server) describeUpload(where string) {
	form := &huma.Schema{
		Type:       "object",
		Required:   []string{"file"},
		Properties: map[string]*huma.Schema{"file": {Type: "string", Format: "binary"}},
	}
	item := s.api.OpenAPI().Paths[where]
	item.Post = new(*item.Post)
	item.Post.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  map[string]*huma.MediaType{"multipart/form-data": {Schema: form}},
	}
}
