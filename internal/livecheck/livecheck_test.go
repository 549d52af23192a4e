package livecheck_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/livecheck"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/openai"
	"github.com/werk/werk/werktest"
)

var agents = []livecheck.Agent{{
	Name: "office", Instructions: "Help.",
	Tools: []werk.Definition{{Name: "send", InputSchema: []byte(`{"type":"object"}`)}},
}}

// capable plays a model that does all that the probes ask.
func capable(r *werktest.ServerRequest) werktest.ServerReply {
	call := func(tool string) werktest.ServerReply {
		return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: tool, Input: `{"parcel":"P7"}`}}}
	}
	switch {
	case slices.Contains(r.Tools, "weigh_parcel"):
		return call("weigh_parcel")
	case len(r.Results) > 0:
		return werktest.ServerReply{Text: "It is red, and in Lisbon."}
	case slices.Contains(r.Tools, "find_parcel"):
		return call("find_parcel")
	}
	return werktest.ServerReply{Text: `{"sum":5}`}
}

func check(t *testing.T, config werktest.ServerConfig) *livecheck.Report {
	config.Think = true
	m, err := anthropic.Open("claude-sonnet-5-6", model.Config{BaseURL: werktest.NewServer(t, config).URL})
	if err != nil {
		t.Fatal(err)
	}
	report := livecheck.Run(t.Context(), m, agents)
	if most := livecheck.MaxCost(m, agents); report.Usage.CostUSD > most {
		t.Errorf("it cost $%v, after announcing $%v", report.Usage.CostUSD, most)
	}
	return report
}

func TestAllWorksOnTheStrictServer(t *testing.T) {
	report := check(t, werktest.ServerConfig{Reply: capable})
	other := slices.ContainsFunc(report.Findings, func(f livecheck.Finding) bool { return f.Status != livecheck.Worked })
	if other || len(report.Findings) != 8 || report.Requests != 6 || report.Usage.CostUSD == 0 {
		t.Errorf("%+v", report)
	}
}

func TestEachRefusalIsNamed(t *testing.T) {
	feature := func(f werk.Feature) werktest.ServerConfig {
		return werktest.ServerConfig{Reply: capable, Refuses: []werk.Feature{f}}
	}
	containing := func(text string) werktest.ServerConfig {
		return werktest.ServerConfig{Reply: func(r *werktest.ServerRequest) werktest.ServerReply {
			if bytes.Contains(r.Body, []byte(text)) {
				return werktest.ServerReply{Status: 400, Text: "not here"}
			}
			return capable(r)
		}}
	}
	for want, config := range map[string]werktest.ServerConfig{
		"input examples":            feature(werk.FeatureExamples),
		"a deferred tool":           feature(werk.FeatureDeferred),
		"notes before a call":       feature(werk.FeatureNotes),
		"structured output":         feature(werk.FeatureOutput),
		"a call":                    {APIKey: "another"},
		"an image":                  containing(`"image"`),
		"the definitions of office": containing(`"send"`),
		"a call's result after replayed thinking": containing(`"signature"`),
	} {
		config.AllowRefusals = true
		report := check(t, config)
		refused := slices.DeleteFunc(report.Findings, func(f livecheck.Finding) bool { return f.Status != livecheck.Refused })
		if len(refused) != 1 || refused[0].Check != want || refused[0].Remedy == "" || !strings.Contains(refused[0].Detail, "answered 40") {
			t.Errorf("%s: %+v", want, refused)
		}
	}
}

func TestACacheThatNeverHitsIsNamed(t *testing.T) {
	m := &werktest.Model{ModelInfo: werk.ModelInfo{Price: &werk.Price{Input: 1, CacheRead: 0.1}}}
	m.Respond = werktest.Script(werktest.Call("find_parcel", `{"parcel":"P7"}`), werktest.Say("In Lisbon.")).Respond
	report := livecheck.Run(t.Context(), m, nil)
	i := slices.IndexFunc(report.Findings, func(f livecheck.Finding) bool { return f.Status == livecheck.Refused })
	if i < 0 || report.Findings[i].Check != "a cache hit" {
		t.Errorf("%+v", report)
	}
}

func TestLocalModel(t *testing.T) {
	url := os.Getenv("WERK_TEST_MODEL_URL")
	if url == "" {
		t.Skip("start scripts/local-model and set WERK_TEST_MODEL_URL=http://127.0.0.1:8090")
	}
	for _, api := range []model.API{"", model.Chat, model.Responses} {
		open := openai.Open
		if api == "" {
			open = anthropic.Open
		}
		m, err := open("local", model.Config{BaseURL: url, API: api, Context: 8192, MaxOutput: 48})
		if err != nil {
			t.Fatal(err)
		}
		report := livecheck.Run(t.Context(), m, agents)
		t.Logf("%q: %+v", api, report)
		if report.Failed() {
			t.Errorf("something was refused on the API %q", api)
		}
	}
}
