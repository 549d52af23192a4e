package werk

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// An Agent is a model, its instructions and its tools. Once a [Runner] or a
// tool has it, change it only by resolving to a new *Agent.
type Agent struct {
	Name         string // empty means "agent"
	Model        Model
	Instructions string
	Tools        []Tool
	Limits       Limits
	// OutputSchema, a JSON Schema, makes each answer a checked value: the run's Output. See [RunTyped].
	OutputSchema json.RawMessage
	// Plan takes the place of Model where the order of the calls is known.
	Plan Plan
	// Foresee lets the approvals of a plan that makes one write at a time be raised together.
	Foresee Foresight
	// Borrows is for an agent with a Plan among a tool's Agents. It then works in the place
	// of the agent that called the tool, with that agent's limits and secrets, and with
	// those of its tools that Borrows accepts. Its calls count as that agent's own.
	Borrows func(*Tool) bool
	// Likeness lets find_tools search deferred tools by meaning as well as by words.
	Likeness Likeness
	// Location is the time zone of the date that the model is told, and of daily
	// budgets. Nil means the machine's.
	Location *time.Location
	// Secrets are replaced wherever they turn up in a message, result, action or error.
	Secrets []string
	// Unavailable has a sentence for each system that the agent should have and
	// that is broken now. The model is told, so that it can tell the user.
	Unavailable []string
	// NoAttachments refuses a task with files, for an agent that has no tool to read them.
	NoAttachments bool
	// Decide settles requests for Run and Stream. Without it they end with the
	// status Waiting; use a [Runner] to decide later.
	Decide func(context.Context, Request) (Decision, error)
}

// Limits bound a run. Zero means the default.
type Limits struct {
	Steps   int           // model requests; 20
	CostUSD float64       // with all runs below it; 2
	Time    time.Duration // with all runs below it, and without waiting for people; 10 minutes
	// Depth and Children bound the child runs that models start in the whole
	// tree; the root run's values count. 3 and 20.
	Depth, Children int
	Calls           int // of one model reply; 500
	PlanCalls       int // of a whole run of a plan; no limit
	// StoredMiB bounds the events, results and files of a root run with all runs below it: 1,024.
	StoredMiB    int
	Daily        Budget
	Retries      int // of one model request; 5, and negative for none
	OutputTokens int // of one reply; 32,000 or what the model allows
	// ResultBytes caps a result where the model reads it: 24,000, or a quarter of
	// a small window. Negative turns off capping, trimming and read_result.
	ResultBytes int
	// ToolTokens is the size of the definitions above which tools are deferred
	// behind find_tools: 10,000, or half of a small window. Negative never defers.
	ToolTokens int
}

// A Budget is the most that a day may cost, in US dollars. Zero means no limit.
// A thread's cost counts towards the agent at its root.
type Budget struct {
	Project float64 // all runs in the journal
	Agent   float64 // all runs of this agent
	User    float64 // all runs of one user
}

// The limits that a zero stands for, for those who show them.
const (
	DefaultSteps   = 20
	DefaultCostUSD = 2
	DefaultTime    = 10 * time.Minute
)

func (l Limits) withDefaults(model ModelInfo) Limits {
	l.Steps = cmp.Or(l.Steps, DefaultSteps)
	l.CostUSD = cmp.Or(l.CostUSD, DefaultCostUSD)
	l.Time = cmp.Or(l.Time, DefaultTime)
	l.Depth = cmp.Or(l.Depth, 3)
	l.Children = cmp.Or(l.Children, 20)
	l.Calls = cmp.Or(l.Calls, 500)
	l.StoredMiB = cmp.Or(l.StoredMiB, 1024)
	l.Retries = cmp.Or(l.Retries, 5)
	l.OutputTokens = min(cmp.Or(l.OutputTokens, 32_000), model.MaxOutput)
	l.ResultBytes = cmp.Or(l.ResultBytes, min(24_000, model.Context))
	if l.ResultBytes > 0 {
		l.ResultBytes = max(l.ResultBytes, minResultBytes)
	}
	l.ToolTokens = cmp.Or(l.ToolTokens, min(10_000, model.Context/2))
	return l
}

// Check reports what would keep the agent from running, wrapping [ErrConfig].
func (a *Agent) Check() error {
	_, err := newToolset(a, true)
	return err
}

// Definitions returns the tools as the model gets them in a first request.
func (a *Agent) Definitions() ([]Definition, error) {
	tools, err := newToolset(a, false)
	if err != nil {
		return nil, err
	}
	return tools.loaded, nil
}

func (a *Agent) name() string { return cmp.Or(a.Name, "agent") }
