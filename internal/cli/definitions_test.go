package cli_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheModelSeesOnlyTheFourPartsOfADefinition(t *testing.T) {
	m := newMeridian(t, neverCalls)
	m.werk(0, "run meridian Hello")
	body := string(m.server.Requests()[0].Body)
	tool := gjson.Get(body, `tools.#(name=="lookup_project_status")`)
	parts := tool.Map()
	delete(parts, "cache_control")
	delete(parts, "eager_input_streaming")
	if got := slices.Sorted(maps.Keys(parts)); !slices.Equal(got, []string{"description", "input_examples", "input_schema", "name"}) {
		t.Errorf("the definition has %v", got)
	}
	if tool.Get("input_examples.0.project_id").Str != "MEG-2024-0233" || strings.Contains(body, "SELECT") {
		t.Errorf("the request lacks the example, or shows the query: %s", body)
	}
}

func TestFieldsChooseTheFactsAndAShortNumberIsRefused(t *testing.T) {
	m := newMeridian(t, neverCalls)
	const call = "call meridian lookup_project_status "
	for fields, want := range map[string]string{
		`,"fields":["lead"]`: `["lead"]`,
		``:                   `["phase","lead","hours","deadline"]`,
	} {
		out := m.werk(0, call+`{"project_id":"MEG-2026-0142"`+fields+`}`)
		if gjson.Get(out, "rows.0.@keys").Raw != want {
			t.Errorf("got %s, want the keys %s", out, want)
		}
	}
	m.werk(1, call+`{"project_id":"0142"}`, "nothing ran", "/project_id", "MEG-")
}

func TestAnAgentHasNoSettingForASingleTool(t *testing.T) {
	m := newMeridian(t, neverCalls)
	for _, tools := range []string{
		"{get_permit_status: true}",
		"{integrations: [meridian.get_permit_status]}",
		"{integrations: {meridian: {get_permit_status: false}}}",
	} {
		m.write("agents/one.yaml", "model: claude-sonnet-5\ntools: "+tools)
		m.werk(2, "tools one", "agents/one.yaml:2: ")
	}
}
