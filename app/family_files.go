package app

import (
	"context"
	"path/filepath"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/files"
)

func init() {
	project.Register(project.Family{Key: "files", Load: func(p *project.Project) (*project.Kit, error) {
		return &project.Kit{Tools: func(context.Context, project.Grant) ([]werk.Tool, error) {
			return files.Tools(filepath.Join(p.Dir, "files")), nil
		}}, nil
	}})
}
