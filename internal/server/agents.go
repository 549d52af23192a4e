package server

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/lint"
)

type agentsInput struct {
	All bool `query:"all" doc:"For an admin: also those whose access leaves the admin out"`
}

type agentInput struct {
	Name string `path:"name"`
}

type listedAgent struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Model       string   `json:"model"`
	Families    []string `json:"families" doc:"Those that are on"`
	Callable    bool     `json:"callable"`
	InWorkflow  bool     `json:"in_workflow" doc:"A step of a workflow uses it"`
	TakesFiles  bool     `json:"takes_files" doc:"Without it, a message with attachments is refused"`
	LacksKey    string   `json:"lacks_key,omitempty" doc:"The variable that its model needs, and that is not set"`
	FormerNames []string `json:"former_names,omitempty" doc:"Those that its earlier threads and runs may have"`
}

type agentPage struct {
	Name         string          `json:"name"`
	File         string          `json:"file"`
	Version      string          `json:"version" doc:"Of the file; send it back with a change"`
	Editable     bool            `json:"editable"`
	Description  string          `json:"description"`
	Model        string          `json:"model"`
	Instructions string          `json:"instructions"`
	Callable     bool            `json:"callable"`
	Access       *project.Access `json:"access,omitempty" doc:"Who may use it, if not everyone; shown to admins"`
	Limits       agentLimits     `json:"limits"`
	Families     []familySwitch  `json:"families"`
	Tools        []agentTool     `json:"tools"`
	Tokens       int             `json:"tokens" doc:"Of the tools that are not deferred"`
	Findings     []lint.Finding  `json:"findings"`
	Problem      string          `json:"problem,omitempty" doc:"Why the agent cannot run"`
	Reason       *reason.Reason  `json:"problem_reason,omitempty"`
	change.Outcome
}

type agentLimits struct {
	Steps   int     `json:"steps,omitempty" minimum:"1"`
	CostUSD float64 `json:"cost_usd,omitempty" exclusiveMinimum:"0"`
	Time    string  `json:"time,omitempty" example:"10m"`
}

type familySwitch struct {
	Name      string      `json:"name"`
	List      bool        `json:"list" doc:"It has sub-switches"`
	On        bool        `json:"on"`
	Forbidden bool        `json:"forbidden,omitempty" doc:"By werk.yaml"`
	Problem   string      `json:"problem,omitempty" doc:"Why it cannot work"`
	Options   []subSwitch `json:"options"`
}

type subSwitch struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	On          bool   `json:"on"`
	Problem     string `json:"problem,omitempty"`
}

type agentTool struct {
	werk.Definition
	Family   string      `json:"family"`
	Source   string      `json:"source,omitempty"`
	Effect   werk.Effect `json:"effect"`
	Approval string      `json:"approval,omitempty" doc:"none, required, or a pool"`
	Tokens   int         `json:"tokens"`
	Deferred bool        `json:"deferred" doc:"The model must find it with find_tools"`

	ApprovalRules []approval.Rule `json:"approval_rules,omitempty" doc:"The first that holds decides in place of approval"`
	Access        *project.Access `json:"access,omitempty" doc:"The tool's own, beside that of its source"`
}

// viewer returns as whom the caller sees the configuration. An admin sees all of it.
func viewer(ctx context.Context) werk.User {
	if caller := Caller(ctx); !caller.IsAdmin() {
		return caller.User()
	}
	return project.Operator
}

func (s *Server) listAgents(ctx context.Context, in *agentsInput) (listed []listedAgent, _ error) {
	user := Caller(ctx).User()
	if in.All {
		user = viewer(ctx)
	}
	p := s.Folder.Project()
	missingKeys := p.MissingModelKeys()
	for _, file := range p.Agents {
		if !file.Access.Allows(user) {
			continue
		}
		listed = append(listed, listedAgent{
			Name:        file.Name,
			Description: file.Description,
			Model:       file.Model,
			Families:    append([]string{}, slices.Sorted(maps.Keys(file.Switches))...),
			Callable:    file.Callable,
			InWorkflow:  p.Workflows.UseAgent(file.Name),
			TakesFiles:  p.TakesFiles(&file, user),
			LacksKey:    missingKeys[file.Model],
			FormerNames: file.FormerNames,
		})
	}
	return listed, nil
}

// visibleAgent names no other agent in its error, since the caller may not be meant to know it.
func visibleAgent(ctx context.Context, p *project.Project, name string) (*project.AgentFile, error) {
	if file, err := p.AgentFile(name); err == nil && file.Access.Allows(viewer(ctx)) {
		return file, nil
	}
	return nil, NotFound("agent", name)
}

func (s *Server) getAgent(ctx context.Context, in *agentInput) (agentPage, error) {
	agent, err := visibleAgent(ctx, s.Folder.Project(), in.Name)
	if err != nil {
		return agentPage{}, err
	}
	version, err := s.fileVersion(agent.Node.File())
	if err != nil {
		return agentPage{}, err
	}
	page, err := s.agentPage(ctx, s.Folder.Project(), in.Name)
	page.Version = version
	return page, err
}

