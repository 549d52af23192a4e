package werk

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk/internal/toolsearch"
)

const (
	findToolsName  = "find_tools"
	toolsPerSearch = 5
	// namesListed is the largest catalogue whose names are worth their tokens.
	namesListed = 200
)

func (s *toolset) findToolsTool() *Tool {
	s.index = sync.OnceValue(func() *toolsearch.Index {
		docs := make([]toolsearch.Doc, len(s.deferred))
		for i, d := range s.deferred {
			docs[i] = toolsearch.Doc{Name: d.Name, Description: d.Description, Schema: d.InputSchema}
		}
		return toolsearch.New(docs)
	})
	return &Tool{
		Definition: Definition{
			Name: findToolsName,
			Description: "Searches the tools that are not loaded yet, and loads the best matches so that you can call them. " +
				"Use it when no loaded tool fits the task, before you say that something cannot be done. " +
				"Do not use it for a tool that you already have. It does not return data or run any tool." + s.catalogue(),
			InputSchema:   json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","minLength":1,"description":"What the tool should do, in a few words, or its exact name."}},"required":["query"],"additionalProperties":false}`),
			InputExamples: []json.RawMessage{json.RawMessage(`{"query":"list open orders"}`)},
		},
		Effect:  Read,
		Public:  true,
		Trusted: true,
		Run:     Typed(s.findTools),
	}
}

// catalogue tells the model what there is to find.
func (s *toolset) catalogue() string {
	if len(s.deferred) <= namesListed {
		return " Not loaded yet: " + strings.Join(definitionNames(s.deferred), ", ") + "."
	}
	groups := map[string]bool{}
	for _, d := range s.deferred {
		groups[group(s.byName[d.Name])] = true
	}
	if delete(groups, ""); len(groups) == 0 {
		return ""
	}
	return " It covers: " + strings.Join(slices.Sorted(maps.Keys(groups)), ", ") + "."
}

func (s *toolset) findTools(_ context.Context, in struct{ Query string }) (Result, error) {
	var names []string
	for word := range strings.FieldsFuncSeq(in.Query, func(r rune) bool { return r == ' ' || r == ',' }) {
		if _, ok := s.deferredTool(word); !ok {
			names = nil
			break
		}
		names = append(names, word)
	}
	if len(names) == 0 { // the query is more than a list of exact names
		for _, i := range s.index().Search(in.Query, toolsPerSearch) {
			names = append(names, s.deferred[i].Name)
		}
	}
	if len(names) == 0 {
		return Result{Text: "No tool matches. Try other words."}, nil
	}
	return Result{Text: "Loaded: " + strings.Join(names, ", "), Tools: names}, nil
}
