// Package lint checks tool definitions. An error is something that the Claude
// API would refuse; a warning is something that makes a model pick the wrong
// tool or pass the wrong value. The checks of prose know English and German.
package lint

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/werk/werk"
)

// Severity says how bad a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault of one definition.
type Finding struct {
	Tool     string   `json:"tool"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	// Path is the place within the definition, as a JSON Pointer such as
	// /input_schema/properties/since.
	Path string `json:"path"`
	// File and Line are set for a tool that was read from a file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Merged is the one tool that would replace a group of overlapping ones.
	Merged *werk.Definition `json:"merged,omitempty"`

	position int // of the tool, among those checked
}

func (f Finding) String() string {
	place := ""
	if f.File != "" {
		place = fmt.Sprintf("%s:%d: ", f.File, f.Line)
	}
	return fmt.Sprintf("%s%s: %s: %s [%s]\n  fix: %s", place, f.Severity, f.Tool, f.Message, f.Rule, f.Fix)
}

type rule struct {
	id       string
	severity Severity
	summary  string
}

var (
	ruleName      = rule{"name", Error, "A name has 1 to 128 letters, digits, underscores or hyphens."}
	ruleParamName = rule{
		"parameter-name", Error, "A parameter's name has 1 to 64 letters, digits, underscores, dots or hyphens.",
	}
	ruleDuplicate   = rule{"duplicate", Error, "No two tools have the same name."}
	ruleSchemaRoot  = rule{"schema-root", Error, "The root of a schema is a plain object."}
	ruleSchema      = rule{"schema", Error, "A schema is valid JSON Schema."}
	ruleExample     = rule{"example", Error, "Each input example passes the schema."}
	ruleShort       = rule{"short-description", Warning, "A description has at least three sentences."}
	ruleWhenToUse   = rule{"when-to-use", Warning, "A description says when to use the tool."}
	ruleWhenNot     = rule{"when-not-to-use", Warning, "A description says when not to use the tool."}
	ruleNotReturned = rule{"not-returned", Warning, "A description says what the tool does not return."}
	ruleUndescribed = rule{"undescribed-parameter", Warning, "Each parameter has a description."}
	ruleRequired    = rule{"unknown-required", Warning, "Each required parameter is defined."}
	ruleKeyword     = rule{"unknown-keyword", Warning, "No keyword of a schema is mistyped."}
	ruleFormat      = rule{"format-in-prose", Warning, "A format is in the schema, not only in prose."}
	ruleEnum        = rule{"enum-in-prose", Warning, "A closed set is an enum, not only prose."}
	ruleUnknownTool = rule{"unknown-tool", Warning, "A definition points only to tools that exist."}
	ruleOverlap     = rule{"overlap", Warning, "No two tools do nearly the same job."}
	ruleHiddenWrite = rule{
		"write-looks-like-read", Warning, "A tool that changes something says so in its name and its effect.",
	}
)

func allRules() []rule {
	return []rule{
		ruleName, ruleParamName, ruleDuplicate, ruleSchemaRoot, ruleSchema, ruleExample,
		ruleShort, ruleWhenToUse, ruleWhenNot, ruleNotReturned, ruleUndescribed, ruleRequired, ruleKeyword,
		ruleFormat, ruleEnum, ruleUnknownTool, ruleOverlap, ruleHiddenWrite,
	}
}

// subject is a tool under check, parsed once, with what was found so far.
type subject struct {
	*werk.Tool
	position  int
	schema    map[string]any // nil if the schema is no JSON object
	params    []param
	sentences []sentence
	name      []string // the words of the name
	findings  []Finding
}

func (s *subject) report(r rule, path, message, fix string) *Finding {
	f := Finding{Tool: s.Name, Rule: r.id, Severity: r.severity, Message: message, Fix: fix, Path: path}
	f.position = s.position
	s.findings = append(s.findings, f)
	return &s.findings[len(s.findings)-1]
}

// Check examines tools that a model sees together. The findings come in the
// order of the tools, errors first. Internal tools are skipped, since no model
// sees them. A description may point to any of the tools, and to those named
// in elsewhere.
func Check(tools []werk.Tool, elsewhere ...string) []Finding {
	known := map[string]bool{"read_result": true, "find_tools": true}
	for _, name := range elsewhere {
		known[name] = true
	}
	var subjects []*subject
	seen := map[string]bool{}
	for i := range tools {
		t := &tools[i]
		if t.Internal {
			continue
		}
		s := &subject{Tool: t, position: i, sentences: sentences(t.Description), name: nameWords(t.Name)}
		if seen[t.Name] {
			s.report(ruleDuplicate, "/name", "another tool has the same name", "Rename or remove one of the two.")
		}
		seen[t.Name], known[t.Name] = true, true
		subjects = append(subjects, s)
	}
	names := newCatalogue(known)
	var workers sync.WaitGroup
	for share := range slices.Chunk(subjects, len(subjects)/runtime.GOMAXPROCS(0)+1) {
		workers.Go(func() {
			for _, s := range share {
				s.checkName()
				s.checkSchema()
				s.checkDescription(names)
				s.checkParameters()
				s.checkPointers(names)
				s.checkEffect()
			}
		})
	}
	workers.Wait()
	checkOverlap(subjects)

	findings := []Finding{}
	for _, s := range subjects {
		slices.SortStableFunc(s.findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
		findings = append(findings, s.findings...)
	}
	return findings
}

// Test fails t once for each finding, warnings included. t is a *testing.T.
func Test(t interface {
	Helper()
	Error(...any)
}, tools ...werk.Tool) {
	t.Helper()
	for _, f := range Check(tools) {
		t.Error(f)
	}
}
