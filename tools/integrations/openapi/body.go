package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

func (s *spec) swaggerBody(sig *signature, body *toolschema.Object) {
	offered := textsOf(sig.members.Get("consumes"), nil)
	if offered == nil {
		offered = textsOf(s.root.Get("consumes"), nil)
	}
	offers := func(wanted string) bool {
		return slices.ContainsFunc(offered, func(mediaType string) bool { return fullType(mediaType) == wanted })
	}
	onlyMultipart := offers(rest.MultipartType) && !offers(rest.FormType)
	switch {
	case body != nil:
		s.addBody(sig, cmp.Or(preferredType(offered), "application/json"), body.Get("schema"), body)
	case len(sig.fileFields) > 0 || len(sig.fieldStyles) > 0 && onlyMultipart:
		sig.mediaType = rest.MultipartType
	case len(sig.fieldStyles) > 0:
		sig.mediaType = rest.FormType
	}
}

// fullType completes a media type that a description abbreviates, such as form-data.
func fullType(mediaType string) string {
	name, _, _ := strings.Cut(strings.ToLower(mediaType), ";")
	name = strings.TrimSpace(name)
	switch {
	case strings.HasSuffix(name, "form-data"), name == "formdata", name == "multipart", name == "multipart/*":
		return rest.MultipartType
	case strings.HasSuffix(name, "urlencoded") && !strings.HasPrefix(mediaType, rest.FormType):
		return rest.FormType
	case name == "json":
		return "application/json"
	}
	return mediaType
}

// hasFiles reports whether a body's schema has a field that is a file.
func (s *spec) hasFiles(schema gjson.Result) bool {
	for _, field := range toolschema.Flatten(schema, s.resolve).Properties.All() {
		if s.isFileField(field) {
			return true
		}
	}
	return false
}

func (s *spec) isFileField(field gjson.Result) bool {
	members := s.object(field)
	return isFile(members) || isFile(s.object(members.Get("items")))
}

func preferredType(offered []string) string {
	for _, wanted := range []string{"application/json", "json", rest.FormType, rest.MultipartType, ""} {
		for _, mediaType := range offered {
			if strings.Contains(fullType(mediaType), wanted) {
				return mediaType
			}
		}
	}
	return ""
}

// addBody puts a body's fields beside the parameters where that loses nothing,
// and otherwise makes it one argument.
func (s *spec) addBody(sig *signature, mediaType string, schema gjson.Result, body *toolschema.Object) {
	if mediaType == "" {
		return
	}
	sig.mediaType = fullType(mediaType)
	sig.bodyRequired = body.Get("required").Bool()
	sig.bodyIsFile = isFile(s.object(schema))
	if strings.Contains(sig.mediaType, "*") {
		sig.mediaType = "application/json"
		if sig.bodyIsFile || !schema.Exists() {
			sig.mediaType = "application/octet-stream"
		}
	}
	fields := toolschema.Flatten(schema, s.resolve)
	flat := sig.structured() && fields.Properties.Len() > 0 && !fields.Irregular
	for name, field := range fields.Properties.All() {
		flat = flat && (!sig.has(toolschema.LegalKey(name)) || s.isReadOnly(field))
		if s.isFileField(field) {
			sig.fileFields = append(sig.fileFields, name)
		}
	}
	if len(sig.fileFields) > 0 && strings.HasPrefix(sig.mediaType, rest.FormType) {
		sig.mediaType = rest.MultipartType // No other form can carry a file.
	}
	if strings.HasPrefix(sig.mediaType, "multipart/") && (sig.bodyIsFile || !sig.structured()) {
		s.errs = append(s.errs, fmt.Errorf("its body is %s without the fields of a form, which cannot be sent; "+
			"declare it in an http integration with files", mediaType))
	}
	if flat {
		for name, field := range fields.Properties.All() {
			if !s.isReadOnly(field) {
				a := argument{name: name, in: "field", required: slices.Contains(fields.Required, name)}
				a.schema = s.convert(field, &a.uses).String()
				sig.add(a)
			}
		}
		return
	}
	a := argument{name: "body", in: "body", required: sig.bodyRequired}
	description := cmp.Or(body.Get("description").Str, "The request's body")
	whole := toolschema.ParseObject(gjson.Parse(`{"type":"string"}`))
	switch {
	case sig.structured() && !sig.bodyIsFile:
		whole = s.convert(schema, &a.uses)
	case sig.bodyIsFile || !strings.HasPrefix(sig.mediaType, "text/") && !strings.Contains(sig.mediaType, "xml"):
		sig.bodyIsFile, description = true, joinSentences(description, fileNote)
	default:
		description = joinSentences(description, "Write it as "+sig.mediaType)
	}
	if !whole.Has("description") {
		whole.Set("description", rawjson.Quote(description))
	}
	a.schema = whole.String()
	sig.add(a)
}

func (sig *signature) structured() bool {
	return strings.Contains(sig.mediaType, "json") || strings.HasPrefix(sig.mediaType, rest.FormType) ||
		strings.HasPrefix(sig.mediaType, rest.MultipartType)
}
