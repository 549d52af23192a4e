package server

import (
	"context"
	"slices"
	"time"

	"github.com/werk/werk/internal/cluster"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/yamledit"
)

type projectState struct {
	Errors     []string  `json:"errors" doc:"Mistakes in the files on disk; the last good state is in use. For admins only"`
	Warnings   []string  `json:"warnings"`
	EmptyPools []string  `json:"empty_pools,omitempty" doc:"Those that the warnings name"`
	OtherNodes []string  `json:"differing_nodes,omitempty" doc:"Those that the warnings name"`
	Loaded     time.Time `json:"loaded"`
	ReadOnly   bool      `json:"read_only"`
	Models     []string  `json:"models"`
}

func (s *Server) projectState(ctx context.Context, _ *None) (state projectState, err error) {
	p := s.Folder.Project()
	loaded, mistakes := s.Folder.State()
	models := append([]string{}, p.ModelNames()...)
	for _, agent := range p.Agents {
		models = append(models, agent.Model)
	}
	if len(models) == 0 {
		models = append(models, project.DefaultModel)
	}
	slices.Sort(models)
	state = projectState{
		Errors: []string{}, Warnings: []string{}, Loaded: loaded.UTC(), ReadOnly: true, Models: slices.Compact(models),
	}
	if !Caller(ctx).IsAdmin() {
		return state, nil
	}
	state.Errors = append(state.Errors, mistakes...)
	hasPeers, err := s.HasPeers(ctx)
	if err != nil {
		return state, err
	}
	state.ReadOnly = hasPeers || !yamledit.Writable(p.Dir)
	state.EmptyPools, err = s.EmptyPools(ctx, p)
	state.Warnings = append(state.Warnings, records.PoolWarnings(state.EmptyPools)...)
	state.OtherNodes = s.OtherNodes()
	if len(state.OtherNodes) > 0 {
		state.Warnings = append(state.Warnings, cluster.DifferenceWarning(state.OtherNodes))
	}
	return state, err
}
