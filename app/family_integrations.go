package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/caldav"
	"github.com/werk/werk/tools/integrations/http"
	"github.com/werk/werk/tools/integrations/openapi"
	"github.com/werk/werk/tools/integrations/smtp"
	"github.com/werk/werk/tools/integrations/sql"
)

const checksAtOnce = 8

var integrationFiles = project.NewFolder[yamldoc.Node]("integrations")

// integrationHeader is the part of a file that is the same for every type.
type integrationHeader struct {
	Type        string          `json:"type" werk:"required"`
	Description string          `json:"description"`
	Access      *project.Access `json:"access"`
}

type integrationType struct {
	file reflect.Type
	load func(*project.Project, project.File[yamldoc.Node]) (integrationHeader, *integrations.Integration, error)
}

var integrationTypes = map[string]integrationType{}

// registerIntegration adds a value for the type of an integration. Call it from init.
func registerIntegration[C any](name string, build func(integrations.Env, C) (*integrations.Integration, error)) {
	type whole struct {
		Header integrationHeader `json:",inline"`
		Config C                 `json:",inline"`
	}
	integrationTypes[name] = integrationType{
		file: reflect.TypeFor[whole](),
		load: func(p *project.Project, file project.File[yamldoc.Node]) (integrationHeader, *integrations.Integration, error) {
			var decoded whole
			decodeErr := p.Decode(file.Node, &decoded)
			in, err := build(integrations.Env{Name: file.Name, Dir: p.Dir, Locale: p.Locale.Language, Location: p.Locale.Zone}, decoded.Config)
			return decoded.Header, in, yamldoc.Merge(decodeErr, file.Node.Locate(err))
		},
	}
}

func init() {
	registerIntegration("sql", sql.New)
	registerIntegration("smtp", smtp.New)
	registerIntegration("http", http.New)
	registerIntegration("openapi", openapi.New)
	registerIntegration("caldav", caldav.New)
	project.Register(project.Family{Key: "integrations", Noun: "integration", Sources: true, Load: loadIntegrations})
}

// integrationSet is the family's state in one project.
type integrationSet struct {
	project *project.Project
	byName  map[string]*integrations.Integration
	unset   map[string]error // by integration
}

