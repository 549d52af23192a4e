package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/exchange"
	"github.com/werk/werk/internal/livecheck"
	"github.com/werk/werk/internal/project"
)

// A liveTarget is a model in use, with the agents whose requests it may get.
type liveTarget struct {
	name   string // as the project's files have it
	model  werk.Model
	agents []livecheck.Agent
}

// A savedCheck is what --save writes for one model.
type savedCheck struct {
	*livecheck.Report
	Exchanges []exchange.Exchange `json:"exchanges"`
}

// checkLive sends real requests to each model in use. If file is set, it saves them there.
func (s *session) checkLive(ctx context.Context, file string) (lines []checkLine, err error) {
	// A file that cannot be written is found before any money is spent.
	saveTo := io.Discard
	if file != "" {
		saved, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return nil, usagef("cannot save the exchange: %w", err)
		}
		defer saved.Close()
		saveTo = saved
	}

	targets, most := s.liveTargets(ctx), 0.0
	for _, target := range targets {
		most += livecheck.MaxCost(target.model, target.agents)
	}
	fmt.Fprintf(s.stderr, "werk: sending real requests to %s, which may cost up to %s. No tool runs.\n",
		count(len(targets), "model"), dollars(most))

	saved := make([]savedCheck, len(targets))
	for i, target := range targets {
		recorded := exchange.Record(ctx, func(e exchange.Exchange) {
			e.URL, e.Request, e.Response = s.redact(e.URL), s.redact(e.Request), s.redact(e.Response)
			saved[i].Exchanges = append(saved[i].Exchanges, e)
		})
		report := livecheck.Run(recorded, target.model, target.agents)
		for j := range report.Findings {
			report.Findings[j].Detail = s.redact(report.Findings[j].Detail)
		}
		saved[i].Report = report
		lines = append(lines, liveLines("model "+target.name, report)...)
	}
	encoder := json.NewEncoder(saveTo)
	encoder.SetIndent("", "  ")
	return lines, encoder.Encode(saved)
}

func liveLines(name string, report *livecheck.Report) (lines []checkLine) {
	for _, finding := range report.Findings {
		lines = append(lines, checkLine{
			Name:    name + ", " + finding.Check,
			OK:      finding.Status != livecheck.Refused,
			Live:    finding.Status,
			Message: strings.TrimSpace(finding.Detail + "\n" + finding.Remedy),
		})
	}
	totals := count(report.Requests, "request") + " · " + briefUsage(report.Usage)
	return append(lines, checkLine{Name: name, OK: !report.Failed(), Message: totals})
}

// liveTargets returns the models that agents and workflows use, and their fallbacks.
// It leaves out what cannot be loaded, which the other checks name.
func (s *session) liveTargets(ctx context.Context) (targets []*liveTarget) {
	p := s.app.Project()
	add := func(model string, agents ...livecheck.Agent) {
		for _, name := range p.WithFallbacks(model) {
			i := slices.IndexFunc(targets, func(t *liveTarget) bool { return t.name == name })
			if i >= 0 {
				targets[i].agents = append(targets[i].agents, agents...)
			} else if opened, err := p.Model(ctx, name); err == nil {
				targets = append(targets, &liveTarget{name, opened, agents})
			}
		}
	}
	for _, file := range p.Agents {
		add(file.Model, s.firstRequest(ctx, file.Name)...)
	}
	for _, model := range p.PromptModels() {
		add(model)
	}
	return targets
}

// firstRequest returns what an agent's first request holds, unless the agent cannot be loaded.
func (s *session) firstRequest(ctx context.Context, name string) []livecheck.Agent {
	agent, err := s.app.Project().Agent(ctx, name, project.Operator)
	if err != nil {
		return nil
	}
	tools, err := agent.Definitions()
	if err != nil {
		return nil
	}
	return []livecheck.Agent{{Name: name, Instructions: agent.Instructions, Tools: tools}}
}
