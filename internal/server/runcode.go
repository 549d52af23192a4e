package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/sandbox"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/tools/runcode"
)

// runCodeForm is the policy as werk.yaml spells it. An empty value means the default.
type runCodeForm struct {
	Enabled     bool               `json:"enabled"`
	Languages   []runcode.Language `json:"languages"`
	Timeout     string             `json:"timeout,omitempty" example:"30s"`
	Memory      string             `json:"memory,omitempty" example:"512MB"`
	Disk        string             `json:"disk,omitempty" example:"256MB"`
	Output      string             `json:"output,omitempty" example:"1MB"`
	Processes   int                `json:"processes,omitempty" minimum:"1"`
	Access      *project.Access    `json:"access,omitempty" doc:"With no teams and no users, everyone. A list that is left out stays as it is"`
	Approval    string             `json:"approval,omitempty" doc:"none, required, or a pool"`
	Python      string             `json:"python,omitempty" doc:"It can be set only in werk.yaml"`
	Node        string             `json:"node,omitempty" doc:"It can be set only in werk.yaml"`
	NodeModules string             `json:"node_modules,omitempty" doc:"It can be set only in werk.yaml"`
}

type runCodePage struct {
	Policy    runCodeForm     `json:"policy"`
	Version   string          `json:"version" doc:"Of werk.yaml; send it back with a change"`
	Pools     []string        `json:"pools" doc:"Those that could approve"`
	Sandbox   probeResult     `json:"sandbox"`
	Languages []languageProbe `json:"languages" doc:"All of them, those that are off too"`
	change.Outcome
}

type probeResult struct {
	OK      bool   `json:"ok"`
	Problem string `json:"problem,omitempty"`
}

type languageProbe struct {
	Name    runcode.Language `json:"name"`
	OK      bool             `json:"ok"`
	Version string           `json:"version,omitempty"`
	Problem string           `json:"problem,omitempty"`
}

type runCodeChangeInput struct {
	ChangeParams
	Version string `query:"version" doc:"Of werk.yaml as it was shown; without it, the latest"`
	Body    runCodeForm
}

func (s *Server) getRunCodePolicy(ctx context.Context, _ *None) (runCodePage, error) {
	version, err := s.fileVersion(project.SettingsFile)
	if err != nil {
		return runCodePage{}, err
	}
	page := runCodePageOf(ctx, s.Folder.Project())
	page.Version = version
	return page, nil
}

func (s *Server) changeRunCodePolicy(ctx context.Context, in *runCodeChangeInput) (page runCodePage, _ error) {
	outcome, err := s.applyChange(ctx, in.ChangeParams, change.Request{
		Build: func(set *change.Set) error {
			if in.Version != "" {
				if err := set.Expect(project.SettingsFile, in.Version); err != nil {
					return err
				}
			}
			old := runCodeFormOf(set.Project())
			if err := checkTimeLimit(in.Body.Timeout, old.Timeout); err != nil {
				return err
			}
			return set.Edit(project.SettingsFile, in.Body.changesFrom(old)...)
		},
		Inspect: func(draft *project.Project) error {
			page = runCodePageOf(ctx, draft)
			return nil
		},
	})
	page.Outcome, page.Version = outcome, outcome.Versions[project.SettingsFile]
	return page, err
}

func runCodeFormOf(p *project.Project) runCodeForm {
	settings, policy := p.Settings.RunCode, p.RunCodePolicy()
	return runCodeForm{
		Enabled:     settings.Enabled,
		Languages:   policy.Languages,
		Timeout:     cmp.Or(p.Node.At("run_code", "timeout").Text(), policy.Timeout.String()),
		Memory:      sandbox.FormatSize(policy.Memory),
		Disk:        sandbox.FormatSize(policy.Disk),
		Output:      sandbox.FormatSize(policy.Output),
		Processes:   policy.Processes,
		Access:      settings.Access,
		Approval:    cmp.Or(settings.Approval, "none"),
		Python:      settings.Python,
		Node:        settings.Node,
		NodeModules: settings.NodeModules,
	}
}

func runCodePageOf(ctx context.Context, p *project.Project) runCodePage {
	page, policy := runCodePage{Policy: runCodeFormOf(p), Sandbox: probeResult{OK: true}}, p.RunCodePolicy()
	page.Pools = append([]string{}, slices.Sorted(maps.Keys(p.Settings.Pools))...)
	for _, language := range runcode.Languages() {
		version, err := policy.Probe(ctx, language)
		probe := languageProbe{Name: language, OK: err == nil, Version: version}
		if errors.Is(err, runcode.ErrUnavailable) {
			page.Sandbox = probeResult{Problem: err.Error()}
		} else if err != nil {
			probe.Problem = err.Error()
		}
		page.Languages = append(page.Languages, probe)
	}
	return page
}

// changesFrom leaves out what is already so, also by default, so that the file gains no needless line.
func (f runCodeForm) changesFrom(old runCodeForm) (changes []yamledit.Change) {
	set := func(key string, value, was any) {
		if reflect.DeepEqual(value, was) {
			return
		}
		if value != false && reflect.ValueOf(value).IsZero() {
			value = nil
		}
		changes = append(changes, yamledit.Change{Path: []string{"run_code", key}, Value: value})
	}
	set("enabled", f.Enabled, old.Enabled)
	if !slices.Equal(slices.Sorted(slices.Values(f.Languages)), slices.Sorted(slices.Values(old.Languages))) {
		set("languages", append([]runcode.Language{}, f.Languages...), nil)
	}
	set("timeout", f.Timeout, old.Timeout)
	set("memory", f.Memory, old.Memory)
	set("disk", f.Disk, old.Disk)
	set("output", f.Output, old.Output)
	set("processes", f.Processes, old.Processes)
	set("access", accessLists(old.Access, f.Access), accessLists(old.Access))
	set("approval", f.Approval, old.Approval)
	set("python", f.Python, old.Python)
	set("node", f.Node, old.Node)
	set("node_modules", f.NodeModules, old.NodeModules)
	return changes
}

// accessLists lays each rule's lists over those before it. It is nil for everyone.
func accessLists(rules ...*project.Access) map[string][]string {
	lists := map[string][]string{}
	for _, rule := range rules {
		if rule == nil {
			continue
		}
		for key, names := range map[string][]string{"teams": rule.Teams, "users": rule.Users} {
			if len(names) > 0 {
				lists[key] = names
			} else if names != nil {
				delete(lists, key)
			}
		}
	}
	if len(lists) == 0 {
		return nil
	}
	return lists
}
