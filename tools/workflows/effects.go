package workflows

import "github.com/werk/werk"

// effects says what steps may do to the world outside the run.
type effects struct{ reads, writes bool }

var anyEffect = effects{reads: true, writes: true}

func (e effects) and(other effects) effects {
	return effects{reads: e.reads || other.reads, writes: e.writes || other.writes}
}

// oneByOne reports whether a loop must finish each item before it begins the
// next: so that an item's reads see the writes of those before it, and so that
// nothing follows a failure that is to stop the loop.
func (r Resources) oneByOne(s *step) bool {
	if s.Together != nil {
		return !*s.Together
	}
	body, recovery := r.effectsOfBody(s), r.effectsOfAll(s.recovery)
	if !recovery.writes {
		recovery = effects{} // error steps that only read decide nothing
	}
	return s.Stops() || body.and(recovery) == anyEffect
}

func (r Resources) effectsOfAll(steps []*step) (all effects) {
	for _, s := range steps {
		all = all.and(r.effectsOfBody(s)).and(r.effectsOfAll(s.recovery))
	}
	return all
}

func (r Resources) effectsOfBody(s *step) effects {
	switch kind, target := s.Kind(); kind {
	case "prompt":
		return effects{}
	case "steps":
		return r.effectsOfAll(s.inner)
	case "tool":
		tool, found := r.Tools[target]
		if !found {
			return effects{}
		}
		return effectsOfTool(tool)
	case "program":
		return effectsOfAgent(&werk.Agent{Tools: r.toolsOf(s)})
	case "agent":
		return effectsOfAgent(r.Agents[target])
	case "workflow":
		return effectsOfAgent(r.Agents[AgentPrefix+target])
	}
	return anyEffect
}

func effectsOfAgent(agent *werk.Agent) (all effects) {
	if agent == nil {
		return anyEffect
	}
	for _, tool := range agent.Tools {
		all = all.and(effectsOfTool(tool))
	}
	return all
}

func effectsOfTool(tool werk.Tool) effects {
	switch {
	case tool.Effect != werk.Read:
		return effects{writes: true}
	case tool.Family == family && len(tool.Agents) > 0: // a prompt
		return effects{}
	case tool.Untimed: // it starts a child run, or runs code on the working folder
		return anyEffect
	}
	return effects{reads: true}
}
