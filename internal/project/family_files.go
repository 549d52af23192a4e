package project

import (
	"context"
	"path/filepath"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/files"
)

func loadFiles(p *Project) (*LoadedFamily, error) {
	return &LoadedFamily{Tools: func(context.Context, Grant) ([]werk.Tool, error) {
		return files.Tools(filepath.Join(p.Dir, "files")), nil
	}}, nil
}
