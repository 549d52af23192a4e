package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
)

// AgentFile is agents/NAME.yaml.
type AgentFile struct {
	Name         string          `json:"-"`
	Node         yamldoc.Node    `json:"-"`
	Description  string          `json:"description" jsonschema:"What the agent does, for people and for agents that delegate to it"`
	Model        string          `json:"model" werk:"required" jsonschema:"A name that starts with claude-, or one from models in werk.yaml"`
	Instructions string          `json:"instructions"`
	OutputSchema json.RawMessage `json:"output_schema" jsonschema:"A JSON Schema that makes each answer a checked value"`
	Callable     bool            `json:"callable" jsonschema:"Whether other agents may delegate to it"`
	FormerNames  []string        `json:"former_names" jsonschema:"Names that it had before, by which its earlier chats and runs still find it"`
	Access       *Access         `json:"access"`
	Limits       Limits          `json:"limits"`
	Tools        yamldoc.Node    `json:"tools"`
	// Switches has a key for each family that is on, with the options named for it.
	Switches map[string][]string `json:"-"`
}

// Names returns the agent's name and its former ones.
func (a *AgentFile) Names() []string { return append([]string{a.Name}, a.FormerNames...) }

// NamesOf returns all names under which the journal may have an agent's runs. For an empty name it returns none.
func (p *Project) NamesOf(agent string) []string {
	if agent == "" {
		return nil
	}
	if file, err := p.AgentFile(agent); err == nil {
		return file.Names()
	}
	return []string{agent}
}

// Limits bound a run. Zero means the default.
type Limits struct {
	Steps        int           `json:"steps" jsonschema:"Model requests in one run; 20 by default"`
	CostUSD      float64       `json:"cost_usd" jsonschema:"For a run and all below it; 2 by default"`
	Time         time.Duration `json:"time" jsonschema:"For a run, without waiting for people; 10m by default"`
	DailyUSD     float64       `json:"daily_usd" jsonschema:"For all runs of one day"`
	Depth        int           `json:"depth" jsonschema:"Levels of delegation; 3 by default"`
	Children     int           `json:"children" jsonschema:"Delegated runs in the whole tree; 20 by default"`
	Calls        int           `json:"calls" jsonschema:"Calls in one reply of the model; 500 by default"`
	StoredMiB    int           `json:"stored_mib" jsonschema:"What a run and all below it may store; 1024 by default"`
	OutputTokens int           `json:"output_tokens" jsonschema:"The longest reply"`
	ResultBytes  int           `json:"result_bytes" jsonschema:"How much of a result the model gets at once"`
	ToolTokens   int           `json:"tool_tokens" jsonschema:"The size of the definitions above which tools are deferred"`
}

// Limits returns a file's limits together with the project's daily budgets.
func (p *Project) Limits(l Limits) werk.Limits {
	daily := p.Settings.DailyBudget
	return werk.Limits{
		Steps: l.Steps, CostUSD: l.CostUSD, Time: l.Time, Depth: l.Depth, Children: l.Children,
		Calls: l.Calls, StoredMiB: l.StoredMiB,
		OutputTokens: l.OutputTokens, ResultBytes: l.ResultBytes, ToolTokens: l.ToolTokens,
		Daily: werk.Budget{Project: daily.ProjectUSD, Agent: cmp.Or(l.DailyUSD, daily.AgentUSD), User: daily.UserUSD},
	}
}

// AgentFile returns the file of an agent, also for a former name, or a werk.ErrNotFound.
func (p *Project) AgentFile(name string) (*AgentFile, error) {
	names := make([]string, len(p.Agents))
	for i := range p.Agents {
		names[i] = p.Agents[i].Name
		if names[i] == name || slices.Contains(p.Agents[i].FormerNames, name) {
			return &p.Agents[i], nil
		}
	}
	if err := p.CheckNotEmpty(); err != nil && Above(p.Dir) != "" {
		return nil, mark(werk.ErrNotFound, "unknown agent %q; %v", name, err)
	}
	hint := cmp.Or(
		nearest.Hint(name, names),
		fmt.Sprintf("; %s has no agents/*.yaml, so run werk init or name the project with -C", p.Dir),
	)
	return nil, reason.With(mark(werk.ErrNotFound, "unknown agent %q%s", name, hint), "no_agent", "agent", name)
}

