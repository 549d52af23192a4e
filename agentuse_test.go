package werk

import "testing"

func TestOverlappingRunsShareAnUnchangedAgentAndLetGoOfIt(t *testing.T) {
	for _, agent := range []*Agent{{}, {Tools: []Tool{*readResultTool()}, Secrets: []string{"a password"}}} {
		first, second := useAgent(agent), useAgent(agent)
		agent.NoAttachments = true
		third := useAgent(agent)
		first.release()
		second.release()
		fourth := useAgent(agent)
		third.release()
		fourth.release()
		if first != second || second == third || third != fourth {
			t.Errorf("the runs got %p, %p, %p and %p", first, second, third, fourth)
		}
		agentsInUse.Lock()
		if agentsInUse.uses[agent] != nil {
			t.Error("the agent is still held")
		}
		agentsInUse.Unlock()
	}
}
