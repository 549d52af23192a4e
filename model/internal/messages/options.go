package messages

import (
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/model/internal/wire"
)

const (
	notesBeta      = "thinking-display-updates-2026-08-18"
	toolSearchBeta = "tool-search-tool-2025-10-19"
)

// What Claude allows in the schema of a structured output.
const (
	maxOptional = 24
	maxUnions   = 16
)

// options are the optional features of one request.
type options struct {
	without wire.Features // those that the model lacks, or that the server has refused
	used    wire.Features
	fields  []byte   // each starts with a comma
	betas   []string // for the header
}

func (m *Model) options(p *werk.Prompt) options {
	o := options{without: m.refusals.Refused(), betas: slices.Clip(m.betas)}
	if !m.release.isCurrent() {
		o.without |= wire.Examples | wire.Deferred
	}
	if m.platform.Bedrock {
		o.without |= wire.Examples
	}

	if slices.ContainsFunc(p.Tools, hasExamples) || slices.ContainsFunc(p.Found, hasExamples) {
		o.use(wire.Examples)
	}
	defers := p.Defers || len(p.Found) > 0
	if defers && o.use(wire.Deferred) && m.platform.Bedrock {
		o.betas = append(o.betas, toolSearchBeta)
	}
	if m.asksForNotes && len(p.Tools) > 0 && o.use(wire.Notes) {
		o.fields = append(o.fields, `,"thinking":{"type":"adaptive","display":"updates"}`...)
		o.betas = append(o.betas, notesBeta)
	}
	outputConfig := m.outputConfig
	if format := m.outputFormat(p); format != nil && o.use(wire.Output) {
		outputConfig = maps.Clone(outputConfig)
		outputConfig["format"] = format
	}
	if len(outputConfig) > 0 {
		encoded, _ := rawjson.Marshal(outputConfig) // all of it has been JSON before
		o.fields = fmt.Appendf(o.fields, `,"output_config":%s`, encoded)
	}
	if m.platform.Bedrock && len(o.betas) > 0 {
		o.fields = fmt.Appendf(o.fields, `,"anthropic_beta":%s`, rawjson.Quote(o.betas))
		o.betas = nil
	}
	return o
}

// use takes a feature if it is available, and reports whether it is.
func (o *options) use(feature wire.Features) bool {
	o.used |= feature &^ o.without
	return o.used.Has(feature)
}

func hasExamples(d werk.Definition) bool { return len(d.InputExamples) > 0 }

// outputFormat returns the format that holds a typed answer to its schema, or nil.
func (m *Model) outputFormat(p *werk.Prompt) any {
	// Other servers constrain the whole reply, which would keep the model from calling a tool.
	if p.Output == nil || m.release.before(45) || (!m.claude && len(p.Tools) > 0) {
		return nil
	}
	strict, fits := toolschema.ToStrict(p.Output)
	if !fits || strict.Optional > maxOptional || strict.Unions > maxUnions {
		return nil
	}
	return map[string]any{"type": "json_schema", "schema": strict.Schema}
}
