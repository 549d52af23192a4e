package project

// Families lists every switch under an agent's tools, sorted by key.
func Families() []Family {
	return []Family{
		{Key: "agents", Noun: "agent", load: loadSubAgents},
		{Key: "ask_user", load: loadAskUser},
		{Key: "files", load: loadFiles},
		{Key: "integrations", Noun: "integration", Sources: true, load: loadIntegrations},
		{Key: "knowledge", Noun: "knowledge source", load: loadKnowledge},
		{Key: "mcp", Noun: "MCP server", Sources: true, load: loadMCP},
		{Key: "memory", load: loadMemory},
		{Key: "programs", load: loadPrograms},
		{Key: "run_code", load: loadRunCode},
		{Key: "todos", load: loadTodos},
		{Key: "web", load: loadWeb},
		{Key: "workflows", Noun: "workflow", load: loadWorkflows},
	}
}
