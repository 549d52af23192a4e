package project

import (
	"context"
	"fmt"

	"github.com/werk/werk"
)

// Config returns an integration's settings with its variables filled in, such as a sql.Config. It is nil for Go tools.
func (s *Integrations) Config(name string) any {
	if s.byName[name] == nil {
		return nil
	}
	return s.byName[name].config
}

// Check tries one integration's connection, changing nothing, and says what it found.
func (s *Integrations) Check(ctx context.Context, name string) (string, error) {
	if s.byName[name] == nil {
		return "", fmt.Errorf("integration %s: %w", name, werk.ErrNotFound)
	}
	return s.byName[name].Check(ctx)
}

// Effects returns the effect of each of an integration's tools, by its key in the file.
func (s *Integrations) Effects(name string) map[string]werk.Effect {
	effects := map[string]werk.Effect{}
	if in := s.byName[name]; in != nil {
		for _, tool := range in.Names() {
			declared, _ := s.Declared(name + "." + tool)
			effects[in.Key(tool)] = declared.Effect
		}
	}
	return effects
}
