package project

import (
	"context"
	"errors"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/askuser"
)

// AskUserSettings is the key ask_user of werk.yaml.
type AskUserSettings struct {
	Timeout time.Duration `json:"timeout" jsonschema:"How long the user has to answer; 72h by default. A pool has its own"`
	Pools   []string      `json:"pools" jsonschema:"The pools that agents may ask in place of the user; none by default"`
}

func loadAskUser(p *Project) (*LoadedFamily, error) {
	var errs []error
	for _, pool := range p.Node.At("ask_user", "pools").Items() {
		errs = append(errs, pool.Locate(p.CheckPool(pool.Text())))
	}
	return &LoadedFamily{Tools: func(context.Context, Grant) ([]werk.Tool, error) {
		return []werk.Tool{askuser.Tool(askuser.Config(p.Settings.AskUser))}, nil
	}}, errors.Join(errs...)
}
