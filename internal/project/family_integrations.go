package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/smtp"
)

const checksAtOnce = 8

// Integrations holds a project's integrations: those in its files, and a program's own.
type Integrations struct {
	Files   []File[yamldoc.Node]
	project *Project
	byName  map[string]*connection
}

// A connection is one integration. It opens when it is first used, and carries its own error.
type connection struct {
	*integrations.Integration
	header integrationHeader
	config any   // the settings of its type
	unset  error // names the variables that it lacks
}

func loadIntegrations(p *Project) (*LoadedFamily, error) {
	set, types := p.Integrations, integrationTypes()
	set.project, set.byName = p, map[string]*connection{}
	loaded := &LoadedFamily{Link: set.link, Tools: set.tools, Tool: set.tool, Checks: set.checks, Close: set.close}
	loaded.Allows = set.allows
	var errs []error
	add := func(name string, c *connection, err error) {
		option := Option{Name: name, Description: c.header.Description, Access: c.header.Access, Unset: c.unset}
		if c.Integration != nil {
			set.byName[name], option.Tools = c, c.Names()
			option.takesFiles = c.TakesFiles()
		}
		loaded.Options = append(loaded.Options, option)
		errs = append(errs, err)
	}
	for _, file := range set.Files {
		typeName := file.Node.At("type")
		kind, known := types[typeName.Text()]
		_, taken := p.Tools[file.Name]
		switch {
		case taken:
			errs = append(errs, file.Node.Errorf("the program already has an integration called %q", file.Name))
		case known:
			c, err := kind.load(p, file)
			add(file.Name, c, err)
		default:
			hint := nearest.Hint(typeName.Text(), slices.Collect(maps.Keys(types)))
			add(file.Name, &connection{}, typeName.Errorf("unknown type %q%s", typeName.Text(), hint))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		in, err := integrations.FromTools(name, p.Tools[name]...)
		add(name, &connection{Integration: in}, err)
	}
	return loaded, errors.Join(errs...)
}

// link checks lookups, pools and names without connecting, and then lets lookups reach every family.
func (s *Integrations) link() error {
	p, ctx := s.project, context.Background()
	s.resolveWith(func(ctx context.Context, reference string) (werk.Tool, error) {
		source, name, _ := strings.Cut(reference, ".")
		if err := p.checkTool(reference); err != nil || s.byName[source] == nil {
			return werk.Tool{Effect: werk.Read}, err
		}
		return s.tool(ctx, source, name)
	})
	// A lookup belongs to its tool, so the user's own access to its source does not count.
	defer s.resolveWith(func(ctx context.Context, reference string) (werk.Tool, error) {
		source, name, _ := strings.Cut(reference, ".")
		if s.byName[source] != nil && p.Forbidden("integrations", source) {
			tool, err := s.tool(ctx, source, name)
			tool.Run = func(context.Context, *werk.Call) (werk.Result, error) {
				return werk.Result{}, werk.Refuse(fmt.Errorf("the project forbids %s", source))
			}
			return tool, err
		}
		return p.Tool(ctx, reference, Operator)
	})
	var errs []error
	visible := map[string][]string{}
	nodes := map[string]yamldoc.Node{}
	for _, file := range s.Files {
		nodes[file.Name] = file.Node
	}
	options := p.Family("integrations").Options
	for i := range options {
		for _, tool := range nodes[options[i].Name].At("tools").Entries() {
			for _, lookup := range tool.At("lookup").Items() {
				options[i].uses = append(options[i].uses, p.switchOf(lookup.At("tool").Text())...)
			}
		}
	}
	for source, in := range s.byName {
		for _, name := range in.Names() {
			tool, err := in.Tool(ctx, name)
			for _, pool := range approval.Pools(&tool) {
				err = errors.Join(err, yamldoc.Under(p.CheckPool(pool), "tools", name, "approval"))
			}
			if node, inFile := nodes[source]; inFile {
				err = node.Locate(err)
			}
			errs = append(errs, err)
			if !tool.Internal {
				visible[source] = append(visible[source], name)
			}
		}
	}
	for _, agent := range p.Agents {
		sources := map[string]string{}
		for _, source := range agent.Switches["integrations"] {
			for _, name := range visible[source] {
				if other := sources[name]; other != "" {
					errs = append(
						errs,
						agent.Tools.At("integrations").
							Errorf("%s and %s both have a tool %s; rename one", other, source, name),
					)
				}
				sources[name] = source
			}
		}
	}
	return errors.Join(errs...)
}

func (s *Integrations) resolveWith(resolve func(context.Context, string) (werk.Tool, error)) {
	for _, in := range s.byName {
		in.Resolve = resolve
	}
}

func (s *Integrations) tool(ctx context.Context, source, name string) (werk.Tool, error) {
	if s.byName[source] == nil {
		return werk.Tool{}, fmt.Errorf("the integration %s has mistakes", source)
	}
	return s.byName[source].Tool(ctx, name)
}

// Declared returns the definition of a tool that an integration has, and connects to nothing.
func (s *Integrations) Declared(reference string) (werk.Tool, bool) {
	ended, cancel := context.WithCancel(context.Background())
	cancel() // so that a lookup starts no MCP server
	source, name, _ := strings.Cut(reference, ".")
	tool, _ := s.tool(ended, source, name)
	return tool, tool.Name != ""
}

func (s *Integrations) tools(ctx context.Context, grant Grant) (all []werk.Tool, _ error) {
	for _, name := range grant.Options {
		tools, err := s.ToolsOf(ctx, name)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			grant.Broken(name, err)
		}
		withheld := func(tool werk.Tool) bool { return !s.allows(name, tool.Name, grant.User) }
		all = append(all, slices.DeleteFunc(tools, withheld)...)
	}
	return all, nil
}

func (s *Integrations) allows(source, name string, user werk.User) bool {
	return s.byName[source] == nil || s.byName[source].Allows(name, user)
}

// ToolsOf returns an integration's tools that work, and an *integrations.LeftOut for each of the others.
func (s *Integrations) ToolsOf(ctx context.Context, source string) ([]werk.Tool, error) {
	return s.byName[source].Tools(ctx)
}

// checks tries the connections side by side, so that dead servers cost one wait together.
func (s *Integrations) checks(ctx context.Context) []Check {
	checks := make([]Check, len(s.byName))
	var group sync.WaitGroup
	slots := make(chan struct{}, checksAtOnce)
	for i, name := range slices.Sorted(maps.Keys(s.byName)) {
		slots <- struct{}{}
		group.Go(func() {
			detail, err := s.byName[name].Check(ctx)
			checks[i] = Check{Name: "integration " + name, Detail: detail, Err: err}
			<-slots
		})
	}
	group.Wait()
	return checks
}

func (s *Integrations) close() error {
	var errs []error
	for _, in := range s.byName {
		errs = append(errs, in.Close())
	}
	return errors.Join(errs...)
}

// MailConfig returns the server and the sender of an smtp integration.
func (s *Integrations) MailConfig(name string) (smtp.Config, error) {
	var names []string
	for other, c := range s.byName {
		config, isMail := c.config.(smtp.Config)
		if isMail && other == name && c.Personal() != nil {
			return config, fmt.Errorf("%s has personal accounts, and werk's own mail needs a shared one", name)
		}
		if isMail && other == name {
			return config, nil
		}
		if isMail {
			names = append(names, other)
		}
	}
	return smtp.Config{}, fmt.Errorf("unknown smtp integration %q%s", name, nearest.Hint(name, names))
}
