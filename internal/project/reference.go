package project

import (
	"context"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// A toolReference is a tool named as source.name.
type toolReference struct {
	family Family
	source Option
	name   string
}

func (p *Project) parseReference(text string) (toolReference, error) {
	source, name, qualified := strings.Cut(text, ".")
	var found []toolReference
	var sources, tools []string
	for _, family := range Families() {
		options := []Option{{Name: family.Key}}
		if family.Sources {
			options = p.families[family.Key].Options
		}
		for _, option := range options {
			sources = append(sources, option.Name)
			if option.Name == source {
				found = append(found, toolReference{family, option, name})
			}
			if slices.Contains(option.Tools, text) {
				tools = append(tools, option.Name+"."+text)
			}
		}
	}
	// An integration may be called "files" or "web", and then hides that family.
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(r toolReference) bool { return !r.family.Sources })
	}
	switch {
	case !qualified:
		return toolReference{}, mark(
			werk.ErrNotFound,
			"name the tool %q with its source, such as %s",
			text,
			append(tools, "billing.get_invoice")[0],
		)
	case len(found) == 0:
		return toolReference{}, mark(
			werk.ErrNotFound, "unknown source %q in %s%s", source, text, nearest.Hint(source, sources),
		)
	case len(found) > 1:
		return toolReference{}, mark(
			werk.ErrNotFound,
			"%q is the name of both an entry in %s and one in %s; rename one",
			source,
			found[0].family.Key,
			found[1].family.Key,
		)
	case found[0].source.Tools != nil && !slices.Contains(found[0].source.Tools, name):
		return toolReference{}, mark(
			werk.ErrNotFound, "%s has no tool %q%s", source, name, nearest.Hint(name, found[0].source.Tools),
		)
	}
	return found[0], nil
}

// checkTool returns an error if a reference such as billing.get_invoice is
// known to lead nowhere. It connects to nothing, so it suits LoadedFamily.Link.
func (p *Project) checkTool(reference string) error {
	_, err := p.parseReference(reference)
	return err
}

// Tool returns the tool, internal or not, that a reference names. It returns a
// werk.ErrForbidden if the project's policy or its access keeps it from the user.
func (p *Project) Tool(ctx context.Context, reference string, user werk.User) (werk.Tool, error) {
	r, err := p.parseReference(reference)
	if err != nil {
		return werk.Tool{}, err
	}
	loaded, options := p.families[r.family.Key], []string{r.source.Name}
	withheld := loaded.Allows != nil && !loaded.Allows(r.source.Name, r.name, user)
	if withheld || p.Forbidden(r.family.Key, r.source.Name) || !r.source.Access.Allows(user) {
		return werk.Tool{}, mark(werk.ErrForbidden, "%s may not use %s", user.ID, reference)
	}
	if loaded.Tool != nil {
		tool, err := loaded.Tool(ctx, r.source.Name, r.name)
		tool.Family = r.family.Key
		return tool, err
	}
	if !r.family.Sources {
		options = loaded.optionNames()
	}
	tools, err := p.grant(ctx, r.family, Grant{Options: options, User: user, Broken: func(string, error) {}})
	if err != nil {
		return werk.Tool{}, err
	}
	var names []string
	for _, tool := range tools {
		if tool.Name == r.name || tool.Name == r.source.Name+"_"+r.name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return werk.Tool{}, mark(
		werk.ErrNotFound, "%s has no tool %q%s", r.source.Name, r.name, nearest.Hint(r.name, names),
	)
}
