package systems

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/scaffold"
	"github.com/werk/werk/internal/yamledit"
)

// testTimeout bounds all the waiting for another system in one request.
const testTimeout = 30 * time.Second

// An Offer is what came of connecting to a system.
type Offer struct {
	Failure *Failure        `json:"failure,omitempty"`
	Caution *reason.Reason  `json:"caution,omitempty" doc:"It answers, but something may be wrong"`
	Tools   []scaffold.Tool `json:"tools,omitempty"`
	plan    *plan
}

// Try connects to a new system as its files would, and drafts its tools. It writes nothing.
func Try(ctx context.Context, folder *project.Folder, form Form) Offer {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	folder.Refresh(false)
	p := newPlan(folder.Project(), form)
	if err := p.try(ctx, folder); err != nil {
		return Offer{Failure: failureOf(err, func(text string) string { return p.hide(folder.Redact(text)) })}
	}
	offer := Offer{Caution: p.caution, plan: p}
	for _, part := range p.parts {
		offer.Tools = append(offer.Tools, part.tools...)
	}
	return offer
}

func (p *plan) try(ctx context.Context, folder *project.Folder) error {
	if err := p.fill(ctx); err != nil {
		return err
	}
	for _, host := range p.hosts {
		if err := checkResolved(ctx, host); err != nil {
			return err
		}
	}
	set := change.New(folder)
	if err := p.write(set, firstUsable); err != nil {
		return err
	}
	draft, err := set.Draft(ctx)
	if err != nil {
		return err
	}
	defer draft.Close()
	for _, part := range p.parts {
		if p.Kind == "api" {
			err = p.tryAPI(ctx, draft, part)
		} else {
			part.tools, err = draftTools(ctx, draft, part.Switch)
		}
		if err != nil && p.awaitsOAuth() && causeOf(err).Code == loginRefused {
			p.caution = reason.New("system_tools_after_login")
		} else if err != nil {
			return err
		}
	}
	if p.Personal {
		p.dropLogin()
	}
	return nil
}

// awaitsOAuth reports whether the system is an MCP server that may list its tools only once a user has logged in.
func (p *plan) awaitsOAuth() bool { return p.Kind == "mcp" && p.Personal && p.Secret == "" }

// dropLogin puts personal accounts in place of the login that was tested.
func (p *plan) dropLogin() {
	var named []string
	for _, part := range p.parts {
		part.head, part.entry = part.personalHead, part.personalEntry
		named = append(named, project.VariablesIn(fmt.Sprint(part.head, part.entry))...)
	}
	maps.DeleteFunc(p.variables, func(name, _ string) bool { return !slices.Contains(named, name) })
}

// firstUsable chooses only the first tool that is not blocked, which is all that a test needs.
func firstUsable(tools []scaffold.Tool) []scaffold.Tool {
	for _, tool := range tools {
		if tool.Blocked == nil {
			tool.Chosen = true
			return []scaffold.Tool{tool}
		}
	}
	return nil
}

// tryAPI sends one request to an API. If the API refuses it, that is only a caution,
// since the request was a guess at what the key allows.
func (p *plan) tryAPI(ctx context.Context, draft *project.Project, part *part) error {
	_, err := draft.Integrations.Check(ctx, part.Option)
	if err == nil || networkCause(err) != "" || part.check == "" {
		return err
	}
	code := "system_probe_failed"
	if causeOf(err).Code == loginRefused {
		code = "system_probe_refused"
	}
	if code == "system_probe_refused" && p.Personal && p.Secret == "" {
		return nil // That is how it should answer someone who has not logged in.
	}
	p.caution = reason.New(code, "path", part.check)
	part.check = ""
	return nil
}

// write adds the plan to a change, with the tools that pick returns for each part.
func (p *plan) write(set *change.Set, pick func([]scaffold.Tool) []scaffold.Tool) error {
	var errs []error
	for _, part := range p.parts {
		errs = append(errs, part.write(set, pick(part.tools)))
	}
	for name, value := range p.variables {
		errs = append(errs, set.SetVariable(name, value), set.IgnoreDotEnv())
	}
	for name, text := range p.files {
		errs = append(errs, set.Create(name, text))
	}
	return errors.Join(errs...)
}

