package werk

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/toolsearch"
)

const (
	findToolsName  = "find_tools"
	toolsPerSearch = 5
	// namesListed is the largest catalogue whose names are worth their tokens.
	namesListed = 200
)

// A Likeness says for each text how near it is to the query in meaning, such as by the
// cosine of their embeddings. Its usage is charged to the run, also along with an error.
// The method Likeness of a knowledge.Base is one, and keeps the vectors of the texts.
type Likeness func(ctx context.Context, query string, texts []string) ([]float32, Usage, error)

// A toolIndex holds the deferred tools in their order, to be searched by words and by meaning.
type toolIndex struct {
	*toolsearch.Index
	texts []string
}

func (s *toolset) newToolIndex() toolIndex {
	docs, texts := make([]toolsearch.Doc, len(s.deferred)), make([]string, len(s.deferred))
	for i, d := range s.deferred {
		docs[i] = toolsearch.Doc{Name: d.Name, Description: d.Description, Schema: d.InputSchema}
		texts[i] = s.redact.text(docs[i].Text())
	}
	return toolIndex{toolsearch.New(docs), texts}
}

func (s *toolset) findToolsTool() *Tool {
	s.index = sync.OnceValue(s.newToolIndex)
	return &Tool{
		Definition: Definition{
			Name: findToolsName,
			Description: "Searches the tools that are not loaded yet, " +
				"and loads the best matches so that you can call them. " +
				"Use it when no loaded tool fits the task, before you say that something cannot be done. " +
				"Do not use it for a tool that you already have. " +
				"It does not return data or run any tool." + s.catalogue(),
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

func (s *toolset) findTools(ctx context.Context, in struct{ Query string }) (Result, error) {
	var names []string
	for word := range strings.FieldsFuncSeq(in.Query, func(r rune) bool { return r == ' ' || r == ',' }) {
		if _, ok := s.deferredTool(word); !ok {
			names = nil
			break
		}
		names = append(names, word)
	}
	var result Result
	var note string
	if len(names) == 0 { // the query is more than a list of exact names
		likeness, usage, ok := s.likeness(ctx, in.Query)
		if !ok {
			note = wordsAloneNote
		}
		result.Usage = usage
		for _, i := range s.index().Search(in.Query, likeness, toolsPerSearch) {
			names = append(names, s.deferred[i].Name)
		}
	}
	result.Text, result.Tools = "Loaded: "+strings.Join(names, ", "), names
	if len(names) == 0 {
		result.Text = "No tool matches. Try other words."
	}
	result.Text = joinLines(result.Text, note)
	return result, nil
}

// wordsAloneNote tells the model that the search went by keywords alone. It leaves out the cause, which
// may quote a server, because the results of find_tools count as trusted text.
const wordsAloneNote = "Search by meaning is not available now, so this search went by words alone."

// likeness returns none for an agent that does not search by meaning. It reports false if that search has failed.
func (s *toolset) likeness(ctx context.Context, query string) ([]float32, Usage, bool) {
	if s.agent.Likeness == nil {
		return nil, Usage{}, true
	}
	const longestQuery = 1000
	texts := s.index().texts
	likeness, usage, err := s.agent.Likeness(ctx, clip.To(s.redact.text(query), longestQuery), texts)
	if err != nil || len(likeness) != len(texts) {
		return nil, usage, false
	}
	return likeness, usage, true
}
