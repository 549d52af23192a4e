package systems

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/scaffold"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/imap"
	"github.com/werk/werk/tools/integrations/openapi"
	"github.com/werk/werk/tools/integrations/smtp"
	"github.com/werk/werk/tools/integrations/sql"
)

// draftTools returns the tools that a system of a project could have.
func draftTools(ctx context.Context, p *project.Project, key project.Switch) (tools []scaffold.Tool, err error) {
	name := key.Option
	if key.Family == mcpFamily {
		return serverTools(ctx, p, name)
	}
	env := integrations.Env{Name: name, Dir: p.Dir, ReadFile: p.ReadFile, Location: p.Locale.Zone}
	switch config := p.Integrations.Config(name).(type) {
	case openapi.Config:
		document, err := openapi.ReadDocument(env, config.Spec)
		if err != nil {
			return nil, err
		}
		return scaffold.APITools(ctx, env, config.Spec, document)
	case sql.Config:
		tools, err = scaffold.DatabaseTools(ctx, env, config.DSN)
	case imap.Config:
		tools = scaffold.MailboxTools()
		_, err = p.Integrations.Check(ctx, name)
	case smtp.Config:
		tools = scaffold.SendingTools()
		_, err = p.Integrations.Check(ctx, name)
	default:
		err = change.Refuse("system_not_drafted", "the tools of "+name+" are written in its file")
	}
	return withoutSecrets(p, withFreeNames(p, name, tools)), err
}

// withoutSecrets hides credentials in the tools' summaries, since a system may
// repeat them there. It drops a tool that has one in its key.
func withoutSecrets(p *project.Project, tools []scaffold.Tool) []scaffold.Tool {
	hide := p.Redactor()
	for i := range tools {
		tools[i].Summary = hide(tools[i].Summary)
	}
	return slices.DeleteFunc(tools, func(tool scaffold.Tool) bool { return hide(tool.Key) != tool.Key })
}

// withFreeNames renames the tools that another integration has too, since no agent could have both.
func withFreeNames(p *project.Project, system string, tools []scaffold.Tool) []scaffold.Tool {
	own, others := map[string]bool{}, map[string]bool{}
	for _, option := range p.Family(integrationsFamily).Options {
		for _, name := range option.Tools {
			own[name] = own[name] || option.Name == system
			others[name] = others[name] || option.Name != system
		}
	}
	for i, tool := range tools {
		longer := tool.Key + "_" + scaffold.LegalName(system)
		if own[longer] || others[tool.Key] && !own[tool.Key] {
			tools[i].Key = longer
		}
	}
	return tools
}

// Tools connects to a system, and lists all tools that it could have. Those that it has now are marked as chosen.
func Tools(ctx context.Context, p *project.Project, system System) Offer {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	if err := system.checkUsable(p); err != nil {
		return Offer{Failure: failureOf(err, p.Redact)}
	}
	drafted, err := draftTools(ctx, p, system.key())
	switch {
	case err != nil:
		return Offer{Failure: failureOf(err, p.Redact)}
	case system.Family == mcpFamily:
		return Offer{Tools: markServerTools(drafted, p.Settings.MCP[system.Name])}
	}
	return Offer{Tools: markDeclaredTools(drafted, system, p.Integrations.Effects(system.Name))}
}

func markServerTools(tools []scaffold.Tool, entry project.MCPEntry) []scaffold.Tool {
	waives := false
	for _, rule := range entry.Approval {
		waives = waives || rule.By == "none"
	}
	for i := range tools {
		tool := &tools[i]
		tool.Chosen = tool.Blocked == nil && (len(entry.Tools) == 0 || slices.Contains(entry.Tools, tool.Key))
		if tool.Chosen {
			tool.Writes = !slices.Contains(entry.Reads, tool.Key) && (tool.Writes || !entry.TrustHints)
		} else if tool.Writes && waives {
			tool.Blocked = reason.New("system_tool_unapproved")
		}
	}
	return tools
}

// standardKeys holds the kind of a tool by the key that makes it one.
var standardKeys = map[string]string{"free_query": "query", "search": "search", "read": "read", "move": "move"}

// markDeclaredTools puts the tools of the file first, each in place of the draft that it stands for.
func markDeclaredTools(drafted []scaffold.Tool, system System, effects map[string]werk.Effect) (tools []scaffold.Tool) {
	for _, key := range slices.Sorted(maps.Keys(effects)) {
		node := system.node.At("tools", key)
		tool := scaffold.Tool{Summary: scaffold.Summarize(node.At("description").Text())}
		for standard, kind := range standardKeys {
			if node.At(standard).Exists() {
				tool.Kind = kind
			}
		}
		same := slices.IndexFunc(drafted, func(other scaffold.Tool) bool {
			return other.Key == key || other.Subject == key && other.Kind == "" ||
				tool.Kind != "" && other.Kind == tool.Kind
		})
		if same >= 0 {
			tool = drafted[same]
			drafted = slices.Delete(drafted, same, same+1)
		}
		tool.Key, tool.Chosen, tool.Blocked, tool.Writes = key, true, nil, effects[key] != werk.Read
		if tool.Entry != "" && !node.Exists() {
			tool.Entry = "{}" // The file takes it without listing it.
		}
		tools = append(tools, tool)
	}
	for _, tool := range drafted {
		tool.Chosen = false
		tools = append(tools, tool)
	}
	return tools
}

// Choose changes a system so that it has exactly the offered tools with these
// keys. A tool that it already has stays as it is written.
func (o Offer) Choose(set *change.Set, system System, keys []string) error {
	if o.Failure != nil {
		return o.Failure.refusal()
	}
	if err := checkChoice(o.Tools, keys); err != nil {
		return err
	}
	tools := choose(o.Tools, keys)
	if system.Family == mcpFamily {
		return chooseServerTools(set, system, tools)
	}
	listed := map[string]bool{}
	for key := range system.node.At("tools").Entries() {
		listed[key] = true
	}
	var changes []yamledit.Change
	for _, tool := range tools {
		if tool.Chosen == listed[tool.Key] {
			continue
		}
		edit := yamledit.Change{Path: []string{"tools", tool.Key}}
		if tool.Chosen {
			entry, err := parseYAML(tool.Entry)
			if err != nil {
				return err
			}
			edit.Value = entry
		}
		changes = append(changes, edit)
	}
	return set.Edit(system.File, changes...)
}

func chooseServerTools(set *change.Set, system System, tools []scaffold.Tool) error {
	names, reads := scaffold.ServerLists(tools)
	changes := []yamledit.Change{
		yamledit.SetList(names, "mcp", system.Name, "tools"),
		yamledit.SetList(reads, "mcp", system.Name, "reads"),
	}
	for name := range system.node.At("overrides").Entries() {
		if !slices.Contains(names, name) {
			changes = append(changes, yamledit.Change{Path: []string{"mcp", system.Name, "overrides", name}})
		}
	}
	return set.Edit(system.File, changes...)
}

func parseYAML(text string) (*yaml.Node, error) {
	var document yaml.Node
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	if err := yaml.Unmarshal([]byte(text+"\n"), &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}
