package project

import (
	"context"
	"errors"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/programs"
	"github.com/werk/werk/tools/workflows"
)

func loadPrograms(*Project) (*LoadedFamily, error) {
	return &LoadedFamily{
		Tools: func(context.Context, Grant) ([]werk.Tool, error) { return []werk.Tool{programs.Tool()}, nil },
	}, nil
}

// checkStepTool is checkTool for a workflow, where run_program would reach the tools of all its steps.
func (p *Project) checkStepTool(reference string) error {
	if reference == "programs."+programs.Name {
		return errors.New("to run a program, write program: CODE, with its tools")
	}
	return p.checkTool(reference)
}

// eachProgramTool calls visit for each tool of a program step, and places its errors there.
func eachProgramTool(step workflows.Step, visit func(reference string) error) error {
	var errs []error
	for i, reference := range step.Tools {
		errs = append(errs, yamldoc.Under(visit(reference), "tools", i))
	}
	return errors.Join(errs...)
}

// checkProgram is werk check for a program step: its syntax, and that its tools can be had.
func (p *Project) checkProgram(ctx context.Context, step workflows.Step) error {
	if p.Forbidden("programs", "") {
		return yamldoc.Under(errors.New("the project forbids programs, so this step is refused"), "program")
	}
	return errors.Join(
		yamldoc.Under(programs.Check(ctx, step.Program), "program"),
		eachProgramTool(step, func(reference string) error {
			_, err := p.Tool(ctx, reference, Operator)
			return err
		}),
	)
}
