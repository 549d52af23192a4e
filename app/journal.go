package app

import (
	"context"

	"github.com/werk/werk"
)

func (a *App) openJournal(context.Context) (werk.Journal, error) { return werk.NewMemoryJournal(), nil }