func (s *Server) agentPage(ctx context.Context, p *project.Project, name string) (agentPage, error) {
	file, err := visibleAgent(ctx, p, name)
	if err != nil {
		return agentPage{}, err
	}
	page := agentPage{
		Name:         file.Name,
		File:         file.Node.File(),
		Editable:     Caller(ctx).IsAdmin(),
		Description:  file.Description,
		Model:        file.Model,
		Instructions: file.Instructions,
		Callable:     file.Callable,
		Limits:       limitsOf(file),
		Tools:        []agentTool{},
		Findings:     []lint.Finding{},
	}
	if page.Editable {
		page.Access = file.Access
	}
	agent, err := p.Agent(ctx, name, viewer(ctx))
	if err == nil {
		err = cmp.Or(page.listTools(agent), project.ModelProblem(agent), agent.Check())
		page.Findings = append(page.Findings, ops.Lint(p, agent.Tools)...)
	}
	if err != nil {
		page.Problem = s.Folder.Redact(err.Error())
	}
	if key := p.MissingModelKeys()[file.Model]; key != "" {
		page.Reason = reason.New("no_model_key", "name", key)
	}
	for _, family := range project.Families() {
		page.Families = append(page.Families, s.familySwitch(ctx, p, file, family))
	}
	for _, missing := range p.Missing(ctx, name, viewer(ctx)) {
		page.noteMissing(missing, s.Folder.Redact(missing.Cause.Error()))
	}
	return page, nil
}

// noteMissing puts the cause on the switch whose tools are left out.
func (page *agentPage) noteMissing(missing project.Missing, cause string) {
	for i := range page.Families {
		family := &page.Families[i]
		if family.Name != missing.Family {
			continue
		}
		at := slices.IndexFunc(family.Options, func(sub subSwitch) bool { return sub.Name == missing.Option })
		if at >= 0 {
			family.Options[at].Problem = cause
		} else {
			family.Problem = strings.TrimSpace(family.Problem + "\n" + cause)
		}
	}
}

func limitsOf(file *project.AgentFile) agentLimits {
	limit := cmp.Or(file.Node.At("limits", "time").Text(), fmt.Sprint(werk.DefaultTime.Minutes(), "m"))
	return agentLimits{
		cmp.Or(file.Limits.Steps, werk.DefaultSteps),
		cmp.Or(file.Limits.CostUSD, werk.DefaultCostUSD),
		limit,
	}
}

func (page *agentPage) listTools(agent *werk.Agent) error {
	loaded, err := agent.Definitions()
	if err != nil {
		return err
	}
	deferred := map[string]werk.Tool{}
	for _, tool := range agent.Tools {
		if !tool.Internal {
			deferred[tool.Name] = tool
		}
	}
	for _, definition := range loaded {
		tool, ok := deferred[definition.Name]
		delete(deferred, definition.Name)
		if !ok { // one of werk's own
			tool = werk.Tool{Definition: definition, Effect: werk.Read}
		}
		page.Tools, page.Tokens = append(page.Tools, describeTool(tool, false)), page.Tokens+definition.Tokens()
	}
	for _, name := range slices.Sorted(maps.Keys(deferred)) {
		page.Tools = append(page.Tools, describeTool(deferred[name], true))
	}
	return nil
}

func describeTool(tool werk.Tool, deferred bool) agentTool {
	described := agentTool{
		Definition: tool.Definition,
		Family:     tool.Family,
		Source:     tool.Source,
		Effect:     werk.Read,
		Tokens:     tool.Tokens(),
		Deferred:   deferred,
	}
	if tool.Effect != werk.Read {
		described.Effect = werk.Write
	}
	approver := approverOf(tool.Approval, described.Effect)
	if described.Effect == werk.Write || approver != approval.None {
		described.Approval = approver
	}
	for _, rule := range tool.ApprovalRules {
		shown := approval.Rule{If: rule.Condition, By: approverOf(rule.Approval, described.Effect)}
		if rule.If != nil && shown.If == "" {
			shown.If = "…" // a Go function without words
		}
		described.ApprovalRules = append(described.ApprovalRules, shown)
	}
	if tool.Audience != nil {
		described.Access = &project.Access{Teams: tool.Audience.Teams, Users: tool.Audience.Users}
	}
	return described
}

// approverOf returns none, required or a pool.
func approverOf(given werk.Approval, effect werk.Effect) string {
	if given.Always || effect == werk.Write && !given.Waived {
		return cmp.Or(given.Pool, approval.Required)
	}
	return approval.None
}

func (s *Server) familySwitch(
	ctx context.Context, p *project.Project, file *project.AgentFile, family project.Family,
) familySwitch {
	const forbidden = project.SettingsFile + " forbids it"
	loaded := p.Family(family.Key)
	chosen, on := file.Switches[family.Key]
	shown := familySwitch{Name: family.Key, List: family.Noun != "", On: on, Options: []subSwitch{}}
	if p.Forbidden(family.Key, "") {
		shown.Forbidden, shown.Problem = true, forbidden
	} else if loaded.Unavailable != nil {
		shown.Problem = s.Folder.Redact(loaded.Unavailable(ctx))
	}
	for _, option := range loaded.Options {
		sub := subSwitch{Name: option.Name, Description: option.Description, On: slices.Contains(chosen, option.Name)}
		if !shown.Forbidden && p.Forbidden(family.Key, option.Name) {
			sub.Problem = forbidden
		}
		isItself := family.Key == "agents" && option.Name == file.Name
		if option.Access.Allows(viewer(ctx)) && !isItself {
			shown.Options = append(shown.Options, sub)
		}
	}
	return shown
}
