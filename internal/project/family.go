package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// A Family is one switch under an agent's tools.
type Family struct {
	Key string // such as "web"
	// Noun, such as "integration", makes the switch a list of options.
	// Without it the switch is true or false.
	Noun string
	// Sources says that each option is the source in a reference such as
	// billing.get_invoice. Otherwise the Key is, as in web.web_fetch.
	Sources bool
	// load readies the family for a project whose files are read, but whose other
	// families may not be. It connects to nothing and starts nothing. It returns
	// the family even with mistakes, so that the rest can be checked.
	load func(p *Project) (*LoadedFamily, error)
}

// A LoadedFamily is a family in one project. Any function may be nil.
type LoadedFamily struct {
	Options []Option
	// Unset names the variables that the family's own connection lacks.
	Unset error
	// Link checks references to other families, once all are loaded.
	Link func() error
	// Tools returns what the switch grants. It may connect, and tells
	// Grant.Broken of an option that does not work. The result is kept for that
	// agent and user until Project.Invalidate. Tool.Family is filled in.
	Tools func(context.Context, Grant) ([]werk.Tool, error)
	// Tool returns one tool of a source, if that is not simply picked from Tools.
	Tool func(ctx context.Context, source, name string) (werk.Tool, error)
	// Allows reports whether a user may have one tool of a source that they may use.
	Allows func(source, name string, user werk.User) bool
	// Agent returns an agent of the family's own, such as a workflow, or nil if
	// the name is none of them. It is kept as Tools is; Secrets and Location are filled in.
	Agent func(ctx context.Context, name string, user werk.User) (*werk.Agent, error)
	// Unavailable says why tools are missing though the switch is on, or "".
	Unavailable func(context.Context) string
	// Checks tries the family's connections for werk check.
	Checks func(context.Context) []Check
	Close  func() error
}

// An Option is a sub-switch.
type Option struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Access      *Access  `json:"access,omitempty"`
	Tools       []string `json:"-"` // the names of its tools; nil if only a connection can tell
	Unset       error    `json:"-"` // names the variables that its connection lacks

	takesFiles bool         // one of its tools sends files of the thread
	uses       []switchName // what its tools call, through lookups or steps
}

// A Grant is one agent's switch, as it applies to one user.
type Grant struct {
	Agent   string   // empty for a lookup or a step of a workflow
	Options []string // those named that neither the project nor their access withholds; never empty in a family with a Noun
	User    werk.User
	// Broken notes that an option's tools are left out, and why.
	Broken func(option string, cause error)
	// While has the tools kept only as long as holds reports true. It is nil where they are not kept.
	While func(holds func(context.Context) bool)
}

// A Check is one line of werk check.
type Check struct {
	Name   string // such as "integration billing"
	Detail string // what was found, if all is well
	Err    error
	Absent bool // something optional is not there, as Detail says
}

// Family returns the family with this key as the project has it.
func (p *Project) Family(key string) *LoadedFamily { return p.families[key] }

// Forbidden reports whether werk.yaml withholds a family, or one option of it, from every agent.
func (p *Project) Forbidden(family, option string) bool {
	return slices.Contains(p.Settings.Forbid, family) || slices.Contains(p.Settings.Forbid, family+"."+option)
}

func (f *LoadedFamily) option(name string) (Option, bool) {
	i := slices.IndexFunc(f.Options, func(option Option) bool { return option.Name == name })
	if i < 0 {
		return Option{}, false
	}
	return f.Options[i], true
}

func (f *LoadedFamily) optionNames() []string {
	names := make([]string, len(f.Options))
	for i, option := range f.Options {
		names[i] = option.Name
	}
	return names
}

// hint follows a name that is none of the options.
func (f *LoadedFamily) hint(name string) string {
	if strings.Contains(name, ",") {
		return fmt.Sprintf("; write a list in brackets: [%s]", name)
	}
	for _, option := range f.Options {
		if slices.Contains(option.Tools, strings.TrimPrefix(name, option.Name+".")) {
			return fmt.Sprintf("; that is a tool of %s, and an agent names no single tools", option.Name)
		}
	}
	return cmp.Or(nearest.Hint(name, f.optionNames()), "; the project has none")
}

func (l *loader) loadFamilies() {
	var forbiddable []string
	for _, family := range Families() {
		loaded, err := family.load(l.Project)
		l.report(err)
		l.families[family.Key] = cmp.Or(loaded, &LoadedFamily{})
		forbiddable = append(forbiddable, family.Key)
		for _, name := range l.families[family.Key].optionNames() {
			forbiddable = append(forbiddable, family.Key+"."+name)
		}
	}
	for _, family := range Families() {
		if link := l.families[family.Key].Link; link != nil {
			l.report(link())
		}
	}
	for _, item := range l.Node.At("forbid").Items() {
		if !slices.Contains(forbiddable, item.Text()) {
			l.report(item.Errorf("cannot forbid %q%s", item.Text(), nearest.Hint(item.Text(), forbiddable)))
		}
	}
}

// grant returns a family's tools for the options that the user may have.
func (p *Project) grant(ctx context.Context, family Family, grant Grant) ([]werk.Tool, error) {
	loaded := p.families[family.Key]
	grant.Options = slices.DeleteFunc(slices.Clone(grant.Options), func(name string) bool {
		option, _ := loaded.option(name)
		return p.Forbidden(family.Key, name) || !option.Access.Allows(grant.User)
	})
	if loaded.Tools == nil || p.Forbidden(family.Key, "") || family.Noun != "" && len(grant.Options) == 0 {
		return nil, nil
	}
	tools, err := loaded.Tools(ctx, grant)
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Family = family.Key
		if loaded.Unset != nil {
			tools[i] = unconnected(tools[i], loaded.Unset)
		}
	}
	return tools, err
}
