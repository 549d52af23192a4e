package approval

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
)

// Rules say who approves a call. The first that holds decides. A file may give
// a single value, such as none, in their place.
type Rules []Rule

// A Rule without a condition always holds.
type Rule struct {
	If string `json:"if,omitempty" jsonschema:"Such as {{ input.amount <= 100 }}"`
	By string `json:"by" werk:"required,short" jsonschema:"none, required (the user who asks) or the name of a pool"`
}

// MarshalJSON writes a single value as one, since a tool's version is made from its configuration.
func (r Rules) MarshalJSON() ([]byte, error) {
	if r.single() {
		return json.Marshal(r[0].By)
	}
	return json.Marshal([]Rule(r))
}

func (r Rules) single() bool { return len(r) == 1 && r[0].If == "" }

// A Compiler compiles the condition of the rule at an index, or records its mistake.
type Compiler func(index int, condition string) *expr.Template

// ErrUnreachable is the mistake of a rule that follows one without a condition.
var ErrUnreachable = errors.New("a rule without if always holds, so it must come last")

// Apply sets who approves a tool. vars gives what the conditions see of a call.
func (r Rules) Apply(tool *werk.Tool, compile Compiler, vars func(*werk.Call) expr.Vars) error {
	switch {
	case len(r) == 0:
		return nil
	case r.single():
		tool.Approval = Parse(r[0].By, tool.Effect)
		return nil
	}
	tool.Approval = Parse(Required, tool.Effect)
	for i, rule := range r {
		compiled := werk.ApprovalRule{Condition: rule.If, Approval: Parse(rule.By, tool.Effect)}
		if rule.If == "" && i < len(r)-1 {
			return ErrUnreachable
		}
		if rule.If != "" {
			condition := compile(i, asTemplate(rule.If))
			compiled.If = func(call *werk.Call) (bool, error) { return condition.Bool(vars(call)) }
		}
		tool.ApprovalRules = append(tool.ApprovalRules, compiled)
	}
	return nil
}

// asTemplate lets a condition go without braces, as that of a workflow's step may.
func asTemplate(condition string) string {
	if strings.Contains(condition, "{{") {
		return condition
	}
	return "{{ " + condition + " }}"
}

// Pools returns the pools that a tool's approval may ask.
func Pools(tool *werk.Tool) []string {
	pools := []string{tool.Approval.Pool}
	for _, rule := range tool.ApprovalRules {
		pools = append(pools, rule.Approval.Pool)
	}
	return pools
}

// UserVars returns what an expression sees of a user.
func UserVars(user werk.User) expr.Vars {
	return expr.Vars{"id": user.ID, "email": user.Email, "teams": append([]string{}, user.Teams...)}
}
