package wire

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/werk/werk"
)

// Features is a set of the optional parts of a request.
type Features uint32

// The members, as [werk.Feature] describes them.
const (
	Examples Features = 1 << iota
	Deferred
	Notes
	Output
	Reasoning
)

// Has reports whether the set holds a feature.
func (f Features) Has(feature Features) bool { return f&feature != 0 }

// signs lists the words by which a refusal names a feature. The first row that
// fits counts. Bedrock does not say which beta it refuses, so those rows are last.
var signs = []struct {
	feature Features
	name    werk.Feature
	words   []string
}{
	{Examples, werk.FeatureExamples, []string{"input_examples"}},
	{Deferred, werk.FeatureDeferred, []string{"defer_loading", "tool_reference", "tool reference", "tool-search"}},
	{Notes, werk.FeatureNotes, []string{"display", "adaptive", "thinking.type", "thinking:"}},
	{Output, werk.FeatureOutput, []string{
		"output_config.format", "output_config:", "output_format", "output format", "structured output",
		"response_format", "text.format", "json_schema", "grammar",
	}},
	{Reasoning, werk.FeatureReasoning, []string{"encrypted content is not supported", "reasoning.encrypted_content"}},
	{Notes, werk.FeatureNotes, []string{"beta flag", "anthropic-beta", "anthropic_beta"}},
	{Deferred, werk.FeatureDeferred, []string{"beta flag", "anthropic_beta"}},
}

// Refusals remembers the features that a server has refused, so that a process asks for each only once.
type Refusals struct{ refused atomic.Uint32 }

// Refused returns the features to leave out.
func (r *Refusals) Refused() Features { return Features(r.refused.Load()) }

// Note gives err the remedy DropFeature if it refuses one of the features that its request used.
func (r *Refusals) Note(err error, used Features) {
	failure, _ := errors.AsType[*werk.ModelError](err)
	rejection, rejected := errors.AsType[*rejectionError](err)
	// llama-server answers 500 to a field that it cannot handle.
	statuses := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	if !rejected || !slices.Contains(statuses, failure.Status) {
		return
	}
	named := func(word string) bool { return strings.Contains(rejection.subject, word) }
	for _, sign := range signs {
		if used.Has(sign.feature) && slices.ContainsFunc(sign.words, named) {
			r.refused.Or(uint32(sign.feature))
			failure.Remedy, failure.Feature = werk.DropFeature, sign.name
			return
		}
	}
}