// Uses reports whether any agent has a family switched on.
func (p *Project) Uses(family string) bool {
	return slices.ContainsFunc(p.Agents, func(agent AgentFile) bool {
		_, on := agent.Switches[family]
		return on
	})
}

func (l *loader) readAgents(files []File[AgentFile]) {
	for _, file := range files {
		agent := file.Value
		agent.Name, agent.Node, agent.Switches = file.Name, file.Node, map[string][]string{}
		if agent.Tools.Exists() && !agent.Tools.IsMap() {
			l.report(agent.Tools.Errorf("tools must be switches, such as {web: true, integrations: [billing]}"))
		}
		errs := []error{checkInstructions(file.Node.At("instructions"))}
		if agent.OutputSchema != nil {
			errs = append(errs, file.Node.At("output_schema").Locate(checkOutputSchema(agent.OutputSchema)))
		}
		for key, node := range agent.Tools.Entries() {
			errs = append(errs, agent.readSwitch(key, node))
		}
		_, err := l.ModelEntry(agent.Model)
		if err != nil && agent.Model != "" && !l.unreadable[SettingsFile] {
			errs = append(errs, file.Node.At("model").Locate(err))
		}
		l.report(errors.Join(errs...))
		l.Agents = append(l.Agents, agent)
	}
}

func checkOutputSchema(schema json.RawMessage) error {
	err := werk.Validate(schema, json.RawMessage("null"))
	if _, onlyTheValue := errors.AsType[*werk.ValidationError](err); err != nil && !onlyTheValue {
		return err
	}
	return toolschema.CheckSpelling(schema)
}

var userTemplate = regexp.MustCompile(`\{\{\s*user\s*[.\[][^}]*\}\}`)

// checkInstructions refuses a template for the user, which would reach the model as it is written.
func checkInstructions(node yamldoc.Node) error {
	template := userTemplate.FindString(node.Text())
	if template == "" {
		return nil
	}
	return node.Errorf("instructions are the same for every user, so %s would not be filled in; "+
		"take it out, and use it in a tool's bind or query", template)
}

func (a *AgentFile) readSwitch(key string, node yamldoc.Node) error {
	families := Families()
	keys := make([]string, len(families))
	for i, family := range families {
		keys[i] = family.Key
	}
	i := slices.Index(keys, key)
	if i < 0 {
		return node.Errorf("unknown family %q%s", key, nearest.Hint(key, keys))
	}
	var on bool
	var options []string
	err := node.Decode(&on)
	if noun := families[i].Noun; noun != "" && on {
		return node.Errorf("name each %s that the agent may use, as in %s: [NAME]", noun, key)
	} else if noun != "" && err != nil {
		err = node.Decode(&options)
		on = len(options) > 0
	}
	if on {
		a.Switches[key] = slices.Compact(slices.Sorted(slices.Values(options)))
	}
	return err
}

// checkAgents runs once the families know their options.
func (l *loader) checkAgents() {
	holders := map[string]string{}
	for _, agent := range l.Agents {
		holders[agent.Name] = agent.Node.File()
	}
	for _, agent := range l.Agents {
		var errs []error
		for _, item := range agent.Node.At("former_names").Items() {
			if holder, taken := holders[item.Text()]; taken {
				errs = append(errs, item.Errorf("the name %q belongs to %s", item.Text(), holder))
			} else if !legalName.MatchString(item.Text()) {
				errs = append(errs, item.Errorf("a name may have only letters from a to z, digits, _ and -"))
			}
			holders[item.Text()] = agent.Node.File()
		}
		for _, family := range Families() {
			for _, item := range agent.Tools.At(family.Key).Items() {
				loaded, name := l.families[family.Key], item.Text()
				_, ok := loaded.option(name)
				if !ok && slices.Contains(agent.Switches[family.Key], name) {
					errs = append(errs, item.Errorf("unknown %s %q%s", family.Noun, name, loaded.hint(name)))
				}
			}
		}
		l.report(errors.Join(errs...))
	}
}
