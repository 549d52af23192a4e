package werk

// RunKind says what chooses a run's calls.
type RunKind string

// The kinds of run.
const (
	ModelRun RunKind = "model" // a model answers a message
	PlanRun  RunKind = "plan"  // an agent's [Plan] works on an input
	CallRun  RunKind = "call"  // one tool is called with an input
)

// Origin says what started a run. Only a person's message carries a person's authority.
type Origin string

// Arrives reports whether a run began with something that a stranger may have sent.
func (o Origin) Arrives() bool { return o == FromMail || o == FromWebhook }

// The origins.
const (
	FromPerson   Origin = "person"
	FromSchedule Origin = "schedule"
	FromMail     Origin = "mail"
	FromWebhook  Origin = "webhook"
	FromMCP      Origin = "mcp"
	FromParent   Origin = "parent" // set by werk for a child run
)
