package app

import (
	"context"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/todos"
)

func init() {
	project.Register(project.Family{Key: "todos", Load: func(*project.Project) (*project.Kit, error) {
		return &project.Kit{Tools: func(context.Context, project.Grant) ([]werk.Tool, error) {
			return []werk.Tool{todos.Tool()}, nil
		}}, nil
	}})
}
