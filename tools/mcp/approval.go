package mcp

import (
	"errors"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/expr"
)

// ApprovalRules say who approves a write, as in {{If: "tool == 'add_label'", By: "none"}, {By: "required"}}.
// A condition sees input, user and tool, which is the server's name for it.
type ApprovalRules = approval.Rules

// applyApproval sets who approves one of the server's writes.
func applyApproval(rules ApprovalRules, tool *werk.Tool, remoteName string) error {
	var errs []error
	scope := expr.Scope{}.With("tool", "input").WithObject("user", "id", "email", "teams")
	compile := func(_ int, condition string) *expr.Template {
		template, err := scope.Compile(condition)
		errs = append(errs, err)
		return template
	}
	vars := func(call *werk.Call) expr.Vars {
		return expr.Vars{"tool": remoteName, "input": call.Input, "user": approval.UserVars(call.User)}
	}
	err := rules.Apply(tool, compile, vars)
	return errors.Join(append(errs, err)...)
}
