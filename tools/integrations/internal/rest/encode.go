package rest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/clip"
)

// A Style is how a list or an object is written in a query or a form.
type Style struct {
	Separator string // joins the items; empty repeats the name for each
	Deep      bool   // name[key]=value
	Spread    bool   // an object's keys stand in place of the name
	JSON      bool
}

// Scalar returns a string's text, and any other value as it was written.
func Scalar(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// Parts returns a list's items, an object's keys and values in turn, or the one value.
func Parts(value gjson.Result) (texts []string) {
	if value.Type != gjson.JSON {
		return []string{Scalar(value)}
	}
	for key, item := range value.ForEach {
		if value.IsObject() {
			texts = append(texts, key.Str)
		}
		texts = append(texts, Scalar(item))
	}
	return texts
}

// Add writes a value under a name. Null is left out.
func (s Style) Add(values url.Values, name string, value gjson.Result) {
	switch {
	case value.Type == gjson.Null:
	case s.JSON:
		values.Add(name, value.Raw)
	case value.Type != gjson.JSON:
		values.Add(name, Scalar(value))
	case s.Deep:
		for key, item := range value.ForEach {
			s.Add(values, name+"["+key.String()+"]", item)
		}
	case s.Separator != "":
		if texts := Parts(value); len(texts) > 0 {
			values.Add(name, strings.Join(texts, s.Separator))
		}
	case value.IsArray():
		values[name] = append(values[name], Parts(value)...)
	case s.Spread:
		for key, item := range value.ForEach {
			Style{}.Add(values, key.Str, item)
		}
	default:
		values.Add(name, value.Raw)
	}
}

// ValuesOf writes an object's members: a list as its name repeated, and an
// object, or a list of them, with brackets.
func ValuesOf(object []byte) url.Values {
	values := url.Values{}
	for name, value := range gjson.ParseBytes(object).ForEach {
		Style{Deep: value.IsObject() || value.Get("0").IsObject()}.Add(values, name.Str, value)
	}
	return values
}

// PathSegment escapes a value so that it stays where it is put. Dots are refused
// even beside an escaped slash, which some servers decode before they resolve dots.
func PathSegment(value string) (string, error) {
	pieces := strings.FieldsFunc(value, func(r rune) bool { return r == '/' || r == '\\' })
	if len(pieces) == 0 || slices.Contains(pieces, ".") || slices.Contains(pieces, "..") {
		return "", fmt.Errorf("%q cannot be part of a path", clip.To(value, 100))
	}
	return url.PathEscape(value), nil
}

// EscapeLiteral escapes what a path's author may write but a URL may not hold.
func EscapeLiteral(literal string) string {
	address := url.URL{Path: literal}
	if plain, err := url.PathUnescape(literal); err == nil {
		address = url.URL{Path: plain, RawPath: literal}
	}
	return address.EscapedPath()
}
