package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/livecheck"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
)

const checkTimeout = time.Minute

// A checkLine is one finding of werk check.
type checkLine struct {
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Message string `json:"message,omitempty"`
	Absent  bool   `json:"absent,omitempty"` // an optional program, which fails nothing
	// Live says how a check on a real model ended.
	Live livecheck.Status `json:"live,omitempty"`
}

func checkCommand(s *session) *cobra.Command {
	var live bool
	var saveTo string
	command := &cobra.Command{
		Use:   "check",
		Short: "Check the project's files and try its connections",
		Long: "Check the project's files and try its connections. " +
			"It sends no mail, and asks a model only with --live.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if saveTo != "" && !live {
				return usagef("--save needs --live")
			}
			checks, err := s.checkProject(command.Context())
			if err != nil {
				return err
			}
			lines, status := s.checkLines(checks)
			if live && s.app != nil {
				findings, err := s.checkLive(command.Context(), saveTo)
				if err != nil {
					return err
				}
				if slices.ContainsFunc(findings, func(line checkLine) bool { return !line.OK }) {
					status = max(status, exitFailed)
				}
				lines = append(lines, findings...)
			}
			return s.showChecks(lines, status)
		},
	}
	command.Flags().BoolVar(&live, "live", false, "also send a few real requests to each model in use")
	command.Flags().StringVar(&saveTo, "save", "", "write those requests and their answers to `FILE`, without secrets")
	return command
}

func (s *session) checkProject(ctx context.Context) (checks []project.Check, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	s.app, err = app.Open(s.dir, s.options()...)
	if invalid, ok := errors.AsType[*project.Invalid](err); ok && s.json {
		for _, mistake := range invalid.Mistakes {
			checks = append(checks, project.Check{Name: yamldoc.PlaceOf(mistake).File, Err: usageError{mistake}})
		}
		return checks, nil
	}
	if err != nil {
		return nil, err
	}
	return s.runChecks(ctx), nil
}

// runChecks tries everything side by side, so that dead servers cost one wait together.
func (s *session) runChecks(ctx context.Context) []project.Check {
	p := s.app.Project()
	jobs := []func(context.Context) []project.Check{
		s.checkAgents, s.app.Evals().CheckSuites, s.checkSchedules, s.checkPersonalAccounts,
	}
	for _, family := range project.Families() {
		if checks := p.Family(family.Key).Checks; checks != nil {
			jobs = append(jobs, checks)
		}
	}
	if p.Database != "" {
		jobs = append(jobs, func(ctx context.Context) []project.Check {
			_, err := s.app.Runner(ctx)
			return []project.Check{{Name: "journal", Detail: "PostgreSQL", Err: err}}
		})
	}
	results := make([][]project.Check, len(jobs))
	var group sync.WaitGroup
	for i, job := range jobs {
		group.Go(func() { results[i] = job(ctx) })
	}
	group.Wait()
	return slices.Concat(results...)
}

func (s *session) checkAgents(ctx context.Context) (checks []project.Check) {
	p := s.app.Project()
	if err := p.CheckNotEmpty(); err != nil {
		return []project.Check{{Name: "project", Err: err}}
	}
	for _, file := range p.Agents {
		check := project.Check{Name: "agent " + file.Name}
		agent, err := p.Agent(ctx, file.Name, project.Operator)
		check.Err = err
		if err == nil {
			visible := slices.DeleteFunc(slices.Clone(agent.Tools), func(tool werk.Tool) bool { return tool.Internal })
			check.Detail, check.Err = file.Model+", "+count(
				len(visible),
				"tool",
			), errors.Join(
				project.ModelProblem(agent),
				project.FallbackProblem(agent),
				agent.Check(),
				refusedByClaude(agent.Model, visible),
			)
		}
		check.Detail = strings.Join(
			append([]string{check.Detail}, missingTools(ctx, p, &file, project.Operator)...),
			"\n",
		)
		checks = append(checks, check)
	}
	return checks
}

