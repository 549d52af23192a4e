package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"golang.org/x/text/language"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/access"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/nearest"
)

// Settings is werk.yaml. See yamldoc.Decoder for the tags.
type Settings struct {
	Alerts      Alerts                `json:"alerts"`
	AskUser     AskUserSettings       `json:"ask_user"`
	DailyBudget Budget                `json:"daily_budget"`
	Forbid      []string              `json:"forbid"`
	Knowledge   KnowledgeSettings     `json:"knowledge"`
	Locale      string                `json:"locale"`
	MCP         map[string]MCPEntry   `json:"mcp"`
	Models      map[string]ModelEntry `json:"models"`
	Pools       map[string]Pool       `json:"pools"`
	Prices      map[string]werk.Price `json:"prices"`
	// Retention is how long a thread is kept after its last use. Zero means for ever.
	Retention time.Duration   `json:"retention"`
	RunCode   RunCodeSettings `json:"run_code"`
	Server    ServerSettings  `json:"server"`
	Timezone  string          `json:"timezone"`
	Traces    TraceSettings   `json:"traces"`
	Web       WebSettings     `json:"web"`
}

// Budget is the most that one day may cost. Zero means no limit.
type Budget struct {
	ProjectUSD float64 `json:"project_usd" jsonschema:"For all runs together"`
	AgentUSD   float64 `json:"agent_usd" jsonschema:"For each agent that sets no limits.daily_usd of its own"`
	UserUSD    float64 `json:"user_usd" jsonschema:"For each user"`
}

// Pool is the people who decide in place of the person who asked.
type Pool struct {
	Teams       []string      `json:"teams"`
	Users       []string      `json:"users" jsonschema:"IDs or email addresses"`
	Timeout     time.Duration `json:"timeout" jsonschema:"No decision by then denies"`
	SelfApprove bool          `json:"self_approve" jsonschema:"Whether members may approve the calls of their own runs"`
	Notify      *Notify       `json:"notify"`
}

// Access limits something to certain people.
type Access = access.Access

// Operator is the user at the command line.
var Operator = werk.User{ID: "operator", Operator: true}

// Pool returns a pool as a werk.Runner takes it.
func (p *Project) Pool(name string) (werk.Pool, bool) {
	pool, ok := p.Settings.Pools[name]
	return werk.Pool{Users: pool.Users, Teams: pool.Teams, Timeout: pool.Timeout, SelfApprove: pool.SelfApprove}, ok
}

// CheckPool returns an error unless name is empty or a pool.
func (p *Project) CheckPool(name string) error {
	if _, ok := p.Settings.Pools[name]; ok || name == "" {
		return nil
	}
	if slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "always", "never"}, strings.ToLower(name)) {
		return fmt.Errorf("unknown pool %q; an approval is required, none or a pool's name", name)
	}
	return fmt.Errorf(
		"unknown pool %q%s",
		name,
		cmp.Or(
			nearest.Hint(name, slices.Collect(maps.Keys(p.Settings.Pools))), "; add it under pools in "+SettingsFile,
		),
	)
}

func (l *loader) checkSettings() {
	p := l.Project
	p.Locale.Language, p.Locale.Zone = p.Settings.Locale, time.Local
	if name := p.Settings.Timezone; name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			p.Locale.Zone = zone
		} else {
			l.report(p.Node.At("timezone").Errorf("unknown timezone %q; use a name such as Europe/Berlin", name))
		}
	}
	if _, err := language.Parse(cmp.Or(p.Locale.Language, "en")); err != nil {
		l.report(p.Node.At("locale").Errorf("unknown locale %q; use a tag such as de or en-US", p.Locale.Language))
	}
	for name, pool := range p.Settings.Pools {
		if len(pool.Teams)+len(pool.Users) == 0 {
			l.report(p.Node.At("pools").At(name).Errorf("the pool %s is empty; give it teams or users", name))
		}
		if approval.Pool(name) != name {
			l.report(
				p.Node.At("pools").
					At(name).
					Errorf("a pool cannot be called %q, which has its own meaning under approval", name),
			)
		}
	}
	if kept := p.Settings.Retention; kept != 0 && kept < time.Hour {
		l.report(p.Node.At("retention").Errorf(
			"retention must be at least 1h; m means minutes, so write three months as 90d"))
	}
	l.checkModels()
	l.report(p.Settings.Server.check(p.Node.At("server")))
	l.report(p.Settings.Traces.check(p.Node.At("traces")))
}

// checkPools returns an error for each pool that an approval names and the project lacks.
func (p *Project) checkPools(rules approval.Rules) error {
	var errs []error
	for _, rule := range rules {
		errs = append(errs, p.CheckPool(approval.Pool(rule.By)))
	}
	return errors.Join(errs...)
}
