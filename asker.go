package werk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/reason"
)

// This file has what a model is told with a message, beside its text. All of it
// is stored with the run's start and follows the cached prefix, which users share.

// describeAsker words who has sent a message. It is empty if nothing is known of them.
func describeAsker(user User, language string) string {
	var facts []string
	if user.Name != "" {
		facts = append(facts, fmt.Sprintf("name %q", user.Name))
	}
	if user.Email != "" {
		facts = append(facts, "email "+user.Email)
	}
	if len(user.Teams) > 0 {
		facts = append(facts, fmt.Sprintf("teams %q", strings.Join(user.Teams, ", ")))
	}
	if language != "" {
		facts = append(facts, "language "+language)
	}
	if len(facts) == 0 {
		return ""
	}
	return "User: " + strings.Join(facts, ", ") + "."
}

func checkLanguage(tag string) error {
	const longest = 35
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-"
	if len(tag) > longest || strings.Trim(strings.ToLower(tag), allowed) != "" {
		return fmt.Errorf("%w language: write it as a tag such as de or en-GB", ErrInvalid)
	}
	return nil
}

// introduce fills in what the model of a root run is told about its user.
func (r *Runner) introduce(ctx context.Context, task Task, agent *Agent, start *Start) error {
	if err := checkLanguage(task.Language); err != nil {
		return err
	}
	if start.Origin.Arrives() { // A stranger has written the message, and not the user.
		return nil
	}
	start.Asker = describeAsker(start.User, task.Language)
	hasBriefing := slices.ContainsFunc(agent.Tools, func(tool Tool) bool { return tool.Brief != nil })
	if !hasBriefing || task.NoBriefing || start.Origin != FromPerson || start.Kind != ModelRun {
		return nil
	}
	if task.Thread != "" { // A fork has events before its first run.
		earlier, err := r.config.Journal.Runs(ctx, RunFilter{Thread: task.Thread, Limit: 1})
		if err != nil || len(earlier) > 0 {
			return err
		}
	}
	var err error
	start.Briefing, err = briefing(ctx, agent, start.User)
	return err
}

// briefing joins what an agent's tools say about a user.
func briefing(ctx context.Context, agent *Agent, user User) (all string, _ error) {
	for i := range agent.Tools {
		tool := &agent.Tools[i]
		if tool.Brief == nil {
			continue
		}
		text, err := tool.Brief(ctx, user)
		if err != nil {
			return "", fmt.Errorf("the briefing of %s: %w", tool.Name, err)
		}
		all = strings.TrimSpace(all + "\n" + storable(text))
	}
	return all, nil
}

// checkAttachments refuses files that the agent would only be told the names of.
func checkAttachments(task Task, agent *Agent) error {
	if len(task.Attachments) == 0 || !agent.NoAttachments {
		return nil
	}
	const text = "%w attachment: the agent %s has no tool that reads files; " +
		"give it the files family, or ask another agent"
	return reason.With(fmt.Errorf(text, ErrInvalid, agent.name()), "cannot_read_files", "agent", agent.name())
}
