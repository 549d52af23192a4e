package project

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/tools/files"
)

func loadFiles(p *Project) (*LoadedFamily, error) {
	tools := func(context.Context, Grant) ([]werk.Tool, error) {
		return files.Tools(filepath.Join(p.Dir, "files")), nil
	}
	return &LoadedFamily{Tools: tools, Checks: p.checkDocumentPrograms}, nil
}

// checkDocumentPrograms says which optional programs work, if the project reads
// documents. One that is missing is no failure, since most files need none.
func (p *Project) checkDocumentPrograms(ctx context.Context) (checks []Check) {
	readsFiles := slices.ContainsFunc(p.Agents, func(agent AgentFile) bool {
		_, on := agent.Switches["files"]
		return on
	})
	if !readsFiles && len(p.Knowledge.Sources) == 0 {
		return nil
	}
	for _, program := range extract.Programs() {
		check := Check{Name: "optional " + program.Name, Detail: "ready for " + program.Purpose}
		if err := program.Check(ctx); err != nil {
			check.Detail, check.Absent = err.Error(), true
		}
		checks = append(checks, check)
	}
	return checks
}
