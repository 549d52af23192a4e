package extract

import (
	"encoding/xml"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// An element is XML without name spaces. Its methods accept nil.
type element struct {
	name     string
	attrs    []xml.Attr
	children []*element
	chars    []byte
	offset   int // in the chars of its parent, at which it stands
}

// at returns the first element down a path of names.
func (e *element) at(names ...string) *element {
	for _, name := range names {
		if e == nil {
			return nil
		}
		i := slices.IndexFunc(e.children, func(c *element) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		e = e.children[i]
	}
	return e
}

// all yields the outermost descendants that have one of the names. It leaves
// out second copies of content: fallbacks for old readers, phonetic guides,
// and text that tracked changes have removed.
func (e *element) all(names ...string) iter.Seq[*element] {
	return func(yield func(*element) bool) { e.walk(names, yield) }
}

func (e *element) walk(names []string, yield func(*element) bool) bool {
	if e == nil {
		return true
	}
	for _, c := range e.children {
		switch {
		case slices.Contains(names, c.name):
			if !yield(c) {
				return false
			}
		case c.name == "Fallback" || c.name == "rPh" || c.name == "del" || c.name == "moveFrom":
		case !c.walk(names, yield):
			return false
		}
	}
	return true
}

// first returns the first descendant with a name.
func (e *element) first(name string) *element {
	for found := range e.all(name) {
		return found
	}
	return nil
}

func (e *element) attr(name string) string {
	if e != nil {
		for _, a := range e.attrs {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

// ref returns the id of the relationship that an element refers to.
func (e *element) ref() string {
	for _, a := range e.attrs {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

func (e *element) number(attr string) int {
	n, _ := strconv.Atoi(e.attr(attr))
	return n
}

func (e *element) text() string {
	if e == nil {
		return ""
	}
	return string(e.chars)
}

// runText returns the text of all runs below an element.
func (e *element) runText() string {
	var b strings.Builder
	for run := range e.all("r", "t", "br") {
		switch run.name {
		case "r":
			b.WriteString(styled(run.runText(), run.at("rPr")))
		case "t":
			b.Write(run.chars)
		case "br":
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// isOn reports whether a switch is there and not turned off.
func (e *element) isOn() bool {
	return e != nil && !slices.Contains([]string{"0", "false", "off"}, e.attr("val"))
}

func (e *element) flag(attr string) bool { return e.attr(attr) == "1" || e.attr(attr) == "true" }