func loadIntegrations(p *project.Project) (*project.Kit, error) {
	set := &integrationSet{p, map[string]*integrations.Integration{}, map[string]error{}}
	kit := &project.Kit{Link: set.link, Tools: set.tools, Tool: set.tool, Checks: set.checks, Close: set.close}
	var errs []error
	add := func(option project.Option, in *integrations.Integration, err error) {
		if in != nil {
			set.byName[option.Name], option.Tools = in, in.Names()
		}
		kit.Options, errs = append(kit.Options, option), append(errs, err)
	}
	for _, file := range integrationFiles.Of(p) {
		name := file.Node.At("type")
		if _, taken := p.Tools[file.Name]; taken {
			errs = append(errs, file.Node.Errorf("the program already has an integration called %q", file.Name))
		} else if kind, ok := integrationTypes[name.Text()]; ok {
			header, in, err := kind.load(p, file)
			set.unset[file.Name] = p.Unset(file.Node)
			add(project.Option{Name: file.Name, Description: header.Description, Access: header.Access}, in, err)
		} else {
			hint := nearest.Hint(name.Text(), slices.Collect(maps.Keys(integrationTypes)))
			add(project.Option{Name: file.Name}, nil, name.Errorf("unknown type %q%s", name.Text(), hint))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		in, err := integrations.FromTools(name, p.Tools[name]...)
		add(project.Option{Name: name}, in, err)
	}
	return kit, errors.Join(errs...)
}

// link checks lookups, pools and names without connecting, and then lets lookups reach every family.
func (s *integrationSet) link() error {
	p, ctx := s.project, context.Background()
	s.resolveWith(func(ctx context.Context, reference string) (werk.Tool, error) {
		source, name, _ := strings.Cut(reference, ".")
		if err := p.CheckTool(reference); err != nil || s.byName[source] == nil {
			return werk.Tool{Effect: werk.Read}, err
		}
		return s.tool(ctx, source, name)
	})
	// A lookup belongs to its tool, so the user's own access to its source does not count.
	defer s.resolveWith(func(ctx context.Context, reference string) (werk.Tool, error) {
		if source, name, _ := strings.Cut(reference, "."); s.byName[source] != nil && p.Forbidden("integrations", source) {
			tool, err := s.tool(ctx, source, name)
			tool.Run = func(context.Context, *werk.Call) (werk.Result, error) {
				return werk.Result{}, werk.Refuse(fmt.Errorf("the project forbids %s", source))
			}
			return tool, err
		}
		return p.Tool(ctx, reference, project.Operator)
	})
	var errs []error
	visible := map[string][]string{}
	nodes := map[string]yamldoc.Node{}
	for _, file := range integrationFiles.Of(p) {
		nodes[file.Name] = file.Node
	}
	for source, in := range s.byName {
		for _, name := range in.Names() {
			tool, err := in.Tool(ctx, name)
			err = errors.Join(err, yamldoc.Under(p.CheckPool(tool.Approval.Pool), "tools", name, "approval"))
			if node, inFile := nodes[source]; inFile {
				err = node.Locate(err)
			}
			if errs = append(errs, err); !tool.Internal {
				visible[source] = append(visible[source], name)
			}
		}
	}
	for _, agent := range p.Agents {
		sources := map[string]string{}
		for _, source := range agent.Switches["integrations"] {
			for _, name := range visible[source] {
				if other := sources[name]; other != "" {
					errs = append(errs, agent.Tools.At("integrations").Errorf("%s and %s both have a tool %s; rename one", other, source, name))
				}
				sources[name] = source
			}
		}
	}
	return errors.Join(errs...)
}

func (s *integrationSet) resolveWith(resolve func(context.Context, string) (werk.Tool, error)) {
	for _, in := range s.byName {
		in.Resolve = resolve
	}
}

func (s *integrationSet) tool(ctx context.Context, source, name string) (werk.Tool, error) {
	if s.byName[source] == nil {
		return werk.Tool{}, fmt.Errorf("the integration %s has mistakes", source)
	}
	tool, err := s.byName[source].Tool(ctx, name)
	return s.guard(tool), err
}

// guard keeps a tool and its lookups from a connection whose variables are not set.
func (s *integrationSet) guard(tool werk.Tool) werk.Tool {
	tool.Lookups = slices.Clone(tool.Lookups)
	for i := range tool.Lookups {
		tool.Lookups[i].Tool = s.guard(tool.Lookups[i].Tool)
	}
	if unset := s.unset[tool.Source]; unset != nil {
		return project.Unconnected(tool, unset)
	}
	return tool
}

func (s *integrationSet) tools(ctx context.Context, grant project.Grant) (all []werk.Tool, err error) {
	for _, name := range grant.Options {
		tools, err := s.toolsOf(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, tools...)
	}
	return all, nil
}

// toolsOf leaves out, where a variable is not set, what only the connection could add to a description.
func (s *integrationSet) toolsOf(ctx context.Context, source string) (tools []werk.Tool, _ error) {
	if s.unset[source] == nil {
		return s.byName[source].Tools(ctx)
	}
	for _, name := range s.byName[source].Names() {
		tool, err := s.tool(ctx, source, name)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

func (s *integrationSet) checks(ctx context.Context) (checks []project.Check) {
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		checks = append(checks, project.Check{Name: "integration " + name})
	}
	var group sync.WaitGroup // side by side, so that dead servers cost one wait together
	slots := make(chan struct{}, checksAtOnce)
	for i := range checks {
		slots <- struct{}{}
		group.Go(func() {
			checks[i].Detail, checks[i].Err = s.byName[strings.TrimPrefix(checks[i].Name, "integration ")].Check(ctx)
			<-slots
		})
	}
	group.Wait()
	return checks
}

func (s *integrationSet) close() error {
	var errs []error
	for _, in := range s.byName {
		errs = append(errs, in.Close())
	}
	return errors.Join(errs...)
}

// mailConfig returns the server and sender of an smtp integration, for smtp.Send.
func mailConfig(p *project.Project, name string) (config smtp.Config, err error) {
	var names []string
	for _, file := range integrationFiles.Of(p) {
		if file.Node.At("type").Text() != "smtp" {
			continue
		}
		if names = append(names, file.Name); file.Name == name {
			return config, p.Decode(file.Node.Without("type", "description", "access"), &config)
		}
	}
	return config, fmt.Errorf("unknown smtp integration %q%s", name, nearest.Hint(name, names))
}
