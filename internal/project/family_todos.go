package project

import (
	"context"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/todos"
)

func loadTodos(*Project) (*LoadedFamily, error) {
	return &LoadedFamily{Tools: func(context.Context, Grant) ([]werk.Tool, error) {
		return []werk.Tool{todos.Tool()}, nil
	}}, nil
}
