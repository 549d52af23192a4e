package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/werk/werk"
)

// Edit is the answer to one mistake, in all the tools that it concerns.
type Edit struct {
	// Advice is the mistake as the proposer saw it, without the held-out cases.
	Advice  Advice   `json:"advice"`
	Changes []Change `json:"changes"`
}

// Change rewrites the description of a tool or of one of its parameters.
type Change struct {
	Place
	Before string `json:"before"`
	After  string `json:"after"`
	// Pattern and Enum, if set, restrict the parameter, or the items of one that is a list.
	Pattern string            `json:"pattern,omitempty"`
	Enum    []json.RawMessage `json:"enum,omitempty"`
	// Example, if set, is an input example to add.
	Example json.RawMessage `json:"example,omitempty"`
}

// String has a line for each change, and one line for a change that is the same in several places.
func (e Edit) String() string {
	var texts, lines []string
	places := map[string][]string{}
	for _, c := range e.Changes {
		text := c.text()
		texts, places[text] = appendNew(texts, text), append(places[text], c.Place.String())
	}
	for _, text := range texts {
		lines = append(lines, someOf(places[text])+": "+text)
	}
	if lines == nil {
		return "no change to " + e.Advice.Change
	}
	return strings.Join(lines, "\n")
}

func (c Change) String() string { return c.Place.String() + ": " + c.text() }

func (c Change) text() string {
	var parts []string
	if c.After != c.Before {
		parts = append(parts, fmt.Sprintf("%q", c.After))
	}
	if c.Pattern != "" {
		parts = append(parts, "the pattern "+c.Pattern)
	}
	if c.Enum != nil {
		parts = append(parts, "the enum "+show(c.Enum))
	}
	if c.Example != nil {
		parts = append(parts, "the example "+string(c.Example))
	}
	return strings.Join(parts, ", ")
}

// Apply makes those changes that concern d, and changes no memory that d shares with its copies.
func (e Edit) Apply(d *werk.Definition) error {
	var errs []error
	set := func(path string, value any) {
		var err error
		d.InputSchema, err = sjson.SetRawBytes(d.InputSchema, path, []byte(show(value)))
		errs = append(errs, err)
	}
	for _, c := range e.Changes {
		if c.Tool != d.Name {
			continue
		}
		if c.Parameter == "" {
			d.Description = c.After
		} else if c.After != c.Before {
			set(propertyPath(c.Parameter)+".description", c.After)
		}
		if c.Pattern != "" {
			set(valuePath(*d, c.Parameter)+".pattern", c.Pattern)
		}
		if c.Enum != nil {
			set(valuePath(*d, c.Parameter)+".enum", c.Enum)
		}
		if c.Example != nil {
			d.InputExamples = append(slices.Clip(d.InputExamples), c.Example)
		}
	}
	return errors.Join(errs...)
}

func propertyPath(parameter string) string { return "properties." + gjson.Escape(parameter) }

// valuePath leads to the schema of a parameter's single values, which for a list is that of its items.
func valuePath(d werk.Definition, parameter string) string {
	path := propertyPath(parameter)
	if gjson.GetBytes(d.InputSchema, path+".items").IsObject() {
		return path + ".items"
	}
	return path
}

func descriptionOf(d werk.Definition, parameter string) string {
	if parameter == "" {
		return d.Description
	}
	return gjson.GetBytes(d.InputSchema, propertyPath(parameter)+".description").String()
}
