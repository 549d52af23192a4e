package server

import (
	"context"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/systems"
)

// maxSystemForm leaves room for the escapes of an API's description within JSON.
const maxSystemForm = 2 * systems.MaxDocumentBytes

// BySystem is the part of an input that names an integration or an MCP server.
type BySystem struct {
	Family string `path:"family" enum:"integrations,mcp"`
	Name   string `path:"name"`
}

func (by BySystem) find(p *project.Project) (systems.System, error) {
	return systems.Find(p, project.Switch{Family: by.Family, Option: by.Name})
}

// currentProject returns the files as they are now, with connections that stay open until ctx ends.
func (s *Server) currentProject(ctx context.Context) *project.Project {
	s.Folder.Refresh(false)
	p := s.Folder.Project()
	s.Folder.Hold(ctx, p)
	return p
}

func (s *Server) listSystems(ctx context.Context, _ *None) ([]systems.System, error) {
	return systems.List(s.currentProject(ctx)), nil
}

func (s *Server) trySystem(ctx context.Context, in *struct{ Body systems.Form }) (systems.Offer, error) {
	return systems.Try(ctx, s.Folder, in.Body), nil
}

type newSystem struct {
	systems.Form
	systems.Choice
}

func (s *Server) addSystem(ctx context.Context, in *struct {
	ChangeParams
	Body newSystem
}) (change.Outcome, error) {
	offer := systems.Try(ctx, s.Folder, in.Body.Form)
	build := func(set *change.Set) error { return offer.Add(set, in.Body.Choice) }
	return s.applyChange(ctx, in.ChangeParams, change.Request{Build: build})
}

type systemState struct {
	Failure *systems.Failure `json:"failure,omitempty" doc:"Absent if the connection works"`
}

func (s *Server) testSystem(ctx context.Context, in *BySystem) (systemState, error) {
	p := s.currentProject(ctx)
	system, err := in.find(p)
	if err != nil {
		return systemState{}, err
	}
	return systemState{systems.Test(ctx, p, system)}, nil
}

func (s *Server) systemTools(ctx context.Context, in *BySystem) (systems.Offer, error) {
	p := s.currentProject(ctx)
	system, err := in.find(p)
	if err != nil {
		return systems.Offer{}, err
	}
	return systems.Tools(ctx, p, system), nil
}

// changeSystem applies a change to a system as it is when the change is built.
func (s *Server) changeSystem(
	ctx context.Context, by BySystem, params ChangeParams, edit func(*change.Set, systems.System) error,
) (change.Outcome, error) {
	return s.applyChange(ctx, params, change.Request{Build: func(set *change.Set) error {
		system, err := by.find(set.Project())
		if err != nil {
			return err
		}
		return edit(set, system)
	}})
}

type systemToolsForm struct {
	Tools []string `json:"tools" doc:"The keys of all the tools that it is to have"`
}

func (s *Server) chooseSystemTools(ctx context.Context, in *struct {
	BySystem
	ChangeParams
	Body systemToolsForm
}) (change.Outcome, error) {
	offer, err := s.systemTools(ctx, &in.BySystem)
	if err != nil {
		return change.Outcome{}, err
	}
	return s.changeSystem(ctx, in.BySystem, in.ChangeParams, func(set *change.Set, system systems.System) error {
		return offer.Choose(set, system, in.Body.Tools)
	})
}

type systemAgentsForm struct {
	Agents []string `json:"agents" doc:"All that are to have it"`
}

func (s *Server) setSystemAgents(ctx context.Context, in *struct {
	BySystem
	ChangeParams
	Body systemAgentsForm
}) (change.Outcome, error) {
	return s.changeSystem(ctx, in.BySystem, in.ChangeParams, func(set *change.Set, system systems.System) error {
		return systems.SetAgents(set, system, in.Body.Agents)
	})
}

func (s *Server) moveSystem(ctx context.Context, in *struct {
	BySystem
	ChangeParams
	Body systems.Address
}) (change.Outcome, error) {
	key := project.Switch{Family: in.Family, Option: in.Name}
	return s.applyChange(ctx, in.ChangeParams, systems.Move(ctx, key, in.Body))
}

func (s *Server) removeSystem(ctx context.Context, in *struct {
	BySystem
	ChangeParams
}) (change.Outcome, error) {
	return s.changeSystem(ctx, in.BySystem, in.ChangeParams, systems.Remove)
}

func (s *Server) listSecrets(ctx context.Context, _ *None) ([]systems.Secret, error) {
	return systems.Secrets(s.currentProject(ctx)), nil
}

type secretForm struct {
	Value string `json:"value" minLength:"1" maxLength:"16000" writeOnly:"true"`
}

func (s *Server) setSecret(ctx context.Context, in *struct {
	Name string `path:"name"`
	ChangeParams
	Body secretForm
}) (change.Outcome, error) {
	return s.applyChange(ctx, in.ChangeParams, systems.SetSecret(ctx, in.Name, in.Body.Value))
}
