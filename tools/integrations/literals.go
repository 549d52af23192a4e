package integrations

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
)

var (
	// anyExpression finds a template in a connection's fields, and knownExpression one in
	// a tool's, where a description may well speak of another system's {{placeholders}}.
	anyExpression   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*\pL[^{}]*\}\}`) })
	knownExpression = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{\{[^{}]*\b((input|lookup|user)[.\[]|now\b)[^{}]*\}\}`)
	})
)

// RefuseTemplates records a mistake for each expression in a configuration that
// no tool has compiled, and that would be sent as it is. Call it last.
func (in *Integration) RefuseTemplates(config any) {
	encoded, err := json.Marshal(config)
	if err == nil && bytes.Contains(encoded, []byte("{{")) {
		in.refuseTemplatesAt(gjson.ParseBytes(encoded), nil, false)
	}
}

func (in *Integration) refuseTemplatesAt(node gjson.Result, path []any, compiled bool) {
	compiled = compiled || in.compiled[pathKey(path)]
	pattern := anyExpression()
	if len(path) > 0 && path[0] == "tools" {
		pattern = knownExpression()
	}
	if node.Type != gjson.JSON {
		if !compiled && pattern.MatchString(node.Str) {
			in.Fail(errors.New("it takes no {{ }}, and would be used as it is written"), path...)
		}
		return
	}
	for key, value := range node.ForEach {
		var step any = key.Str
		if node.IsArray() {
			step = int(key.Int())
		}
		below := append(slices.Clip(path), step)
		if pattern.MatchString(key.Str) {
			in.Fail(errors.New("a key takes no {{ }}, and would be used as it is written"), below...)
		}
		in.refuseTemplatesAt(value, below, compiled)
	}
}

func pathKey(path []any) string { return fmt.Sprintf("%#v", path) }
