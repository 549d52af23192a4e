package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/inmail"
	"github.com/werk/werk/internal/mailhead"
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

// arrival returns a workflow's input as its trigger would give it, and the files of the case's mail.
func (r *ready) arrival() (json.RawMessage, []inmail.File, error) {
	given := json.RawMessage("{}")
	if r.Input != nil {
		given = r.Input
	}
	if r.Mail == "" && r.suite.Plan.Origin != werk.FromMail {
		return given, nil, nil
	}
	mail := inmail.Mail{Input: inmail.Input{MessageID: "case@eval.invalid"}}
	if r.Mail != "" {
		raw, err := r.suite.read(Attachment{Path: r.Mail})
		if err == nil {
			mail, err = inmail.Parse(raw)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", r.Mail, err)
		}
		mail.Files = append(mail.Files, inmail.File{Name: mailhead.FileName, MediaType: "message/rfc822", Data: raw})
	}
	mail.Input.To, mail.Input.Files = append([]string{}, mail.Input.To...), append([]string{}, mail.Input.Files...)
	hasMail := r.Mail != ""
	for _, attachment := range r.Attachments {
		if name := attachment.name(); name == mailhead.FileName {
			hasMail = true
		} else {
			mail.Input.Files = append(mail.Input.Files, name)
		}
	}
	var input, own map[string]json.RawMessage
	if json.Unmarshal([]byte(show(mail.Input)), &input) != nil || json.Unmarshal(given, &own) != nil {
		return nil, nil, errors.New("that of a mail has keys, such as subject")
	}
	for name := range own {
		if input[name] == nil {
			return nil, nil, fmt.Errorf("a mail has no %q, but %s", name,
				strings.Join(slices.Sorted(maps.Keys(input)), ", "))
		}
	}
	maps.Copy(input, own)
	if !hasMail {
		mail.Files = []inmail.File{mailOf(json.RawMessage(show(input)))}
	}
	return json.RawMessage(show(input)), mail.Files, nil
}

// mailOf returns the mail that an input stands for, since a workflow may read or show it.
func mailOf(input json.RawMessage) inmail.File {
	var text bytes.Buffer
	line := func(key string) string { return strings.Join(strings.Fields(gjson.GetBytes(input, key).Str), " ") }
	fmt.Fprintf(&text, "From: %s\r\nSubject: %s\r\n", line("from"), line("subject"))
	fmt.Fprintf(&text, "Message-ID: <%s>\r\n", strings.Trim(line("message_id"), "<>"))
	text.WriteString("Content-Type: text/plain; charset=utf-8\r\n\r\n" + gjson.GetBytes(input, "text").Str)
	return inmail.File{Name: mailhead.FileName, MediaType: "message/rfc822", Data: text.Bytes()}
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
