// Package agentfiles makes, copies, renames and deletes an agent, together with all that names it.
package agentfiles

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/tools/workflows"
)

// An Editor adds changes of agents to a set. The journal tells it which runs a change would disturb.
type Editor struct {
	Set     *change.Set
	Journal werk.Journal
}

const formerNames = "former_names"

// Make adds an agent with these values. If an original is named, all other values are copied from it.
func (e Editor) Make(ctx context.Context, name string, original *project.AgentFile, values ...yamledit.Change) error {
	if err := e.takeName(ctx, name, ""); err != nil {
		return err
	}
	file, text := "agents/"+name+".yaml", ""
	if original != nil {
		var err error
		text, err = e.Set.Read(original.Node.File())
		if err != nil {
			return err
		}
	}
	if err := e.Set.Create(file, text); err != nil {
		return err
	}
	if err := e.Set.Edit(file, append(values, yamledit.SetList(nil, formerNames))...); err != nil {
		return err
	}
	// If werk.yaml forbids the original, it must forbid the copy too.
	if original != nil && e.Set.Project().Forbidden("agents", original.Name) {
		forbidden := append(slices.Clone(e.Set.Project().Settings.Forbid), "agents."+name)
		return e.Set.Edit(project.SettingsFile, yamledit.SetList(forbidden, "forbid"))
	}
	return nil
}

// takeName checks that a new or renamed agent may have a name. If it is a former name of
// another agent and nothing needs it any more, that agent gives it up.
func (e Editor) takeName(ctx context.Context, name, taker string) error {
	if err := change.CheckName(name); err != nil {
		return err
	}
	holder, err := e.Set.Project().AgentFile(name)
	if errors.Is(err, werk.ErrNotFound) || holder.Name == name || holder.Name == taker {
		return nil // The set refuses a file that is there.
	}
	runs, err := e.Journal.Runs(ctx, werk.RunFilter{Agent: name, Limit: 1})
	if err != nil {
		return err
	}
	if len(runs) > 0 || workflowsUsing(e.Set, []string{name}) != nil {
		message := fmt.Sprintf("%s was called %s, and its earlier chats still need that name", holder.Name, name)
		return change.Refuse("agent_former_name", message, "agent", holder.Name)
	}
	return e.Set.Edit(holder.Node.File(), yamledit.SetList(without(holder.FormerNames, name), formerNames))
}

// Rename gives an agent another name in all files. It keeps the old one as a
// former name, by which its chats, its unfinished runs and other programs still find it.
func (e Editor) Rename(ctx context.Context, agent *project.AgentFile, name string) error {
	if err := e.takeName(ctx, name, agent.Name); err != nil {
		return err
	}
	if err := e.checkNotDelegatedTo(ctx, agent); err != nil {
		return err
	}
	set, names := e.Set, agent.Names()
	file := "agents/" + name + path.Ext(agent.Node.File())
	if err := set.Rename(agent.Node.File(), file); err != nil {
		return err
	}
	errs := []error{
		set.Edit(file, yamledit.SetList(without(names, name), formerNames)),
		renameIn(set, project.SettingsFile, []string{"agents." + agent.Name}, "agents."+name, valueAt("forbid")),
	}
	for _, other := range set.Project().Agents {
		if slices.Contains(other.Switches["agents"], agent.Name) {
			errs = append(errs, renameIn(set, other.Node.File(), names, name, valueAt("tools", "agents")))
		}
	}
	for _, suite := range suiteFiles(set) {
		errs = append(errs, renameIn(set, suite, names, name, inSuite))
	}
	for _, workflow := range workflowsUsing(set, names) {
		// A run stops if its workflow's steps change, so a workflow with unfinished runs keeps the former name.
		running := workflows.AgentPrefix + strings.TrimSuffix(path.Base(workflow), path.Ext(workflow))
		runs, err := e.unfinished(ctx, running)
		if err == nil && len(runs) == 0 {
			err = renameIn(set, workflow, names, name, inStep)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// checkNotDelegatedTo refuses while another agent waits for this one, since its call holds the old name.
func (e Editor) checkNotDelegatedTo(ctx context.Context, agent *project.AgentFile) error {
	runs, err := e.unfinished(ctx, agent.Names()...)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Parent == "" {
			continue
		}
		parents, err := e.Journal.Runs(ctx, werk.RunFilter{ID: run.Parent})
		if err != nil {
			return err
		}
		if len(parents) == 0 || strings.HasPrefix(parents[0].Agent, workflows.AgentPrefix) {
			continue
		}
		// The parent may be a program, which has no name that an admin knows.
		thread, err := e.Journal.Thread(ctx, run.Thread)
		if err != nil {
			return err
		}
		message := fmt.Sprintf("%s is at work for %s; rename it once %s has ended", agent.Name, thread.Agent, run.Root)
		return change.Refuse("agent_at_work", message, "agent", thread.Agent)
	}
	return nil
}

// Delete removes an agent, and takes it out of other agents' switches. Its suites stay, since they can be run
// on another agent. It returns the root runs that cannot finish without the agent.
func (e Editor) Delete(ctx context.Context, agent *project.AgentFile) (unfinished []string, _ error) {
	set, names := e.Set, agent.Names()
	users := workflowsUsing(set, names)
	errs := []error{set.Delete(agent.Node.File())}
	for _, suite := range suiteFiles(set) {
		if mentions(set, suite, names, inCallsByAgent) {
			users = append(users, suite)
		} else if mentions(set, suite, names, valueAt("agent")) {
			errs = append(errs, set.Edit(suite, yamledit.Change{Path: []string{"agent"}}))
		}
	}
	if users != nil {
		files := strings.Join(users, ", ")
		return nil, change.Refuse("agent_in_use",
			agent.Name+" cannot be deleted while it is used in "+files, "files", files)
	}
	for _, other := range set.Project().Agents {
		if slices.Contains(other.Switches["agents"], agent.Name) {
			kept := without(texts(other.Tools.At("agents")), agent.Name)
			errs = append(errs, set.Edit(other.Node.File(), yamledit.SetList(kept, "tools", "agents")))
		}
	}
	if forbidden := set.Project().Settings.Forbid; slices.Contains(forbidden, "agents."+agent.Name) {
		kept := without(forbidden, "agents."+agent.Name)
		errs = append(errs, set.Edit(project.SettingsFile, yamledit.SetList(kept, "forbid")))
	}
	runs, err := e.unfinished(ctx, names...)
	for _, run := range runs {
		unfinished = append(unfinished, run.Root)
	}
	return slices.Compact(slices.Sorted(slices.Values(unfinished))), errors.Join(append(errs, err)...)
}

func (e Editor) unfinished(ctx context.Context, agents ...string) (all []werk.Run, _ error) {
	for _, status := range []werk.Status{werk.Running, werk.Waiting} {
		runs, err := e.Journal.Runs(ctx, werk.RunFilter{Agents: agents, Status: status})
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return all, nil
}

func without(items []string, unwanted string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == unwanted })
}

func texts(list yamldoc.Node) (items []string) {
	for _, item := range list.Items() {
		items = append(items, item.Text())
	}
	return items
}
