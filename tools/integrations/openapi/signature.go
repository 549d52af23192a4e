package openapi

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

// An argument is one property of a tool's input, and its place in the request.
type argument struct {
	key      string // as the model writes it
	name, in string // in is path, query, header, cookie, field (of the body) or body (all of it)
	style    rest.Style
	prefix   string // of a path parameter in the label or matrix style
	required bool
	schema   string
	uses     uses
}

// A signature is all that is needed to turn a tool's input into a request.
type signature struct {
	route
	arguments    []argument
	mediaType    string // empty without a body
	bodyRequired bool
	bodyIsFile   bool
	fileFields   []string
	fieldStyles  map[string]rest.Style
}

// signature reads an operation. Parameters that the endpoint itself sends are left out.
func (s *spec) signature(r route, a *rest.API) (*signature, error) {
	s.errs = nil
	sig := &signature{route: r, fieldStyles: map[string]rest.Style{}}
	var parameters []*toolschema.Object
	for _, node := range slices.Concat(r.shared.Array(), r.members.Get("parameters").Array()) {
		parameter := s.object(node)
		parameters = append(slices.DeleteFunc(parameters, func(shared *toolschema.Object) bool {
			return shared.Get("name").Raw == parameter.Get("name").Raw &&
				shared.Get("in").Raw == parameter.Get("in").Raw
		}), parameter)
	}
	var body *toolschema.Object
	for _, parameter := range parameters {
		if name, in := rest.Scalar(parameter.Get("name")), parameter.Get("in").Str; in == "body" {
			body = parameter
		} else if !a.Supplies(name, in) && (in != "path" || strings.Contains(r.path, "{"+name+"}")) {
			sig.add(s.parameter(sig, parameter))
		}
	}
	for _, variable := range rest.Placeholder().FindAllString(r.path, -1) {
		name := strings.Trim(variable, "{}")
		if !slices.ContainsFunc(sig.arguments, func(a argument) bool { return a.in == "path" && a.name == name }) {
			sig.add(argument{name: name, in: "path", required: true, schema: `{"type":"string"}`})
		}
	}
	if s.swagger {
		s.swaggerBody(sig, body)
	} else if r.members.Has("requestBody") {
		body = s.object(r.members.Get("requestBody"))
		content := toolschema.ParseObject(body.Get("content"))
		offered := preferredType(toolschema.Keys(body.Get("content")))
		for mediaType := range content.All() {
			if fullType(mediaType) == rest.MultipartType && s.hasFiles(content.Get(offered).Get("schema")) {
				offered = mediaType // In any other type, the file's name would be sent in place of the file.
			}
		}
		for name, encoding := range content.Get(offered).Get("encoding").ForEach {
			sig.fieldStyles[name.Str] = styleOf(toolschema.ParseObject(encoding), false)
		}
		s.addBody(sig, offered, content.Get(offered).Get("schema"), body)
	}
	return sig, errors.Join(s.errs...)
}

// add gives an argument a key that a model's API accepts and that no other has.
func (sig *signature) add(a argument) {
	a.key = toolschema.LegalKey(a.name)
	if sig.has(a.key) {
		a.key = toolschema.LegalKey(a.name + "_" + a.in)
	}
	if sig.has(a.key) {
		a.key = toolschema.DistinctName(a.name + " " + a.in)
	}
	sig.arguments = append(sig.arguments, a)
}

func (sig *signature) has(key string) bool {
	return slices.ContainsFunc(sig.arguments, func(a argument) bool { return a.key == key })
}

func (s *spec) parameter(sig *signature, parameter *toolschema.Object) argument {
	a := argument{
		name:  rest.Scalar(parameter.Get("name")),
		in:    parameter.Get("in").Str,
		style: styleOf(parameter, s.swagger),
	}
	a.required = parameter.Get("required").Bool() || a.in == "path"
	a.prefix = map[string]string{"label": ".", "matrix": ";" + a.name + "="}[parameter.Get("style").Str]
	node := parameter.Get("schema")
	for _, content := range parameter.Get("content").ForEach {
		node, a.style = content.Get("schema"), rest.Style{JSON: true}
	}
	if !node.Exists() { // Swagger writes the schema's keywords on the parameter
		node = gjson.Parse(parameter.String())
	}
	switch {
	case a.in == "formData":
		a.in, sig.fieldStyles[a.name] = "field", a.style
		if isFile(parameter) {
			sig.fileFields = append(sig.fileFields, a.name)
		}
	case a.name == "" || !slices.Contains([]string{"path", "query", "header", "cookie"}, a.in):
		s.errs = append(s.errs,
			errors.New("a parameter has no name, or is not in the path, query, header, cookie or body"))
	}
	schema := s.convert(node, &a.uses)
	if description := parameter.Get("description"); description.Str != "" && !isFile(parameter) {
		schema.Set("description", description.Raw)
	}
	a.schema = schema.String()
	return a
}

func styleOf(parameter *toolschema.Object, swagger bool) rest.Style {
	name, explode := parameter.Get("style").Str, parameter.Get("explode")
	switch {
	case swagger:
		separators := map[string]string{"": ",", "csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"}
		return rest.Style{Separator: separators[parameter.Get("collectionFormat").Str]}
	case name == "deepObject":
		return rest.Style{Deep: true}
	case explode.Bool(), !explode.Exists() && (name == "" || name == "form"):
		return rest.Style{Spread: parameter.Has("in")}
	}
	return rest.Style{Separator: cmp.Or(map[string]string{"spaceDelimited": " ", "pipeDelimited": "|"}[name], ",")}
}

// inputSchema returns the schema of all arguments but the bound ones.
func (sig *signature) inputSchema(bound []string) ([]byte, error) {
	properties, schema := &toolschema.Object{}, &toolschema.Object{}
	var required []string
	var used uses
	for _, a := range sig.arguments {
		if slices.Contains(bound, a.key) {
			continue
		}
		properties.Set(a.key, a.schema)
		used = append(used, a.uses...)
		if a.required {
			required = append(required, a.key)
		}
	}
	schema.Set("type", `"object"`)
	schema.Set("properties", properties.String())
	if len(required) > 0 {
		schema.Set("required", rawjson.Quote(required))
	}
	schema.Set("additionalProperties", "false")
	defs, err := used.defs()
	if defs.Len() > 0 {
		schema.Set("$defs", defs.String())
	}
	return []byte(schema.String()), err
}
