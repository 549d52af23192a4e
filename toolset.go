package werk

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/secrets"
)

// A toolset is an agent, checked and arranged for the loop. It does not change.
type toolset struct {
	agent    *Agent
	model    ModelInfo
	limits   Limits
	location *time.Location
	redact   redactor
	byName   map[string]*Tool
	loaded   []Definition // sorted
	deferred []Definition // sorted
	index    func() toolIndex
	digest   func() string
	// loans holds, for the toolset of each borrower, that set with the tools of this one added.
	loans      sync.Map
	resultFile func(int, string, *Outcome) string // of the tool that has one
	// first is the toolset for the agent's own model, and fallback the one for the next, if any.
	first, fallback *toolset
}

// newToolset checks an agent. Listing or calling its tools needs no model.
func newToolset(a *Agent, needsModel bool) (*toolset, error) {
	set, err := newToolsetForModel(a, needsModel)
	if err != nil {
		return nil, err
	}
	set.first = set
	if needsModel && a.Plan == nil {
		err = set.addFallbacks()
	}
	return set, err
}

// outdated reports that a model has given up tool references since the toolset was made.
func (s *toolset) outdated() bool {
	lost := s.model.ToolReferences && len(s.deferred) > 0 && !s.agent.Model.Info().ToolReferences
	return lost || (s.fallback != nil && s.fallback.outdated())
}

func newToolsetForModel(a *Agent, needsModel bool) (*toolset, error) {
	set := &toolset{
		agent: a, location: cmp.Or(a.Location, time.Local),
		redact: secrets.Spellings(a.Secrets), byName: map[string]*Tool{},
	}
	var problems []error
	if a.Model != nil {
		set.model = a.Model.Info()
	}
	switch {
	case a.Plan != nil || !needsModel:
	case a.Model == nil:
		problems = append(problems, errors.New("it has no model"))
	case set.model.Price == nil && !set.model.Local:
		problems = append(problems, lacksPrice(set.model))
	}
	set.model.Context = cmp.Or(set.model.Context, 128_000)
	set.model.MaxOutput = cmp.Or(set.model.MaxOutput, max(set.model.Context/4, 1))
	set.limits = a.Limits.withDefaults(set.model)

	for i := range a.Tools {
		tool := &a.Tools[i]
		name := tool.Name
		if a.Plan != nil {
			name = tool.QualifiedName()
		} else if tool.Internal {
			continue
		}
		err := checkTool(tool)
		if err == nil && (set.byName[name] != nil || name == readResultName || name == findToolsName) {
			err = errors.New("another tool has the same name")
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("tool %s: %w", name, err))
		}
		set.byName[name] = tool
		if tool.ResultFile != nil {
			set.resultFile = tool.ResultFile
		}
	}
	if err := checkOutputSchema(a.OutputSchema); err != nil {
		problems = append(problems, err)
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("%w: agent %s: %w", ErrConfig, a.name(), errors.Join(problems...))
	}
	if a.Plan == nil {
		set.arrange()
	}
	return set, nil
}

func checkTool(tool *Tool) error {
	if tool.Run == nil {
		return errors.New("it has no Run function")
	}
	if tool.err != nil {
		return tool.err
	}
	if tool.Timeout < 0 {
		return errors.New("its Timeout is negative; set Untimed to leave a read to the run's time limit")
	}
	for i := range tool.Lookups {
		lookup := &tool.Lookups[i]
		err := checkTool(&lookup.Tool)
		if lookup.Tool.writes() || lookup.Tool.Approval.Always {
			err = errors.New("it must use a read that needs no approval")
		} else if !slices.Contains([]Expect{"", ExpectOne, ExpectSome, ExpectNone}, lookup.Expect) {
			err = fmt.Errorf("it expects %q, which is not one, some or none", lookup.Expect)
		}
		if err != nil {
			return fmt.Errorf("lookup %s: %w", lookup.ID, err)
		}
	}
	return tool.Check()
}

