package app

import (
	"context"
	"errors"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/askuser"
)

var askUserSection = project.NewSection[askUserSettings]("ask_user")

type askUserSettings struct {
	Timeout time.Duration `json:"timeout" jsonschema:"How long the user has to answer; 72h by default. A pool has its own"`
	Pools   []string      `json:"pools" jsonschema:"The pools that agents may ask in place of the user; none by default"`
}

func init() { project.Register(project.Family{Key: "ask_user", Load: loadAskUser}) }

func loadAskUser(p *project.Project) (*project.Kit, error) {
	var errs []error
	for _, pool := range askUserSection.Node(p).At("pools").Items() {
		errs = append(errs, pool.Locate(p.CheckPool(pool.Text())))
	}
	return &project.Kit{Tools: func(context.Context, project.Grant) ([]werk.Tool, error) {
		return []werk.Tool{askuser.Tool(askuser.Config(askUserSection.Of(p)))}, nil
	}}, errors.Join(errs...)
}
