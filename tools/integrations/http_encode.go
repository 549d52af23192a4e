package integrations

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/clip"
)

// A style is how a list or an object is written in a query or a form.
type style struct {
	separator string // joins the items; empty repeats the name for each
	deep      bool   // name[key]=value
	spread    bool   // an object's keys stand in place of the name
	json      bool
}

// scalar returns a string's text, and any other value as it was written.
func scalar(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// parts returns a list's items, an object's keys and values in turn, or the one value.
func parts(value gjson.Result) (texts []string) {
	if value.Type != gjson.JSON {
		return []string{scalar(value)}
	}
	for key, item := range value.ForEach {
		if value.IsObject() {
			texts = append(texts, key.Str)
		}
		texts = append(texts, scalar(item))
	}
	return texts
}

// add writes a value under a name. Null is left out.
func (s style) add(values url.Values, name string, value gjson.Result) {
	switch {
	case value.Type == gjson.Null:
	case s.json:
		values.Add(name, value.Raw)
	case value.Type != gjson.JSON:
		values.Add(name, scalar(value))
	case s.deep:
		for key, item := range value.ForEach {
			s.add(values, name+"["+key.String()+"]", item)
		}
	case s.separator != "":
		if texts := parts(value); len(texts) > 0 {
			values.Add(name, strings.Join(texts, s.separator))
		}
	case value.IsArray():
		values[name] = append(values[name], parts(value)...)
	case s.spread:
		for key, item := range value.ForEach {
			style{}.add(values, key.Str, item)
		}
	default:
		values.Add(name, value.Raw)
	}
}

// valuesOf writes an object's members: a list as its name repeated, and an
// object, or a list of them, with brackets.
func valuesOf(object []byte) url.Values {
	values := url.Values{}
	for name, value := range gjson.ParseBytes(object).ForEach {
		style{deep: value.IsObject() || value.Get("0").IsObject()}.add(values, name.Str, value)
	}
	return values
}

// pathSegment escapes a value so that it stays where it is put. Dots are refused
// even beside an escaped slash, which some servers decode before they resolve dots.
func pathSegment(value string) (string, error) {
	pieces := strings.FieldsFunc(value, func(r rune) bool { return r == '/' || r == '\\' })
	if len(pieces) == 0 || slices.Contains(pieces, ".") || slices.Contains(pieces, "..") {
		return "", fmt.Errorf("%q cannot be part of a path", clip.To(value, 100))
	}
	return url.PathEscape(value), nil
}

// escapeLiteral escapes what a path's author may write but a URL may not hold.
func escapeLiteral(literal string) string {
	address := url.URL{Path: literal}
	if plain, err := url.PathUnescape(literal); err == nil {
		address = url.URL{Path: plain, RawPath: literal}
	}
	return address.EscapedPath()
}
