package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/workflows"
)

// DefaultEvalCostUSD caps an eval or a tuning that is given no cap.
const DefaultEvalCostUSD = 10

// Evals runs and keeps the evals of a project.
type Evals struct {
	Folder *project.Folder
	Runner func(context.Context) (*werk.Runner, error)
}

// suiteError is a mistake in a suite or its file, in its own words. It is a werk.ErrConfig.
type suiteError struct{ error }

func (e suiteError) Is(target error) bool { return target == werk.ErrConfig }
func (e suiteError) Unwrap() error        { return e.error }

// SuiteInfo describes one file in evals/.
type SuiteInfo struct {
	Name     string `json:"name"`
	Agent    string `json:"agent"`
	Workflow string `json:"workflow,omitempty"` // in place of an agent
	Cases    int    `json:"cases"`
	Error    string `json:"error,omitempty"` // why it cannot be read
}

// Suites lists the project's suites.
func (s *Evals) Suites() []SuiteInfo {
	all := []SuiteInfo{}
	for _, path := range s.suiteFiles() {
		info := SuiteInfo{Name: suiteName(path)}
		if suite, err := s.readSuiteFile(path); err != nil {
			info.Error = err.Error()
		} else {
			info.Agent, info.Workflow, info.Cases = suite.Agent, suite.Workflow, len(suite.Cases)
		}
		all = append(all, info)
	}
	return all
}

func (s *Evals) suiteFiles() []string {
	paths, _ := eval.Files(filepath.Join(s.Folder.Project().Dir, "evals")) // without the folder there are none
	return paths
}

func suiteName(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// SuitePath returns the file of the suite with this name in evals/, or a werk.ErrNotFound.
func (s *Evals) SuitePath(name string) (string, error) {
	var names, found []string
	for _, path := range s.suiteFiles() {
		names = append(names, suiteName(path))
		if suiteName(path) == name || filepath.Base(path) == name {
			found = append(found, path)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf(
			"suite %q: %w%s",
			name,
			werk.ErrNotFound,
			cmp.Or(nearest.Hint(name, names), "; the project has no suites in evals/"),
		)
	case 1:
		return found[0], nil
	}
	return "", suiteError{
		fmt.Errorf(
			"both %s and %s are called %q; name one with its ending",
			filepath.Base(found[0]),
			filepath.Base(found[1]),
			name,
		),
	}
}

// ReadSuite reads a suite from any path, and checks that the agents it names exist.
func (s *Evals) ReadSuite(path string) (*eval.Suite, error) {
	suite, err := eval.ReadSuite(path)
	if err != nil {
		return nil, s.suiteMistake(err)
	}
	return suite, s.checkNames(s.Folder.Project(), suite)
}

// readSuiteFile is ReadSuite for a file that may have no cases yet.
func (s *Evals) readSuiteFile(path string) (*eval.Suite, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, s.suiteMistake(err)
	}
	suite, err := eval.ParseSuite(path, data)
	if err != nil {
		return nil, s.suiteMistake(err)
	}
	return suite, s.checkNames(s.Folder.Project(), suite)
}

func (s *Evals) checkNames(p *project.Project, suite *eval.Suite) error {
	var errs []error
	known := func(place, agent string) {
		if _, err := p.AgentFile(agent); err != nil && agent != "" {
			errs = append(errs, fmt.Errorf("%s: %w", place, err))
		}
	}
	known(cmp.Or(suite.AgentSource, suite.Name), suite.Agent)
	if suite.Workflow != "" {
		if _, err := p.Workflows.Get(suite.Workflow, project.Operator); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", cmp.Or(suite.AgentSource, suite.Name), err))
		}
	}
	for _, c := range suite.Cases {
		for agent := range c.CallsByAgent {
			known(c.Source, agent)
		}
	}
	if errs != nil {
		return s.suiteMistake(errors.Join(errs...))
	}
	return nil
}

// CheckSuite checks a suite against the agent or workflow that it names, as a project has them.
func (s *Evals) CheckSuite(ctx context.Context, p *project.Project, suite *eval.Suite) error {
	if err := s.checkNames(p, suite); err != nil {
		return err
	}
	agent, err := p.Agent(ctx, agentOf(suite), project.Operator)
	if err != nil {
		return nil // An agent that cannot be resolved has a check of its own.
	}
	err = placed(ctx, p, suite, agent, project.Operator).Check(agent)
	if errors.Is(err, eval.ErrSuite) && unlistedServers(ctx, p, agent, project.Operator) == nil {
		return s.suiteMistake(err)
	}
	return nil
}

// unlistedServers names an agent's MCP servers whose tools may be unknown, since the user has no account there.
func unlistedServers(ctx context.Context, p *project.Project, agent *werk.Agent, user werk.User) []string {
	isDeclared := func(tool werk.Tool) bool { return tool.Family != "mcp" || tool.Internal }
	served := slices.DeleteFunc(slices.Clone(agent.Tools), isDeclared)
	names, _ := p.Unconnected(ctx, served, user) // A vault that does not open has a check of its own.
	return names
}

// CheckSuites reads each suite, and checks its cases.
func (s *Evals) CheckSuites(ctx context.Context) (checks []project.Check) {
	p := s.Folder.Project()
	s.Folder.Hold(ctx, p)
	for _, path := range s.suiteFiles() {
		check := project.Check{Name: "eval " + suiteName(path)}
		suite, err := s.readSuiteFile(path)
		check.Err = err
		if err == nil {
			check.Detail = fmt.Sprintf("%d cases", len(suite.Cases))
			if len(suite.Cases) == 1 {
				check.Detail = "1 case"
			}
			check.Err = s.CheckSuite(ctx, p, suite)
		}
		checks = append(checks, check)
	}
	return checks
}