// refusedByClaude finds names that other models accept, and for which Claude fails every request.
func refusedByClaude(model werk.Model, tools []werk.Tool) error {
	if !strings.Contains(model.Info().Name, "claude-") {
		return nil
	}
	var problems []error
	for _, tool := range tools {
		if err := toolschema.CheckKeys(tool.InputSchema); err != nil {
			problems = append(problems, usagef("Claude refuses tool %s: %w", tool.Name, err))
		}
	}
	return errors.Join(problems...)
}

// missingTools says why a resolved agent lacks tools that its switches ask for.
func missingTools(ctx context.Context, p *project.Project, file *project.AgentFile, user werk.User) (reasons []string) {
	for _, family := range slices.Sorted(maps.Keys(file.Switches)) {
		if p.Forbidden(family, "") {
			reasons = append(reasons, family+": it is forbidden in "+project.SettingsFile)
		} else if unavailable := p.Family(family).Unavailable; unavailable != nil {
			if why := unavailable(ctx); why != "" {
				reasons = append(reasons, family+": "+why)
			}
		}
	}
	for _, missing := range p.Missing(ctx, file.Name, user) {
		if missing.Family != "mcp" { // the family has named its servers above
			reasons = append(reasons, missing.Family+": "+missing.Cause.Error())
		}
	}
	return reasons
}

// resolve returns an agent, with a warning for the tools that it lacks.
func (s *session) resolve(ctx context.Context, name string, user werk.User) (*werk.Agent, error) {
	p := s.app.Project()
	agent, err := p.Agent(ctx, name, user)
	if file, notAFile := p.AgentFile(name); err == nil && notAFile == nil {
		for _, reason := range missingTools(ctx, p, file, user) {
			fmt.Fprintln(s.stderr, "werk: warning: "+safe(s.redact(reason)))
		}
	}
	return agent, err
}

// checkSchedules finds a schedule whose user has no account, before its time comes.
func (s *session) checkSchedules(ctx context.Context) (checks []project.Check) {
	for _, option := range s.app.Project().Family("workflows").Options {
		w, err := s.app.Project().Workflows.Get(option.Name, project.Operator)
		if err != nil || w.Schedule == nil || w.Schedule.As == "" {
			continue
		}
		user, err := s.app.User(ctx, w.Schedule.As)
		if err == nil {
			_, err = s.app.Project().Workflows.Get(option.Name, user)
		}
		checks = append(checks, project.Check{Name: "schedule " + option.Name, Detail: "as " + user.ID, Err: err})
	}
	return checks
}

func (s *session) checkLines(checks []project.Check) (lines []checkLine, status exitStatus) {
	lines = []checkLine{}
	for _, check := range checks {
		line := checkLine{Name: check.Name, OK: check.Err == nil, Message: check.Detail, Absent: check.Absent}
		if check.Err != nil {
			line.Message, status = s.redact(check.Err.Error()), max(status, statusOf(check.Err))
		}
		lines = append(lines, line)
	}
	return lines, status
}

func (s *session) showChecks(lines []checkLine, status exitStatus) (err error) {
	if s.json {
		err = s.printJSON(lines)
	} else {
		for _, line := range lines {
			text := line.Name + ": " + strings.ReplaceAll(line.Message, "\n", "\n    ")
			fmt.Fprintln(s.stdout, s.checkMark(line), safe(strings.TrimSuffix(text, ": ")))
		}
	}
	if status != 0 {
		return cmp.Or[error](err, status)
	}
	return err
}

func (s *session) checkMark(line checkLine) string {
	switch {
	case !line.OK:
		return s.paint(red, "✗")
	case line.Absent:
		return s.paint(yellow, "!")
	case line.Live == livecheck.Unproven:
		return s.paint(yellow, "?")
	case line.Live == livecheck.Skipped:
		return s.paint(dim, "-")
	}
	return s.paint(green, "✓")
}
