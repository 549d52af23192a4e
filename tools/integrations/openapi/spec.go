package openapi

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

const maxSpecBytes = 64 << 20

// A spec is a Swagger 2.0 or OpenAPI 3 description. It is read as JSON text, on
// demand: a library's model of it would round numbers, lose the order of fields,
// and take longer to build than a command takes to run.
type spec struct {
	env     integrations.Env
	dir     string
	root    *toolschema.Object
	swagger bool
	nodes   map[string]*toolschema.Object // by reference
	schemas map[string]*namedSchema       // by reference
	names   map[string]bool               // under $defs
	errs    []error                       // of the operation that is being read
}

var referencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"\$ref":"[^"]*"`) })

func readSpec(env integrations.Env, file string) (*spec, error) {
	if strings.Contains(file, "://") {
		return nil, errors.New(
			"it must be a file; save the description in the project, so that the tools do not change unseen",
		)
	}
	text, err := readAsJSON(env, file)
	if err != nil {
		return nil, err
	}
	s := &spec{
		env:     env,
		dir:     filepath.Dir(file),
		root:    toolschema.ParseObject(gjson.Parse(text)),
		schemas: map[string]*namedSchema{},
		names:   map[string]bool{},
	}
	s.nodes = map[string]*toolschema.Object{"#": s.root, filepath.Base(file) + "#": s.root}
	s.swagger = s.root.Has("swagger")
	version := rest.Scalar(s.root.Get("swagger")) + rest.Scalar(s.root.Get("openapi"))
	if !strings.HasPrefix(version, "2") && !strings.HasPrefix(version, "3") {
		return nil, fmt.Errorf("%s has neither swagger: 2.0 nor openapi: 3.x at its top", filepath.Base(file))
	}
	return s, nil
}

func readAsJSON(env integrations.Env, file string) (string, error) {
	whole := file
	if !filepath.IsAbs(file) {
		whole = filepath.Join(env.Dir, file)
	}
	if info, err := os.Stat(whole); err == nil && info.Size() > maxSpecBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", filepath.Base(file), maxSpecBytes>>20)
	}
	read, name := os.ReadFile, whole
	if env.ReadFile != nil && filepath.IsLocal(file) {
		read, name = env.ReadFile, path.Clean(filepath.ToSlash(file))
	}
	data, err := read(name)
	if err != nil {
		return "", err
	}
	return asJSON(filepath.Base(file), data)
}

// A conversion is the JSON of the YAML text that has this hash.
type conversion struct {
	hash [sha256.Size]byte
	json string
}

// lastConversion saves work: to connect an API, each check and each load of the project reads its description.
var lastConversion atomic.Pointer[conversion]

// asJSON returns a description as compact JSON.
func asJSON(name string, data []byte) (string, error) {
	var compact bytes.Buffer
	if json.Compact(&compact, bytes.TrimPrefix(data, []byte("\ufeff"))) == nil {
		return compact.String(), nil
	}
	hash := sha256.Sum256(data)
	if last := lastConversion.Load(); last != nil && last.hash == hash {
		return last.json, nil
	}
	node, err := yamldoc.Parse(name, data)
	if err != nil {
		return "", errors.New(err.Error()) // Without its place, it is shown at the integration's own line.
	}
	text := string(node.JSON())
	lastConversion.Store(&conversion{hash, text})
	return text, nil
}

// members returns the object at a reference, and reads another file if need be.
func (s *spec) members(ref string) *toolschema.Object {
	if known := s.nodes[ref]; known != nil {
		return known
	}
	s.nodes[ref] = toolschema.ParseObject(s.find(ref))
	return s.nodes[ref]
}

func (s *spec) find(ref string) gjson.Result {
	file, pointer, _ := strings.Cut(ref, "#")
	if cut := strings.LastIndex(pointer, "/"); cut >= 0 {
		parent, key := file+"#"+pointer[:cut], toolschema.PointerKeys(pointer[cut:])[0]
		if members := s.members(parent); members.Len() > 0 {
			return members.Get(key)
		}
		return s.find(parent).Get(gjson.Escape(key)) // The parent is a list.
	}
	if pointer != "" || file == "" || strings.Contains(file, "://") {
		return gjson.Result{}
	}
	text, err := readAsJSON(s.env, filepath.Join(s.dir, filepath.FromSlash(file)))
	if err != nil {
		return gjson.Result{}
	}
	// Its references are made relative to the main file, like all others.
	return gjson.Parse(referencePattern().ReplaceAllStringFunc(text, func(member string) string {
		target, fragment, _ := strings.Cut(gjson.Parse(member[len(`"$ref":`):]).Str, "#")
		if target == "" {
			target = file
		} else if !strings.Contains(target, "://") {
			target = path.Join(path.Dir(file), target)
		}
		return `"$ref":` + rawjson.Quote(target+"#"+fragment)
	}))
}

// resolve is find for a reference that must lead somewhere.
func (s *spec) resolve(ref string) gjson.Result {
	node := s.find(ref)
	if !node.Exists() {
		s.errs = append(s.errs,
			fmt.Errorf("the reference %s leads nowhere in the description or the files beside it", ref))
	}
	return node
}

// object returns a node's members, or those of what it refers to.
func (s *spec) object(node gjson.Result) *toolschema.Object {
	members := toolschema.ParseObject(node)
	for seen := []string{}; members.Has("$ref"); {
		ref := members.Get("$ref").Str
		if slices.Contains(seen, ref) {
			s.errs = append(s.errs, fmt.Errorf("the reference %s leads only to itself", ref))
			return &toolschema.Object{}
		}
		seen, members = append(seen, ref), toolschema.ParseObject(s.resolve(ref))
	}
	return members
}

// serverURL returns the address that the description gives, or "".
func (s *spec) serverURL() string {
	if host := s.root.Get("host").Str; host != "" {
		scheme := "https"
		if schemes := s.root.Get("schemes").Raw; schemes != "" && !strings.Contains(schemes, "https") {
			scheme = "http"
		}
		return scheme + "://" + host + s.root.Get("basePath").Str
	}
	return firstServer(s.root.Get("servers"))
}

func firstServer(servers gjson.Result) string {
	server := servers.Get("0")
	address := server.Get("url").Str
	for name, variable := range server.Get("variables").ForEach {
		address = strings.ReplaceAll(address, "{"+name.Str+"}", rest.Scalar(variable.Get("default")))
	}
	return address
}

// A route is an operation of a description.
type route struct {
	id           string
	method, path string
	members      *toolschema.Object
	shared       gjson.Result // the parameters of all operations on its path
	server       string       // its own or its path's, which replaces the description's
}

func (r route) String() string { return r.method + " " + r.path }

func (s *spec) routes() (routes []route) {
	for path, item := range s.root.Get("paths").ForEach {
		if !strings.HasPrefix(path.Str, "/") {
			continue
		}
		operations := s.object(item)
		for method, node := range operations.All() {
			r := route{method: strings.ToUpper(method), path: path.Str, shared: operations.Get("parameters")}
			if !slices.Contains(rest.Methods, r.method) {
				continue
			}
			r.members = s.object(node)
			r.server = cmp.Or(firstServer(r.members.Get("servers")), firstServer(operations.Get("servers")))
			r.id = rest.Scalar(r.members.Get("operationId"))
			if r.id == "" {
				r.id = strings.Join(
					strings.FieldsFunc(strings.ToLower(r.method)+r.path,
						func(c rune) bool { return strings.ContainsRune("/{}", c) }),
					"_",
				)
			}
			routes = append(routes, r)
		}
	}
	return routes
}
