package werktest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
)

const notesBeta = "thinking-display-updates-2026-08-18"

var (
	isFrom56          = lazyPattern(`^claude-[a-z]+-(5-[6-9]|[6-9])`)
	hidesNotes        = lazyPattern(`^claude-(fable-|(sonnet|opus)-(5-[5-9]|[6-9]))`)
	isStrictlyAllowed = lazyPattern(`^(type|title|description|default|properties|required|additionalProperties|items|` +
		`enum|const|anyOf|allOf|\$ref|\$defs|definitions|pattern|format|minItems)$`)
)

// checkFeatures applies the rules on the optional parts of a request.
func checkFeatures(r *wireRequest) error {
	output := r.params["output_config"]
	switch {
	case r.showsNotes() && !slices.Contains(r.betas, notesBeta):
		return errors.New("thinking.adaptive.display: Input should be 'summarized' or 'omitted'")
	case output.Get("effort").Exists() && isUpTo45(r.model) && !strings.HasPrefix(r.model, "claude-opus-4-5"):
		return errors.New("This model does not support the effort parameter") //nolint:staticcheck // The API's words.
	}
	for i, tool := range r.tools {
		if tool.nonstandard != "" && isFrom56(r.model) {
			return fmt.Errorf("tools.%d.input_schema: keyword %q is not supported", i, tool.nonstandard)
		}
	}
	if format := output.Get("format"); format.Exists() {
		if err := checkStrictSchema(format.Get("schema")); err != nil {
			return fmt.Errorf("output_config.format.schema: %w", err)
		}
	}
	return nil
}

func (r *wireRequest) showsNotes() bool { return r.params["thinking"].Get("display").Str == "updates" }

func (r *wireRequest) defers() bool {
	return slices.ContainsFunc(r.tools, func(tool *wireTool) bool { return tool.Deferred })
}

// nonstandardKeyword returns a key of the schema that JSON Schema does not define, if it has one.
func nonstandardKeyword(schema []byte) (found string) {
	toolschema.Rewrite(schema, func(node *toolschema.Object) {
		for key := range node.All() {
			if !toolschema.IsKeyword(key) {
				found = key
			}
		}
	})
	return found
}

func checkStrictSchema(schema gjson.Result) (err error) {
	if !schema.IsObject() {
		return errors.New("a schema is required")
	}
	toolschema.Rewrite([]byte(schema.Raw), func(node *toolschema.Object) {
		for key := range node.All() {
			if !isStrictlyAllowed(key) {
				err = fmt.Errorf("keyword %q is not supported", key)
			}
		}
		if node.Get("type").Str == "object" && node.Get("additionalProperties").Raw != "false" {
			err = errors.New("for 'object' type, 'additionalProperties' must be explicitly set to false")
		}
	})
	return err
}

// checkRefused refuses a request that uses one of the features, as a gateway that does not know them would.
func checkRefused(r *wireRequest, refused []werk.Feature) error {
	field := ""
	hasExamples := func(tool *wireTool) bool { return len(tool.InputExamples) > 0 }
	for _, feature := range refused {
		switch {
		case feature == werk.FeatureExamples && slices.ContainsFunc(r.tools, hasExamples):
			field = "tools.0.custom.input_examples"
		case feature == werk.FeatureDeferred && r.defers():
			field = "tools.0.custom.defer_loading"
		case feature == werk.FeatureNotes && r.showsNotes():
			field = "thinking.adaptive.display"
		case feature == werk.FeatureOutput && r.params["output_config"].Get("format").Exists():
			field = "output_config.format"
		}
	}
	if field != "" {
		return fmt.Errorf("%s: Extra inputs are not permitted", field)
	}
	return nil
}

// checkImageSides holds each image to 8,000 pixels a side, or to 2,000 in a request with more than 20.
func checkImageSides(r *wireRequest) error {
	images, longest := 0, 0
	for _, m := range r.messages {
		images += m.Content.count("image")
		longest = max(longest, m.Content.longestSide())
	}
	limit := 8000
	if images > 20 {
		limit = 2000
	}
	if longest > limit {
		return fmt.Errorf("image.source.base64.data: with %d images, no side may exceed %d pixels", images, limit)
	}
	return nil
}

func (c wireContent) longestSide() int {
	longest := 0
	for _, b := range c {
		longest = max(longest, b.side, b.parts.longestSide())
	}
	return longest
}

// turnDigests identifies each message together with the model and all messages before it.
func (r *wireRequest) turnDigests() []digest {
	digests := make([]digest, len(r.messages))
	chain := digest{}.then([]byte(r.model))
	for i, m := range r.messages {
		for _, b := range m.Content {
			if !strings.HasSuffix(b.Type, "thinking") {
				chain = chain.then(b.digest[:])
			}
		}
		digests[i] = chain
	}
	return digests
}