func (p *part) write(set *change.Set, tools []scaffold.Tool) error {
	// Someone may have taken the name while the connection was tested.
	if err := checkFree(set.Project(), p.Option); err != nil {
		return err
	}
	if p.Family == integrationsFamily {
		head := p.head
		if p.check != "" {
			head += "check: " + scaffold.Quoted(p.check) + "\n"
		}
		return set.Create("integrations/"+p.Option+".yaml", scaffold.IntegrationFile(head, tools))
	}
	entry := maps.Clone(p.entry)
	names, reads := scaffold.ServerLists(tools)
	if names != nil {
		entry["tools"] = names
	}
	if reads != nil {
		entry["reads"] = reads
	}
	return set.Edit(project.SettingsFile, yamledit.Change{Path: []string{"mcp", p.Option}, Value: entry})
}

// A Choice says which tools a new system has, and who gets them.
type Choice struct {
	Tools    []string `json:"tools" doc:"The keys of the offered tools to take"`
	Agents   []string `json:"agents,omitempty" doc:"Those that get the system"`
	NewAgent string   `json:"new_agent,omitempty" doc:"The name of an agent to make for it"`
}

// Add adds the system that was tried to a change.
func (o Offer) Add(set *change.Set, choice Choice) error {
	if o.Failure != nil {
		return o.Failure.refusal()
	}
	// Where no tool is known yet, all are taken, and each call needs approval.
	if err := checkChoice(o.Tools, choice.Tools); err != nil && len(o.Tools) > 0 {
		return err
	}
	pick := func(tools []scaffold.Tool) []scaffold.Tool { return choose(tools, choice.Tools) }
	if err := o.plan.write(set, pick); err != nil {
		return err
	}
	var given []project.Switch
	for _, part := range o.plan.parts {
		if len(o.Tools) == 0 || len(scaffold.Chosen(pick(part.tools))) > 0 {
			given = append(given, part.Switch)
		}
	}
	for _, name := range choice.Agents {
		agent, err := set.Project().AgentFile(name)
		if err != nil {
			return err
		}
		if err := give(set, agent.Node.File(), agent.Switches, given); err != nil {
			return err
		}
	}
	if choice.NewAgent == "" {
		return nil
	}
	return addAgent(set, choice.NewAgent, given)
}

func checkChoice(offered []scaffold.Tool, keys []string) error {
	if len(keys) == 0 {
		return change.Refuse("system_nothing_chosen", "choose at least one tool")
	}
	allowed := map[string]bool{}
	for _, tool := range offered {
		allowed[tool.Key] = tool.Blocked == nil
	}
	for _, key := range keys {
		if !allowed[key] {
			key = scaffold.Summarize(key)
			return change.Refuse("system_tool_gone", "the system does not offer the tool "+key, "tool", key)
		}
	}
	return nil
}

// choose returns the tools, with exactly those of these keys chosen.
func choose(tools []scaffold.Tool, keys []string) []scaffold.Tool {
	keys = slices.Sorted(slices.Values(keys))
	tools = slices.Clone(tools)
	for i := range tools {
		_, tools[i].Chosen = slices.BinarySearch(keys, tools[i].Key)
	}
	return tools
}

// give adds systems, which are all of one family, to the switches of an agent.
func give(set *change.Set, file string, switches map[string][]string, systems []project.Switch) error {
	family := systems[0].Family
	names := slices.Clone(switches[family])
	for _, system := range systems {
		names = append(names, system.Option)
	}
	return set.Edit(file, yamledit.Change{Path: []string{"tools", family}, Value: names})
}

func addAgent(set *change.Set, name string, systems []project.Switch) error {
	if err := change.CheckName(name); err != nil {
		return err
	}
	p, model := set.Project(), ""
	if len(p.Agents) > 0 {
		model = p.Agents[0].Model
	} else if names := p.ModelNames(); len(names) > 0 {
		model = names[0]
	}
	file := "agents/" + name + ".yaml"
	if err := set.Create(file, scaffold.AgentFile(cmp.Or(model, project.DefaultModel), "")); err != nil {
		return err
	}
	return give(set, file, nil, systems)
}