// arrange adds the built-in tools and decides which are deferred.
func (s *toolset) arrange() {
	names := slices.Sorted(maps.Keys(s.byName))
	deferredGroups := s.groupsToDefer()
	s.loaded = make([]Definition, 0, len(names)+2)
	lends := slices.ContainsFunc(names, func(name string) bool { return s.byName[name].borrows() })
	for _, name := range names {
		tool := s.byName[name]
		definition := tool.forModel(lends)
		if deferredGroups[group(tool)] && !tool.borrows() {
			s.deferred = append(s.deferred, definition)
		} else {
			s.loaded = append(s.loaded, definition)
		}
	}
	add := func(tool *Tool) {
		s.byName[tool.Name] = tool
		s.loaded = append(s.loaded, tool.Definition)
	}
	if len(names) > 0 && s.limits.ResultBytes > 0 {
		add(readResultTool())
	}
	if len(s.deferred) > 0 {
		add(s.findToolsTool())
	}
	slices.SortFunc(s.loaded, byDefinitionName)
	s.digest = sync.OnceValue(func() string {
		parts := []string{
			s.model.Name, fmt.Sprint(s.model.Vision, s.model.ToolReferences, s.limits.ResultBytes, len(s.loaded)),
		}
		parts = slices.Grow(parts, 3*len(s.byName))
		return hash(appendDefinitions(appendDefinitions(parts, s.loaded), s.deferred)...)
	})
}

func appendDefinitions(parts []string, definitions []Definition) []string {
	for _, d := range definitions {
		parts = append(parts, d.Name, d.Description, bytesAsText(d.InputSchema))
		for _, example := range d.InputExamples {
			parts = append(parts, bytesAsText(example))
		}
	}
	return parts
}

func byDefinitionName(a, b Definition) int { return cmp.Compare(a.Name, b.Name) }

func group(tool *Tool) string { return cmp.Or(tool.Source, tool.Family) }

// groupsToDefer keeps the smallest sources loaded, so that one large server
// does not hide an agent's own few tools.
func (s *toolset) groupsToDefer() map[string]bool {
	sizes, total := map[string]int{}, 0
	for _, tool := range s.byName {
		sizes[group(tool)] += tool.Tokens()
		total += tool.Tokens()
	}
	if s.limits.ToolTokens < 0 || total <= s.limits.ToolTokens || len(s.byName) <= toolsPerSearch {
		return nil
	}
	deferred, kept := map[string]bool{}, 0
	for _, name := range slices.SortedFunc(maps.Keys(sizes),
		func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) }) {
		kept += sizes[name]
		deferred[name] = kept > s.limits.ToolTokens/3
	}
	return deferred
}

func (s *toolset) deferredTool(name string) (Definition, bool) {
	i, ok := slices.BinarySearchFunc(s.deferred, Definition{Name: name}, byDefinitionName)
	if !ok {
		return Definition{}, false
	}
	return s.deferred[i], true
}

// granted returns the tool, or a refusal that names those that can be called.
func (s *toolset) granted(name string) (*Tool, error) {
	if tool := s.byName[name]; tool != nil {
		return tool, nil
	}
	names := slices.Sorted(maps.Keys(s.byName))
	if len(s.deferred) > 0 {
		names = definitionNames(s.loaded)
	}
	if s.agent.Borrows != nil {
		names = slices.DeleteFunc(names, func(name string) bool { return s.byName[name].Internal })
		names = names[:min(len(names), namesListed)]
	}
	text := fmt.Sprintf("There is no tool named %q, or it is switched off. Available: %s.",
		clip.To(name, 200), cmp.Or(strings.Join(names, ", "), "none"))
	return nil, refuseAs("no_tool", "%s", joinLines(text, s.unavailableNotice()))
}

// unavailableNotice tells the model what is broken, if anything is.
func (s *toolset) unavailableNotice() string {
	if len(s.agent.Unavailable) == 0 {
		return ""
	}
	return "Some tools are unavailable right now. If the task needs them, say so, and do not guess their data:\n- " +
		s.redact.text(strings.Join(s.agent.Unavailable, "\n- "))
}

func definitionNames(definitions []Definition) []string {
	names := make([]string, len(definitions))
	for i, d := range definitions {
		names[i] = d.Name
	}
	return names
}

func lacksPrice(model ModelInfo) error {
	advice := "check its name, or give it one"
	if model.Resembles != "" {
		advice = fmt.Sprintf("did you mean %q? If not, give it one", model.Resembles)
	}
	return fmt.Errorf("model %s has no price, so the cost limit cannot hold; %s", model.Name, advice)
}
