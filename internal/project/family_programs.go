package project

import (
	"context"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/programs"
)

func loadPrograms(*Project) (*LoadedFamily, error) {
	return &LoadedFamily{
		Tools: func(context.Context, Grant) ([]werk.Tool, error) { return []werk.Tool{programs.Tool()}, nil },
	}, nil
}
