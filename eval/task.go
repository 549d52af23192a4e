package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/inmail"
)

// checkTask returns what keeps a case from being put to its agent or workflow.
func (r *ready) checkTask() error {
	var errs []error
	for _, file := range r.files() {
		_, err := r.suite.locate(file)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if r.isPlan() {
		return r.checkInput()
	}
	switch {
	case r.Input != nil || r.Mail != "" || r.Ends != "":
		return errors.New("input, mail and ends are for a suite that names a workflow; an agent's case has ask")
	case strings.TrimSpace(r.Ask) == "":
		return errors.New("the question is empty")
	case len(r.Attachments) > 0 && r.agent.NoAttachments:
		return errors.New("the case has attachments, and the agent no tool that reads files; give it the files family")
	}
	return nil
}

func (r *ready) checkInput() error {
	if r.Ask != "" || len(r.Before) > 0 {
		return errors.New("ask and before are for an agent; a workflow's case has input")
	}
	input, _, err := r.arrival()
	if err == nil && r.suite.Plan.InputSchema != nil {
		err = werk.Validate(r.suite.Plan.InputSchema, input)
	}
	if err != nil {
		return fmt.Errorf("input: %w", err)
	}
	return nil
}

// task returns the task for one of the case's messages, counted from 0, and stores its files.
func (r *ready) task(ctx context.Context, runner *werk.Runner, user werk.User, message int) (werk.Task, error) {
	before := 0
	task := werk.Task{
		Agent: cmp.Or(r.agent.Name, "agent"), User: user, Now: r.now(),
		DryRun: true, Interrupt: true, NoBriefing: true,
	}
	var files []inmail.File
	var err error
	switch {
	case r.isPlan():
		task.Message, task.Origin = clip(r.question()), r.suite.Plan.Origin
		task.Input, files, err = r.arrival()
		if err != nil {
			return task, err
		}
	case message < len(r.Before):
		task.Message, before = r.Before[message], message+1
	default:
		task.Message, task.OutputSchema = r.Ask, r.OutputSchema
	}
	for _, attachment := range r.Attachments {
		if attachment.Before != before {
			continue
		}
		data, err := r.suite.read(attachment)
		if err != nil {
			return task, err
		}
		name := attachment.name()
		files = append(files, inmail.File{Name: name, MediaType: mediaType(name, data), Data: data})
	}
	for _, file := range files {
		stored, err := runner.Upload(ctx, user, file.Name, file.MediaType, file.Data)
		if err != nil {
			return task, err
		}
		task.Attachments = append(task.Attachments, stored.ID)
	}
	return task, nil
}
