package wire

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
)

// maxRepeats is well below the 2,000 rules that llama.cpp lets one repetition make.
const maxRepeats = 500

// ForGrammar moves into the descriptions what llama.cpp cannot turn into a
// grammar. For one such keyword it refuses the request, or stops constraining
// all tools. The gate still checks a call against the whole schema.
func ForGrammar(schema json.RawMessage) json.RawMessage {
	return toolschema.Rewrite(schema, func(node *toolschema.Object) {
		describe := func(keyword string) {
			text := fmt.Sprintf("%s (%s: %s)", node.Get("description").Str, keyword, node.Get(keyword))
			node.Set("description", rawjson.Quote(strings.TrimSpace(text)))
			node.Delete(keyword)
		}
		spellOut(node, "items")
		if properties := toolschema.ParseObject(node.Get("properties")); properties.Len() > 0 {
			for name := range properties.All() {
				spellOut(properties, name)
			}
			node.Set("properties", properties.String())
		}
		for _, bound := range []string{"minLength", "maxLength", "minItems", "maxItems"} {
			if node.Get(bound).Float() > maxRepeats {
				describe(bound)
			}
		}
		if pattern := node.Get("pattern"); pattern.Exists() {
			plain := strings.ReplaceAll(pattern.Str, `\d`, "[0-9]")
			if plainPattern().MatchString(plain) {
				node.Set("pattern", rawjson.Quote(plain))
			} else {
				describe("pattern")
			}
		}
	})
}

// spellOut words a schema that allows anything. llama.cpp refuses true, and takes {} for "objects only".
func spellOut(parent *toolschema.Object, key string) {
	if schema := parent.Get(key).Raw; schema == "true" || schema == "{}" {
		parent.Set(key, `{"description":"Any value."}`)
	}
}

// plainPattern matches an anchored pattern of characters, simple classes, groups and small counts.
var plainPattern = sync.OnceValue(func() *regexp.Regexp {
	const atom = `[\w :@/,=#-]|\\[.+]|\[[\pL\d _:@/,=#.+-]+\]|\)`
	return regexp.MustCompile(`^\^(?:\(|(?:` + atom + `)(?:[?*+]|\{\d{1,2}(?:,\d{0,2})?\})?)+\$$`)
})