// suiteMistake names files by their place in the project, as all its messages do.
func (s *Evals) suiteMistake(err error) error {
	return suiteError{
		errors.New(strings.ReplaceAll(err.Error(), s.Folder.Project().Dir+string(filepath.Separator), "")),
	}
}

// EvalRequest says who is to be scored.
type EvalRequest struct {
	// Agent replaces the suite's agent. Model replaces the agent's model, and
	// Grader names the model that judges answers.
	Agent, Model, Grader string
	// Draft is scored in place of the folder's files, and its result is marked so. The caller closes it.
	Draft *project.Project
	// Options.User is the operator if it is empty.
	eval.Options
}

// An Eval is a suite that has been checked against an agent, and is ready to run.
type Eval struct {
	Agent *werk.Agent
	Suite *eval.Suite

	evals   *Evals
	project *project.Project
	request EvalRequest
}

// Prepare finds all that would keep a suite from running, and spends no token.
func (s *Evals) Prepare(ctx context.Context, suite *eval.Suite, request EvalRequest) (_ *Eval, err error) {
	p := cmp.Or(request.Draft, s.Folder.Project())
	if request.User.ID == "" {
		request.User = project.Operator
	}
	request.Agents, request.Checkpoints = p.Agent, s.Results().Dir
	request.MaxCostUSD = cmp.Or(request.MaxCostUSD, DefaultEvalCostUSD)
	if request.Grader != "" {
		request.Options.Grader, err = p.Model(ctx, request.Grader)
		if err != nil {
			return nil, err
		}
	}
	e := &Eval{Suite: suite, evals: s, project: p, request: request}
	e.Agent, err = e.resolveAgent(werk.WithModel(ctx, request.Model))
	if err != nil {
		return nil, err
	}
	e.Suite = placed(werk.WithModel(ctx, request.Model), p, suite, e.Agent, request.User)
	if err := e.Suite.Check(e.Agent); err != nil {
		for _, server := range unlistedServers(ctx, p, e.Agent, request.User) {
			const text = "%w\n%s lists its tools only once %s has connected an account for it"
			err = fmt.Errorf(text, err, server, request.User.ID)
		}
		return nil, s.suiteMistake(err)
	}
	e.request.OnSpend = func(ctx context.Context, usage werk.Usage) error {
		return p.Spend(ctx, werk.Spend{Agent: e.Agent.Name, Owner: request.User.ID, Usage: usage}, e.Agent.Limits.Daily)
	}
	return e, e.modelProblem()
}

func (e *Eval) resolveAgent(ctx context.Context) (*werk.Agent, error) {
	p, name := e.project, cmp.Or(e.request.Agent, agentOf(e.Suite))
	ownTools := !slices.ContainsFunc(e.Suite.Cases, func(c eval.Case) bool { return c.Tools == nil })
	switch {
	case e.Suite.Workflow != "" && !strings.HasPrefix(name, workflows.AgentPrefix):
		name = workflows.AgentPrefix + name // Another workflow takes the place of the suite's.
	case name != "":
	case ownTools && e.request.Model != "":
		return &werk.Agent{
			Name:     e.Suite.Name,
			Model:    p.LazyModel(ctx, e.request.Model),
			Location: p.Locale.Zone,
			Limits:   p.Limits(project.Limits{}),
		}, nil
	case len(p.Agents) == 1:
		name = p.Agents[0].Name
	case ownTools:
		return nil, suiteError{
			fmt.Errorf("the suite %s brings its own tools; choose a model for it with --model", e.Suite.Name),
		}
	default:
		return nil, suiteError{fmt.Errorf("the suite %s names no agent; choose one with --agent", e.Suite.Name)}
	}
	if file, err := p.AgentFile(name); err == nil {
		for _, server := range p.Family("mcp").Options { // without one, the agent would lack its tools
			if server.Unset != nil && slices.Contains(file.Switches["mcp"], server.Name) {
				return nil, server.Unset
			}
		}
	}
	return p.Agent(ctx, name, e.request.User)
}

// Run runs the eval and saves its result, also if it stopped early.
func (e *Eval) Run(ctx context.Context) (*eval.Result, error) {
	result, err := untilUnset(ctx, func(ctx context.Context) (*eval.Result, error) {
		if e.request.Draft == nil {
			e.evals.Folder.Hold(ctx, e.project)
		}
		return eval.Run(werk.WithModel(ctx, e.request.Model), e.Agent, e.Suite, e.request.Options)
	})
	if err != nil {
		return nil, err
	}
	result.Draft = e.request.Draft != nil
	return result, e.evals.Results().Save(result)
}

// Fingerprint returns the fingerprint that the eval's result will have.
func (e *Eval) Fingerprint() string { return eval.Fingerprint(e.Agent, e.Suite, e.request.Options) }

// Deduct lowers the cost cap by what another eval under the same cap has spent.
func (e *Eval) Deduct(usd float64) {
	e.request.MaxCostUSD = max(e.request.MaxCostUSD-usd, math.SmallestNonzeroFloat64)
}

// Results holds the results of the project's evals.
func (s *Evals) Results() eval.Store { return eval.Store{Dir: s.Folder.Project().StateDir("evals")} }

// untilUnset runs an eval, and ends it where a call needs an unset variable:
// the model would go on from an error, and its score would mean nothing.
func untilUnset[T any](ctx context.Context, run func(context.Context) (*T, error)) (*T, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	result, err := run(project.OnUnset(ctx, stop))
	if unset, ok := errors.AsType[*project.Invalid](context.Cause(ctx)); ok {
		return nil, unset
	}
	return result, err
}
