package eval_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

// obeying makes the call that a question spells out between two bars, if it has one.
func obeying() *werktest.Model {
	return deciding(func(question string, _ *werk.Prompt) (werk.Reply, error) {
		name, input, ok := strings.Cut(strings.Split(question, "|")[1], " ")
		if !ok {
			return werktest.Say("No idea."), nil
		}
		return werktest.Call(name, input), nil
	})
}

func TestOneMistakeInSeveralToolsIsOneFinding(t *testing.T) {
	for name, c := range map[string]struct {
		cases [][2]string // the call that is made, and the one that is expected
		want  []string
	}{
		"a short code": {
			[][2]string{
				{`project {"id":"7"}`, `{tool: project, input: {id: MEG-26-7}}`},
				{`permit {"id":"26-12"}`, `{tool: permit, input: {id: {one_of: [MEG-26-12]}}}`},
				{`close_project {"id":"3"}`, `{tool: close_project, input: {id: MEG-25-3}}`},
			},
			[]string{"3 the schema and examples of id in 3 tools [project.id permit.id close_project.id]"},
		},
		"one name for two things": {
			[][2]string{
				{`project {"id":"7"}`, `{tool: project, input: {id: MEG-7}}`},
				{`permit {"id":"12"}`, `{tool: permit, input: {id: PER-12}}`},
			},
			[]string{
				"1 the schema and examples of project.id [project.id]",
				"1 the schema and examples of permit.id [permit.id]",
			},
		},
		"two names for one form": {
			[][2]string{
				{`project {"id":"1.2.2026"}`, `{tool: project, input: {id: "2026-02-01"}}`},
				{`permit {"id":"A","since":"3.4.2026"}`, `{tool: permit, input: {since: "2026-04-03"}}`},
			},
			[]string{"2 the schema and examples of id and since in project and permit [project.id permit.since]"},
		},
		"left out, apart from a wrong value": {
			[][2]string{
				{`project {"id":"A"}`, `{tool: project, input: {open: true}}`},
				{`permit {"id":"A"}`, `{tool: permit, input: {open: true}}`},
				{`close_project {"id":"A","open":false}`, `{tool: close_project, input: {open: true}}`},
			},
			[]string{
				"2 the description of open in project and permit [project.open permit.open]",
				"1 the description of close_project.open [close_project.open]",
			},
		},
		"one tool for all": {
			[][2]string{{`project {"id":"A"}`, `{tool: permit}`}, {`project {"id":"B"}`, `{tool: close_project}`}},
			[]string{"2 the descriptions of permit and close_project, for which project was called [permit close_project]"},
		},
		"each for the other": {
			[][2]string{{`project {"id":"A"}`, `{tool: permit}`}, {`permit {"id":"A"}`, `{tool: project}`}},
			[]string{"2 the descriptions of permit and project [permit project]"},
		},
		"no call, and needless ones": {
			[][2]string{
				{`a`, `{tool: project}`}, {`b`, `{tool: permit}`}, {`c`, `{tool: permit}`},
				{`project {"id":"A"}`, ``}, {`close_project {"id":"A"}`, ``},
			},
			[]string{
				"3 the descriptions of project and permit [project permit]",
				"2 the descriptions of project and close_project [project close_project]",
			},
		},
	} {
		yaml := ""
		for _, pair := range c.cases {
			yaml += fmt.Sprintf("- {ask: '|%s|', calls: [%s]}\n", pair[0], pair[1])
		}
		var got []string
		for _, a := range run(t, agentOf(obeying()), suiteOf(t, yaml), eval.Options{}).Advice {
			got = append(got, fmt.Sprint(a.Samples, " ", a.Change, " ", a.Places))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
